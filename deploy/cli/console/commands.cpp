#include "deploy/cli/console/commands.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <regex>

#include "common/base/json_text.hpp"
#include "common/base/log.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "deploy/cli/console/interruption.hpp"
#include "deploy/cli/console/json.hpp"
#include "deploy/cli/console/tables.hpp"

namespace penstock::console {
namespace {

using Verb = Command::Verb;

Result<> show(const Call& call, const Answer& answer, auto to_json, auto to_table) {
  call.json ? cli::print_line(to_json(answer)) : cli::print_table(to_table(answer));
  return {};
}

Result<> status(const Call& call) {
  return show(call, TRY(call.client.ask({.wants_recent = true}, call.patience)), status_json, status_table);
}

Result<> workers(const Call& call) {
  return show(call, TRY(call.client.ask({}, call.patience)), workers_json, workers_table);
}

Result<> partitions(const Call& call) {
  return show(call, TRY(call.client.ask({.wants_partitions = true}, call.patience)), partitions_json, partitions_table);
}

Result<Answer> ask_recent(const Call& call) {
  const auto count = parse_number<std::size_t>(call.argument.value_or("20"));
  if (!count) return fail(Cure::fix_input, "expected how many to show, not '{}'", excerpt(*call.argument));
  Answer answer = TRY(call.client.ask({.wants_recent = true}, call.patience));
  const auto keep_last = [&](auto& all) { all.erase(all.begin(), all.end() - std::min(*count, all.size())); };
  keep_last(answer.reply.epochs);
  keep_last(answer.reply.errors);
  return answer;
}

Result<> epochs(const Call& call) { return show(call, TRY(ask_recent(call)), epochs_json, epochs_table); }

Result<> errors(const Call& call) { return show(call, TRY(ask_recent(call)), errors_json, errors_table); }

/// Gives the command to each leader in turn, until the answer of one shows its effect.
Result<Answer> carry_out(const Call& call, const Command& command, auto is_done) {
  Answer answer = TRY(call.client.ask({.command = command}, call.patience));
  std::string obstacle = answer.report().waiting_for;
  for (const SteadyTime deadline = steady_now() + call.patience; !is_done(answer);) {
    log::show_progress(obstacle.empty() ? "" : "waiting: " + obstacle);
    if (steady_now() > deadline || !rest_for(50ms)) {
      return fail(Cure::retry, "the command was given, and has not taken effect yet; {}",
                  obstacle.empty() ? std::format("{}to wait longer, raise --timeout",
                                                 answer.report().rate_cap > 0 ? "the rate is capped, so " : "")
                                   : "it is waiting: " + obstacle);
    }
    Result<Answer> next = call.client.ask({}, std::max<Duration>(1s, deadline - steady_now()));
    if (next && next->report().term != answer.report().term)
      next = TRY(call.client.ask({.command = command}, call.patience));
    obstacle = next ? next->report().waiting_for : next.error().message;
    if (next) answer = *std::move(next);
  }
  log::show_progress("");
  return answer;
}

Result<> confirm(const Call& call, const Answer& answer, const std::string& text) {
  cli::print_line(call.json ? status_json(answer) : printable(text));
  return {};
}

bool is_saved(const Answer& answer) { return !answer.report().is_saving; }

Result<> pause(const Call& call) {
  const Answer answer =
      TRY(carry_out(call, {.verb = Verb::pause}, [](const Answer& each) { return each.report().state != "pausing"; }));
  if (answer.report().state != "paused") return fail(Cure::retry, "the job was resumed or stopped meanwhile");
  return confirm(call, answer, std::format("paused after epoch {}", answer.report().epoch));
}

Result<> resume(const Call& call) {
  return confirm(call, TRY(carry_out(call, {.verb = Verb::resume}, is_saved)), "resumed");
}

Result<> flush(const Call& call) {
  const Answer answer =
      TRY(carry_out(call, {.verb = Verb::flush}, [](const Answer& each) { return !each.report().is_flushing; }));
  if (answer.report().state.starts_with("paus")) return fail(Cure::retry, "the job was paused meanwhile");
  return confirm(call, answer, std::format("flushed; the job is at epoch {}", answer.report().epoch));
}

Result<> drain(const Call& call) {
  const auto is_draining = [&](const WorkerReport& worker) {
    return worker.state == "draining" && names_worker(*call.argument, worker.name);
  };
  // The worker of `run` takes its process with it, and then nobody is left to confirm that.
  const auto is_leaders_own = [](const Answer& answer, const WorkerReport& worker) {
    return answer.leader.process.starts_with(worker.name + '/');
  };
  const Answer answer = TRY(carry_out(call, {.verb = Verb::drain, .worker = *call.argument}, [&](const Answer& each) {
    return std::ranges::none_of(each.report().workers, [&](const WorkerReport& worker) {
      return is_draining(worker) && !is_leaders_own(each, worker);
    });
  }));
  if (std::ranges::any_of(answer.report().workers, is_draining))
    return confirm(call, answer, "that is the leader's own worker, so the whole process drains and exits");
  return confirm(
      call, answer,
      std::format("drained {}; {} left", *call.argument, show_count(std::ssize(answer.report().workers), "worker")));
}

Result<std::int64_t> parse_rate(std::string text) {
  if (text == "off") return Controls::no_rate_cap;
  if (text == "reset") return Controls::rate_of_job_file;
  // A comma before fewer digits may be a decimal one.
  text = std::regex_replace(text, std::regex(R"(_|,(?=\d{3}(\D|$)))"), "");
  if (const auto rate = parse_number<std::int64_t>(text); rate > 0) return *rate;
  return fail(Cure::fix_input, "expected records a second, such as 5000, or off, or reset; to stop the job, use pause");
}

Result<> rate(const Call& call) {
  Command command{.verb = Verb::rate};
  if (call.argument) command.rate = TRY(parse_rate(*call.argument));
  const Answer answer = TRY(call.argument ? carry_out(call, command, is_saved) : call.client.ask({}, call.patience));
  const std::int64_t cap = answer.report().rate_cap;
  return confirm(call, answer, cap > 0 ? std::format("capped at {} a second", show_count(cap, "record")) : "no cap");
}

Result<> help(const Call& call) {
  std::vector<std::string> objects;
  for (const Entry& entry : entries())
    objects.push_back(
        json::Object().add("name", entry.name).add("argument", entry.argument).add("purpose", entry.purpose).text());
  cli::print_line(call.json ? json::Object().add_json("commands", json::array(objects)).text() : list_of_commands());
  return {};
}

constexpr std::array all_entries{
    Entry{"status", "", "Whether the job is healthy, how far behind it is, and what it waits for", status},
    Entry{"workers", "", "Each worker, and what it is doing", workers},
    Entry{"partitions", "", "Each partition's offsets, lag and worker", partitions},
    Entry{"epochs", "[N]", "The last epochs that this leader published", epochs},
    Entry{"errors", "[N]", "The last faults and warnings that this leader saw", errors},
    Entry{"pause", "", "Commit what has been read, and read no more until resume", pause},
    Entry{"resume", "", "Go on after a pause", resume},
    Entry{"flush", "", "Make all that Kafka holds now visible, without waiting for the trigger", flush},
    Entry{"drain", "WORKER", "Have a worker, or all on a host, finish and exit", drain},
    Entry{"rate", "[N|off|reset]", "Show the cap on records a second, set it, lift it, or leave it to the job file",
          rate},
    Entry{"top", "", "A live screen; q ends it", top},
    Entry{"watch", "", "Print events as they happen; Ctrl-C ends it", watch},
    Entry{"help", "", "This list", help}};

std::string usage(const Entry& entry) { return std::string(trim(std::format("{} {}", entry.name, entry.argument))); }

}  // namespace

std::span<const Entry> entries() { return all_entries; }

std::string list_of_commands() {
  std::vector<std::string> lines;
  for (const Entry& entry : entries()) lines.push_back(std::format("  {:<20}{}", usage(entry), entry.purpose));
  return join(lines, "\n") + "\nEach takes --json.";
}

std::vector<std::string> arguments_for(std::string_view name, Client& client) {
  if (name == "rate") return {"off", "reset"};
  if (name != "drain") return {"--json"};
  const Result<Answer> answer = client.ask({}, 1s);
  if (!answer) return {};
  return answer->report().workers | std::views::transform(&WorkerReport::name) | std::ranges::to<std::vector>();
}

Result<> execute(std::vector<std::string> words, Call call) {
  if (std::erase(words, "--json") > 0) call.json = true;
  if (words.empty()) return {};
  const auto entry = std::ranges::find(entries(), lower_case(words[0]), &Entry::name);
  if (entry == entries().end()) {
    const auto names = entries() | std::views::transform(&Entry::name) | std::ranges::to<std::vector<std::string>>();
    const std::string hint = suggestion(words[0], names);
    return fail(Cure::fix_input, "there is no command '{}'{}", excerpt(words[0]),
                hint.empty() ? "; expected one of " + join(names, ", ") : hint);
  }
  const std::size_t most = entry->argument.empty() ? 1 : 2;
  if (words.size() > most || (words.size() < most && !entry->argument.starts_with('[')))
    return fail(Cure::fix_input, "expected: {}", usage(*entry));
  if (words.size() == 2) call.argument = words[1];
  return entry->run(call);
}

}  // namespace penstock::console
