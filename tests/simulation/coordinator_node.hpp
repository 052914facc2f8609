// The real JobMachine and publisher, carried as the coordinator's actor carries them.
#pragma once

#include <deque>

#include "coordinator/machine/job_machine.hpp"
#include "tests/simulation/destination.hpp"
#include "tests/simulation/network.hpp"

namespace penstock::simulation {

class CoordinatorNode final : public Node {
 public:
  CoordinatorNode(World& world, std::string name, Network& network, Kafka& kafka, Destination& destination,
                  coordinator::MachineSettings settings);

  /// Kafka's word, which may be out of date.
  void on_election(bool is_leader);
  void drain() override;

 private:
  /// Calls that run one after the other.
  using Queue = std::deque<Task>;

  void on_start() override { publisher_ = destination_.make_publisher(); }
  void on_kill() override;
  void on_tick() override;
  void on_connected(PeerId /*peer*/) override {}
  void on_message(PeerId peer, const Message& message) override;
  void on_disconnected(PeerId peer) override;

  void recover();
  void step_down(std::string_view why);
  void handle(const coordinator::Event& event);
  void perform(const coordinator::Effect& effect);
  /// Runs `call` in its turn, and later `then` with its result, unless this leadership has ended.
  void ask(Queue& lane, auto call, auto then);
  void run_next(Queue& lane);

  Network& network_;
  Kafka& kafka_;
  Destination& destination_;
  coordinator::MachineSettings settings_;
  std::unique_ptr<coordinator::Publisher> publisher_;
  std::optional<coordinator::JobMachine> machine_;
  std::map<PeerId, Join> joins_;
  bool is_elected_ = false;
  std::int64_t generation_ = 0;
  std::int64_t token_ = 0;
  std::optional<SteadyTime> recover_at_;
  Queue source_lane_;
  Queue log_lane_;
  Queue sink_lane_;
};

}  // namespace penstock::simulation
