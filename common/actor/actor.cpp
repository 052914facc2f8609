#include "common/actor/actor.hpp"

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>

#include <future>
#include <list>

#include "common/actor/switchboard.hpp"
#include "common/base/log.hpp"
#include "common/wire/wire.hpp"

namespace penstock {
namespace {

constexpr Duration redial_delay = 200ms;

using TickAtom = caf::atom_constant<caf::atom("tick")>;

struct Delivery {
  std::shared_ptr<Switchboard::Event> event;
};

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
      [=](const Delivery& delivery) { (*delivery.event)(*behavior); },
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
  void deliver(Switchboard::Event event) const {
    caf::anon_send(mailbox, Delivery{std::make_shared<Switchboard::Event>(std::move(event))});
  }

  void order(std::move_only_function<void(Switchboard&)> run) const {
    caf::anon_send(switchboard, Switchboard::Order{std::make_shared<decltype(run)>(std::move(run))});
  }

  void dial(const Address& address, const std::stop_token& stop) const {
    std::weak_ptr<void> connection;
    std::string last_fault;
    do {
      if (!connection.expired()) continue;
      auto socket = connect_to(address);
      if (!socket) {
        if (std::exchange(last_fault, socket.error().message) != last_fault) log::info("{}; retrying", last_fault);
        continue;
      }
      last_fault.clear();
      const auto lifetime = std::make_shared<char>();
      connection = lifetime;
      order([socket = std::move(*socket), lifetime](Switchboard& board) mutable {
        board.adopt(std::move(socket), lifetime);
      });
    } while (sleep_for(redial_delay, stop));
  }

  caf::actor_system& system;
  Keys keys;
  caf::actor mailbox{};
  caf::actor switchboard{};
  std::list<std::jthread> diallers{};
};

Actor::Actor(ActorSystem& system, Keys keys)
    : state_(std::make_unique<State>(system.state_->system, std::move(keys))) {}

Actor::~Actor() { stop(); }

void Actor::start(Behavior& behavior, Duration tick) {
  // The first tick may use both handles, so it waits until they are set.
  std::promise<void> ready;
  state_->mailbox =
      state_->system.spawn([&behavior, tick, handles = ready.get_future().share()](caf::event_based_actor* self) {
        handles.wait();
        return run_behavior(self, &behavior, tick);
      });
  const std::function report = [state = state_.get()](Switchboard::Event event) { state->deliver(std::move(event)); };
  caf::actor_config config{&state_->system.middleman().backend()};
  state_->switchboard = state_->system.spawn_class<Switchboard, caf::no_spawn_options>(config, state_->keys, report);
  ready.set_value();
}

void Actor::stop() {
  state_->diallers.clear();
  if (!state_->mailbox) return;
  const caf::scoped_actor waiter(state_->system);
  for (const caf::actor& actor : {state_->mailbox, state_->switchboard}) {
    waiter->send_exit(actor, caf::exit_reason::user_shutdown);
    waiter->wait_for(actor);
  }
}

void Actor::post(Task task) {
  state_->deliver([task = std::move(task)](Behavior&) mutable { task(); });
}

void Actor::accept_from(Listener listener) {
  state_->order(
      [socket = std::move(listener.socket)](Switchboard& board) mutable { board.accept_from(std::move(socket)); });
}

void Actor::keep_connected(Address address) {
  state_->diallers.emplace_back(
      [this, address = std::move(address)](const std::stop_token& stop) { state_->dial(address, stop); });
}

void Actor::send(PeerId peer, const Message& message) {
  state_->order([peer, frame = wire::encode(message)](Switchboard& board) { board.send_frame(peer, frame); });
}

void Actor::disconnect(PeerId peer) {
  state_->order([peer](Switchboard& board) { board.hang_up(peer); });
}

}  // namespace penstock
