// The worker actor. It carries a WorkerMachine's events and effects between the coordinators and the slots.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "common/actor/actor.hpp"
#include "worker/machine/worker_machine.hpp"
#include "worker/slot.hpp"

namespace penstock::worker {

struct Options {
  std::vector<Address> coordinators;
  Budget budget;
  Keys keys;
  /// Called once, on any thread, when the process should end.
  std::function<void(Result<>)> on_finished;
};

class Worker final : public Behavior {
 public:
  Worker(ActorSystem& system, Options options);
  ~Worker() override;

  /// From any thread.
  void drain();

 private:
  void on_connected(PeerId peer) override { handle(Connected{peer}); }
  void on_message(PeerId peer, Message message) override { handle(Received{peer, std::move(message)}); }
  void on_disconnected(PeerId peer) override { handle(Disconnected{peer}); }
  void on_rejected(const Error& reason) override { options_.on_finished(std::unexpected(reason)); }
  void on_tick() override;

  void handle(const Event& event);
  void perform(const Send& send) { actor_.send(send.to, send.message); }
  void perform(Prepare prepare);
  void perform(StartAttempt start);
  void perform(CutAttempt cut) { slots_[cut.slot].cut(); }
  void perform(AbandonAttempt abandon) { slots_[abandon.slot].abandon(); }
  void perform(Finish finish) const { options_.on_finished(std::move(finish.outcome)); }
  static void perform(const Note& note) { log::write(note.level, note.text); }

  Options options_;
  WorkerMachine machine_;
  std::shared_ptr<const RunningJob> job_;
  Actor actor_;
  Lane setup_lane_{"setup"};
  std::deque<Slot> slots_;
};

}  // namespace penstock::worker
