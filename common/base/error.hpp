// Faults are values. Each says what failed, where, and who can cure it.
#pragma once

#include <cstdint>
#include <expected>
#include <format>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

namespace penstock {

/// Who can cure a fault. The values are the program's exit codes.
enum class Cure : std::uint8_t {
  retry = 1,      ///< Time may: try again.
  fix_input = 2,  ///< The call or the job file is wrong.
  person = 3,     ///< Going on would lose or double records, so someone must decide.
};

struct Error {
  Cure cure = Cure::retry;
  std::string message;

  bool operator==(const Error&) const = default;
};

template <class T = void>
using Result = std::expected<T, Error>;

template <class... Args>
std::unexpected<Error> fail(Cure cure, std::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{cure, std::format(format, std::forward<Args>(args)...)});
}

/// The fault that `errno` holds, as "cannot ACTION 'SUBJECT': reason".
std::unexpected<Error> fail_errno(std::string_view action, std::string_view subject);

[[noreturn]] void invariant_broken(const char* condition, std::source_location where = std::source_location::current());

}  // namespace penstock

/// Gives the value of a Result, or returns its error from the enclosing function.
#define TRY(...)                                        \
  __extension__({                                       \
    auto tried = (__VA_ARGS__);                         \
    if (!tried) [[unlikely]]                            \
      return std::unexpected(std::move(tried).error()); \
    *std::move(tried);                                  \
  })

/// For our own bugs, never for input. Stays on in release builds.
#define INVARIANT(...) ((__VA_ARGS__) ? void() : ::penstock::invariant_broken(#__VA_ARGS__))
