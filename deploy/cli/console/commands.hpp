// The console's commands.
#pragma once

#include <span>

#include "deploy/cli/console/client.hpp"

namespace penstock::console {

struct Call {
  Client& client;
  /// For finding the leader, and again for a command to take effect.
  Duration patience;
  bool json = false;
  std::optional<std::string> argument;
};

struct Entry {
  std::string_view name;
  /// Empty if it takes none, and in brackets if it is optional.
  std::string_view argument;
  std::string_view purpose;
  Result<> (*run)(const Call&);
};

std::span<const Entry> entries();
/// Each with its argument and purpose.
std::string list_of_commands();
/// What may follow the command's name.
std::vector<std::string> arguments_for(std::string_view name, Client& client);

/// `words` are a command, its argument, and perhaps `--json`.
Result<> execute(std::vector<std::string> words, Call call);

/// Reads commands until the input ends.
Result<> prompt(const Call& call);
Result<> top(const Call& call);
Result<> watch(const Call& call);

}  // namespace penstock::console
