// Sizes, durations and counts as people write and read them. KB, MB and GB are powers of 1024.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/error.hpp"
#include "common/base/time.hpp"

namespace penstock {

constexpr std::size_t operator""_KB(unsigned long long count) { return count << 10U; }
constexpr std::size_t operator""_MB(unsigned long long count) { return count << 20U; }

Result<std::size_t> parse_size(std::string_view text);
Result<Duration> parse_duration(std::string_view text);

std::string show_size(std::size_t bytes);
std::string show_duration(Duration duration);
std::string show_count(std::int64_t count);
/// "1 file", "2,000 files".
std::string show_count(std::int64_t count, std::string_view noun);
std::string show_time(WallTime time);

}  // namespace penstock
