// The real Leadership, JobMachine and publisher, on a simulated host.
#pragma once

#include <array>
#include <deque>

#include "coordinator/leadership/leadership.hpp"
#include "tests/simulation/destination.hpp"
#include "tests/simulation/network.hpp"

namespace penstock::simulation {

class CoordinatorNode final : public Node, private coordinator::Host {
 public:
  CoordinatorNode(World& world, std::string name, Network& network, Kafka& kafka, Destination& destination,
                  coordinator::MachineSettings settings);

  /// Kafka's word, which may be out of date.
  void on_election(bool is_leader) { leadership_->on_election(is_leader); }
  void drain() override { leadership_->drain(); }
  /// Null unless it runs, and believes that it leads.
  const coordinator::JobMachine* machine() const { return is_running() ? leadership_->machine() : nullptr; }
  void command(const Command& command);

 private:
  /// Calls that run one after the other.
  using Queue = std::deque<std::move_only_function<Task()>>;

  void on_start() override;
  void on_kill() override;
  void on_tick() override { leadership_->on_tick(); }
  void on_connected(PeerId /*peer*/) override {}
  void on_message(PeerId peer, const Message& message) override { leadership_->on_message(peer, message); }
  void on_disconnected(PeerId peer) override { leadership_->on_disconnected(peer); }

  Now now() const override { return Process::now(); }
  void call(coordinator::Service service, std::move_only_function<Task()> call) override;
  void send(PeerId peer, const Message& message) override { network_.send(*this, peer, message); }
  void disconnect(PeerId peer) override { network_.cut(peer); }
  void note(const coordinator::Note& note) override { trace(note.text); }
  void finish(Result<> outcome) override;
  Result<Survey> survey(const TopicIds& known, bool must_be_new) override;
  Result<> set_group_offsets(const Offsets& offsets) override;
  Result<JobState> take_over() override;
  Result<> store(const coordinator::StoreState& store) override;
  Result<bool> has_newer_writer() override { return kafka_.has_newer_writer(token_); }
  coordinator::Publisher& sink() override { return *publisher_; }
  coordinator::Catalog& catalog() override { return *destination_.catalog(); }

  void run_next(Queue& lane);

  Network& network_;
  Kafka& kafka_;
  Destination& destination_;
  coordinator::MachineSettings settings_;
  std::unique_ptr<coordinator::Publisher> publisher_;
  std::optional<coordinator::Leadership> leadership_;
  std::int64_t token_ = 0;
  std::array<Queue, 4> lanes_;
};

}  // namespace penstock::simulation
