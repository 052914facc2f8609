// The commands that run a job: `run`, `coordinator` and `worker`.
#include "common/base/units.hpp"
#include "coordinator/coordinator.hpp"
#include "deploy/cli/commands.hpp"
#include "deploy/cli/lifetime.hpp"
#include "worker/worker.hpp"

namespace penstock::cli {
namespace {

template <class T>
Result<T> for_option(std::string_view option, Result<T> result) {
  if (result) return result;
  return fail(result.error().cure, "{}: {}", option, result.error().message);
}

Result<worker::Budget> budget_of(const Arguments& arguments) {
  std::optional<std::size_t> memory;
  if (arguments.memory) memory = TRY(for_option("--memory", parse_size(*arguments.memory)));
  return worker::Budget::of(arguments.slots, memory);
}

Result<Listener> listener_of(const Arguments& arguments, bool may_pick_port) {
  if (arguments.listen) return listen_on(TRY(for_option("--listen", Address::parse(*arguments.listen))));
  Result<Listener> listener = listen_on({});
  if (listener) return listener;
  if (may_pick_port) return listen_on({.port = 0});
  return fail(Cure::retry, "{}; name another port with --listen", listener.error().message);
}

/// With a budget, the process has a worker of its own.
Result<> lead(const Arguments& arguments, const std::optional<worker::Budget>& budget) {
  Lifetime lifetime;
  const auto finish = [&](Result<> outcome) { lifetime.finish(std::move(outcome)); };
  coordinator::Options options{.job = TRY(load_job(arguments.job)),
                               .until_end = arguments.until_end,
                               .listener = TRY(listener_of(arguments, budget.has_value())),
                               .keys = TRY(Keys::load_or_make(arguments.keys)),
                               .on_finished = finish};
  const worker::Options own_worker{.coordinators = {options.listener.address},
                                   .budget = budget.value_or(worker::Budget{}),
                                   .keys = options.keys,
                                   .on_finished = finish};
  ActorSystem system;
  const auto coordinator = TRY(coordinator::Coordinator::start(system, std::move(options)));
  std::optional<worker::Worker> worker;
  if (budget) worker.emplace(system, own_worker);
  bool was_drained = false;
  Result<> outcome = lifetime.wait([&] {
    was_drained = true;
    coordinator->drain();
  });
  if (outcome) log::info("{}", was_drained ? "drained; the next start goes on from here" : "done");
  return outcome;
}

}  // namespace

Result<> run(const Arguments& arguments) { return lead(arguments, TRY(budget_of(arguments))); }

Result<> coordinate(const Arguments& arguments) { return lead(arguments, std::nullopt); }

Result<> work(const Arguments& arguments) {
  Lifetime lifetime;
  worker::Options options{.budget = TRY(budget_of(arguments)),
                          .on_finished = [&](Result<> outcome) { lifetime.finish(std::move(outcome)); }};
  for (const std::string& address : arguments.join)
    options.coordinators.push_back(TRY(for_option("--join", Address::parse(address))));
  options.keys = TRY(Keys::load_or_make(arguments.keys));
  ActorSystem system;
  worker::Worker worker(system, std::move(options));
  return lifetime.wait([&] { worker.drain(); });
}

}  // namespace penstock::cli
