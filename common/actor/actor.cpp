#include "common/actor/actor.hpp"

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>

#include <future>
#include <map>
#include <ranges>

#include "common/actor/switchboard.hpp"
#include "common/wire/wire.hpp"

namespace penstock {
namespace {

constexpr Duration redial_delay = 200ms;
/// It takes a person to cure that, and each try is a line in the other side's log.
constexpr Duration rejected_delay = 3s;

using TickAtom = caf::atom_constant<caf::atom("tick")>;

using Delivery = Parcel<Switchboard::Event>;

}  // namespace
}  // namespace penstock

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(penstock::Delivery)

namespace penstock {
namespace {

caf::behavior run_behavior(caf::event_based_actor* self, Behavior* behavior, Duration tick) {
  // CAF would end the actor without a word, and leave the process hanging.
  self->set_exception_handler([](std::exception_ptr& exception) -> caf::error {
    [&]() noexcept { std::rethrow_exception(exception); }();
    return {};
  });
  self->send(self, TickAtom::value);
  return {
      [=](const Delivery& delivery) { delivery.open()(*behavior); },
      [=](TickAtom) {
        behavior->on_tick();
        self->delayed_send(self, tick, TickAtom::value);
      },
  };
}

struct Configuration : caf::actor_system_config {
  Configuration() {
    load<caf::io::middleman>();
    // The default, work stealing, polls while idle.
    set("scheduler.policy", caf::atom("sharing"));
    set("scheduler.max-threads", 2);
    set("middleman.workers", 0);
    set("middleman.attach-utility-actors", true);
  }
};

}  // namespace

struct ActorSystem::State {
  Configuration configuration;
  caf::actor_system system{configuration};
};

ActorSystem::ActorSystem() : state_(std::make_unique<State>()) {}
ActorSystem::~ActorSystem() = default;

struct Actor::State {
  void deliver(Switchboard::Event event) const { caf::anon_send(mailbox, Delivery(std::move(event))); }

  void order(std::move_only_function<void(Switchboard&)> run) const {
    caf::anon_send(switchboard, Switchboard::Order(std::move(run)));
  }

  void dial(const std::string& address, const std::stop_token& stop) const {
    const auto line = std::make_shared<Line>(address);
    Error last_fault;
    do {
      if (line->is_open) continue;
      std::optional<Error> fault = std::exchange(line->fault, std::nullopt);
      if (line->has_worked.exchange(false)) last_fault = {};
      Result<Descriptor> socket = fault ? std::unexpected(*fault) : Address::parse(address).and_then(connect_to);
      if (socket) {
        line->is_open = true;
        order(
            [socket = std::move(*socket), line](Switchboard& board) mutable { board.adopt(std::move(socket), line); });
      } else if (std::exchange(last_fault, socket.error()) != socket.error()) {
        deliver([address, last_fault](Behavior& behavior) { behavior.on_dial_failed(address, last_fault); });
      }
      if (fault && fault->cure != Cure::retry) sleep_for(rejected_delay, stop);
    } while (sleep_for(redial_delay, stop));
    order([line](Switchboard& board) { board.hang_up(line->peer); });
  }

  caf::actor_system& system;
  Keys keys;
  caf::actor mailbox{};
  caf::actor switchboard{};
  std::mutex diallers_mutex{};
  bool is_stopped = false;
  std::map<std::string, std::jthread> diallers{};
  /// Joins the diallers that were stopped, which may be waiting for a connection.
  std::optional<Lane> retirement{};
};

Actor::Actor(ActorSystem& system, Keys keys)
    : state_(std::make_unique<State>(system.state_->system, std::move(keys))) {}

Actor::~Actor() { stop(); }

void Actor::start(Behavior& behavior, Duration tick) {
  // The first tick may use both handles, so it waits until they are set.
  std::promise<void> ready;
  // CAF 0.17 follows a null pointer if it is given no argument to pass on.
  state_->mailbox = state_->system.spawn(
      [&behavior, handles = ready.get_future().share()](caf::event_based_actor* self, Duration interval) {
        handles.wait();
        return run_behavior(self, &behavior, interval);
      },
      tick);
  const std::function report = [state = state_.get()](Switchboard::Event event) { state->deliver(std::move(event)); };
  caf::actor_config config{&state_->system.middleman().backend()};
  state_->switchboard = state_->system.spawn_class<Switchboard, caf::no_spawn_options>(config, state_->keys, report);
  ready.set_value();
}

void Actor::stop() {
  std::unique_lock lock(state_->diallers_mutex);
  state_->is_stopped = true;
  for (std::jthread& dialler : state_->diallers | std::views::values) dialler.request_stop();
  lock.unlock();
  if (!state_->mailbox) return;
  const caf::scoped_actor waiter(state_->system);
  for (const caf::actor& actor : {state_->mailbox, state_->switchboard}) {
    waiter->send_exit(actor, caf::exit_reason::user_shutdown);
    waiter->wait_for(actor);
  }
  state_->diallers.clear();
  state_->retirement.reset();
}

void Actor::post(Task task) {
  state_->deliver([task = std::move(task)](Behavior&) mutable { task(); });
}

void Actor::accept_from(Listener listener) {
  state_->order(
      [socket = std::move(listener.socket)](Switchboard& board) mutable { board.accept_from(std::move(socket)); });
}

void Actor::keep_connected(const std::set<std::string>& addresses) {
  const std::scoped_lock lock(state_->diallers_mutex);
  if (state_->is_stopped) return;
  for (auto& [address, dialler] : state_->diallers) {
    if (addresses.contains(address)) continue;
    dialler.request_stop();
    if (!state_->retirement) state_->retirement.emplace("retirement");
    state_->retirement->post([retired = std::move(dialler)] {});
  }
  std::erase_if(state_->diallers, [](const auto& each) { return !each.second.joinable(); });
  for (const std::string& address : addresses) {
    state_->diallers.try_emplace(address,
                                 [this, address](const std::stop_token& stop) { state_->dial(address, stop); });
  }
}

void Actor::send(PeerId peer, const Message& message) {
  state_->order([peer, frame = wire::encode(message)](Switchboard& board) { board.send_frame(peer, frame); });
}

void Actor::disconnect(PeerId peer) {
  state_->order([peer](Switchboard& board) { board.hang_up(peer); });
}

}  // namespace penstock
