// The coordinator actor. It stands for election, and while it leads it carries a JobMachine's events and effects.
//
// Each service has a lane of its own, so a slow one holds up neither the others nor the actor.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "common/actor/actor.hpp"
#include "common/kafka/election.hpp"
#include "coordinator/machine/job_machine.hpp"
#include "coordinator/progress_line.hpp"
#include "coordinator/services.hpp"

namespace penstock::coordinator {

struct Options {
  Job job;
  bool until_end = false;
  Listener listener;
  Keys keys;
  /// Called once, on any thread, when the process should end.
  std::function<void(Result<>)> on_finished;
};

class Coordinator final : public Behavior {
 public:
  /// Blocks while it checks the job against Kafka and the sink. A refusal here has disturbed no leader.
  static Result<std::unique_ptr<Coordinator>> start(ActorSystem& system, Options options);

  Coordinator(ActorSystem& system, Options options, Services services);
  ~Coordinator() override;

  /// From any thread.
  void drain();

 private:
  void on_connected(PeerId /*peer*/) override {}
  void on_message(PeerId peer, Message message) override;
  void on_disconnected(PeerId peer) override;
  void on_tick() override;

  Result<> check_before_election();
  void on_election(bool is_leader);
  Result<JobState> recover();
  void on_recovered(Result<JobState> state);
  void step_down(std::string_view why);
  void check_fence();
  void finish(Result<> outcome);

  void handle(const Event& event);
  void perform(const Send& send) { actor_.send(send.to, send.message); }
  void perform(const Disconnect& disconnect) { actor_.disconnect(disconnect.peer); }
  void perform(TakeSurvey survey);
  void perform(PrepareSink prepare);
  void perform(CheckOutputs check);
  void perform(StoreState store);
  void perform(Publish publish);
  void perform(Sweep sweep);
  void perform(CommitGroupOffsets commit);
  void perform(Finish end);
  static void perform(const Note& note) { log::write(note.level, note.text); }

  /// Runs `call` on `lane`, then `then` with its result on the actor, unless this leadership has ended meanwhile.
  void ask(Lane& lane, auto call, auto then);

  Options options_;
  Services services_;
  MachineSettings machine_settings_;
  /// The log's lane uses these three, once the election has begun.
  Candidate candidate_;
  std::optional<JobState> first_state_;
  SteadyTime checked_at_;
  /// The source's lane uses this.
  std::string group_fault_;

  std::map<PeerId, Join> joins_;
  std::optional<JobMachine> machine_;
  ProgressLine progress_line_;
  bool is_elected_ = false;
  bool is_draining_ = false;
  bool is_finished_ = false;
  /// Counts leaderships, so that a late answer to an earlier one is dropped.
  std::int64_t generation_ = 0;
  std::optional<SteadyTime> recover_at_;
  std::optional<SteadyTime> announce_standby_at_;
  SteadyTime check_fence_at_;
  SteadyTime draw_at_;

  Actor actor_;
  Lane source_lane_{"source"};
  Lane log_lane_{"commit-log"};
  Lane sink_lane_{"publisher"};
  std::unique_ptr<kafka::Election> election_;
};

}  // namespace penstock::coordinator
