// The console's prompt, with history and completion.
#include <editline/readline.h>
#include <unistd.h>

#include <clocale>
#include <cstring>
#include <iostream>
#include <iterator>
#include <sstream>

#include "common/base/file.hpp"
#include "deploy/cli/console/commands.hpp"
#include "deploy/cli/console/interruption.hpp"
#include "deploy/cli/output.hpp"

namespace penstock::console {
namespace {

/// libedit's callbacks take no context.
Client* completing_client = nullptr;
std::vector<std::string> completions;

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

char* next_completion(const char* /*text*/, int index) {
  return index < std::ssize(completions) ? strdup(completions[index].c_str()) : nullptr;
}

char** complete(const char* text, int start, int /*end*/) {
  rl_attempted_completion_over = 1;
  const std::vector<std::string> before = words_of(std::string(rl_line_buffer, start));
  completions = before.empty() ? std::vector<std::string>{"quit"} : arguments_for(before[0], *completing_client);
  for (const Entry& entry : before.empty() ? entries() : std::span<const Entry>()) completions.emplace_back(entry.name);
  std::erase_if(completions, [&](const std::string& word) { return !word.starts_with(text); });
  return rl_completion_matches(text, next_completion);
}

bool is_farewell(const std::vector<std::string>& words) {
  return words.size() == 1 && (words[0] == "quit" || words[0] == "exit");
}

/// A script stops at its first fault.
Result<> run_script(const Call& call) {
  for (std::string line; std::getline(std::cin, line) && !is_farewell(words_of(line));)
    TRY(execute(words_of(line), call));
  return {};
}

}  // namespace

Result<> prompt(const Call& call) {
  if (isatty(STDIN_FILENO) == 0) return run_script(call);
  const Answer first = TRY(call.client.ask({}, call.patience));
  cli::print_line("Type help for the commands, Tab to complete one, and quit to leave.");
  const std::string history =
      state_folder().transform([](const auto& folder) { return folder / "history"; }).value_or("");
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(history).parent_path(), ignored);
  std::setlocale(LC_CTYPE, "");
  completing_client = &call.client;
  rl_attempted_completion_function = complete;
  using_history();
  stifle_history(500);
  read_history(history.c_str());
  for (const std::string mark = first.leader.job + "> ";; catch_interruption()) {
    const Owned<char, std::free> line(readline(mark.c_str()));
    if (!line) cli::print_line("");
    if (is_interrupted()) continue;
    if (!line || is_farewell(words_of(line.get()))) return {};
    if (words_of(line.get()).empty()) continue;
    add_history(line.get());
    write_history(history.c_str());
    if (const Result<> done = execute(words_of(line.get()), call); !done) cli::report(done.error(), "");
  }
}

}  // namespace penstock::console
