#include "common/model/staged_file.hpp"

#include "common/base/text.hpp"

namespace penstock {

std::string FileStem::text() const { return std::format("{}-{}-{}-{}", job, instance, to_string(attempt), number); }

std::optional<FileStem> FileStem::parse(std::string_view name, std::string_view job) {
  if (name.starts_with('.')) name.remove_prefix(1);
  if (!name.starts_with(std::string(job) + '-')) return std::nullopt;
  name.remove_prefix(job.size() + 1);
  const auto parts = split(name.substr(0, name.find('.')), '-');
  if (parts.size() != 4 || parts[0].size() != instance_digits) return std::nullopt;
  const auto term = parse_number<Term>(parts[1]);
  const auto serial = parse_number<std::int64_t>(parts[2]);
  const auto number = parse_number<std::int64_t>(parts[3]);
  if (!term || !serial || !number) return std::nullopt;
  return FileStem{.job = std::string(job),
                  .instance = std::string(parts[0]),
                  .attempt = {.term = *term, .serial = *serial},
                  .number = *number};
}

}  // namespace penstock
