// Takes a coordinator through its terms: it recovers when elected, carries out a JobMachine's effects, and steps down
// at the first sign that another leads. It reaches the world only through a Host, so the simulation runs it as it is.
#pragma once

#include <map>
#include <optional>

#include "common/base/threads.hpp"
#include "coordinator/machine/job_machine.hpp"
#include "coordinator/sink/catalog.hpp"
#include "coordinator/sink/publisher.hpp"

namespace penstock::coordinator {

/// Each has a lane of its own, so a slow one holds up neither the others nor the actor.
enum class Service : std::uint8_t { source, log, sink, catalog };

class Host {
 public:
  virtual ~Host() = default;

  virtual Now now() const = 0;
  /// Runs `call` in its turn on the service's lane, and then what it returns on the actor.
  virtual void call(Service service, std::move_only_function<Task()> call) = 0;
  virtual void send(PeerId peer, const Message& message) = 0;
  virtual void disconnect(PeerId peer) = 0;
  virtual void note(const Note& note) = 0;
  /// Once, when the process should end.
  virtual void finish(Result<> outcome) = 0;

  /// The rest block, and are called on their service's lane.
  virtual Result<Survey> survey(const TopicIds& known, bool must_be_new) = 0;
  virtual Result<> set_group_offsets(const Offsets& offsets) = 0;
  /// Fences the last leader, and returns the state to lead from.
  virtual Result<JobState> take_over() = 0;
  virtual Result<> store(const StoreState& store) = 0;
  virtual Result<bool> has_newer_writer() = 0;
  virtual Publisher& sink() = 0;
  /// Only where the settings say that there is one.
  virtual Catalog& catalog() = 0;
};

/// The actor's own.
class Leadership : public Pinned {
 public:
  Leadership(Host& host, MachineSettings settings) : host_(host), settings_(std::move(settings)) {}

  /// The election's word, which may be out of date.
  void on_election(bool is_elected);
  void on_message(PeerId peer, const Message& message);
  void on_disconnected(PeerId peer);
  void on_tick();
  /// Only while it leads.
  Result<> command(const Command& command);
  void drain();
  void finish(Result<> outcome);

  /// Null unless it leads.
  const JobMachine* machine() const { return machine_ && machine_->is_leading() ? &*machine_ : nullptr; }
  bool is_elected() const { return is_elected_; }
  bool is_ending() const { return is_draining_ || is_finished_; }

 private:
  void on_recovered(Result<JobState> state);
  void step_down(std::string_view why);
  void check_fence();

  void handle(const Event& event);
  void perform(const Send& send) { host_.send(send.to, send.message); }
  void perform(const Disconnect& disconnect) { host_.disconnect(disconnect.peer); }
  void perform(TakeSurvey survey);
  void perform(PrepareSink prepare);
  void perform(CheckOutputs check);
  void perform(Settle settle);
  void perform(StoreState store);
  void perform(Publish publish);
  void perform(Conclude conclude);
  void perform(Announce announce);
  void perform(Sweep sweep);
  void perform(CommitGroupOffsets commit);
  void perform(Finish end);
  void perform(const Note& note) { host_.note(note); }

  /// Runs `call` on the service's lane, then `then` with its result on the actor, unless this term has ended meanwhile.
  void ask(Service service, auto call, auto then);

  Host& host_;
  MachineSettings settings_;
  /// A standby keeps them until it leads.
  std::map<PeerId, Join> joins_;
  std::optional<JobMachine> machine_;
  bool is_elected_ = false;
  bool is_draining_ = false;
  bool is_finished_ = false;
  /// Counts terms, so that a late answer to an earlier one is dropped.
  std::int64_t generation_ = 0;
  std::optional<SteadyTime> recover_at_;
  SteadyTime check_fence_at_;
  std::string group_fault_;
};

}  // namespace penstock::coordinator
