#include "common/hbase/table.hpp"

#include <ranges>

#include "common/base/log.hpp"
#include "common/base/text.hpp"

namespace penstock::hbase {
namespace {

/// How long compactions keep a delete marker. A gateway may deliver a put that it hides 20 minutes late.
constexpr const char* purge_key = "hbase.hstore.time.to.purge.deletes";
constexpr Duration purge_delay_min = 1h;
constexpr Duration usual_purge_delay = 24h;

std::string property(const Table& table, const std::string& family, const std::string& key) {
  for (const Properties* properties : {&table.families.at(family), &table.properties}) {
    if (const auto found = properties->find(key); found != properties->end()) return found->second;
  }
  return "";
}

/// For HBase's shell.
std::string ruby_string(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"(\')" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace

Result<> check_present(const std::optional<Table>& table, const HBaseSinkSettings& settings) {
  const std::string name = settings.table.text();
  if (!table) {
    return fail(Cure::fix_input,
                "HBase has no table '{}'. Correct sink.table, create the table, or set create = true in [sink]", name);
  }
  for (const std::string& family : settings.families) {
    if (table->families.contains(family)) continue;
    return fail(Cure::fix_input,
                "the HBase table '{}' has no column family '{}', only {}. Correct the job file, set create = true in "
                "[sink], or run in HBase's shell: alter '{}', {}",
                name, family, join(table->families | std::views::keys | std::ranges::to<std::vector>(), ", "), name,
                ruby_string(family));
  }
  return {};
}

Result<> check_fit(const Table& table, const HBaseSinkSettings& settings) {
  const std::string name = settings.table.text();
  std::string changes;
  for (const std::string& family : settings.families) {
    if (!settings.deletes() || !table.families.contains(family)) continue;
    std::string change;
    if (parse_number<std::int64_t>(trim(property(table, family, purge_key))).value_or(0) < purge_delay_min.count()) {
      change += std::format(", CONFIGURATION => {{'{}' => '{}'}}", purge_key, usual_purge_delay.count());
    }
    if (lower_case(property(table, family, "NEW_VERSION_BEHAVIOR")) == "true")
      change += ", NEW_VERSION_BEHAVIOR => 'false'";
    if (!change.empty()) changes += std::format(", {{NAME => {}{}}}", ruby_string(family), change);
  }
  if (!changes.empty()) {
    return fail(Cure::fix_input,
                "the HBase table '{0}' is unfit for a job that deletes: a late write could bring a deleted cell back, "
                "unless delete markers hide it for an hour or more. Run in HBase's shell: alter '{0}'{1}",
                name, changes);
  }
  if (!table.is_enabled)
    return fail(Cure::retry, "the HBase table '{0}' is disabled; in HBase's shell: enable '{0}'", name);
  return {};
}

Result<> check_usable(const std::optional<Table>& table, const HBaseSinkSettings& settings) {
  TRY(check_present(table, settings));
  return check_fit(*table, settings);
}

std::unexpected<Error> fail_for_lost_table(const HBaseSinkSettings& settings) {
  return fail(
      Cure::person,
      "HBase has no table '{}' any more, and what this job wrote there is gone with it. Restore or create it to go "
      "on from here. To write all that Kafka holds again, run: penstock offsets JOB set earliest",
      settings.table.text());
}

Result<> create_missing(Connection& connection, const std::optional<Table>& table, const HBaseSinkSettings& settings) {
  // Also for a job that does not delete, since it may later.
  const Properties properties{{purge_key, std::to_string(usual_purge_delay.count())}};
  std::map<std::string, Properties> missing;
  for (const std::string& family : settings.families) {
    if (!table || !table->families.contains(family)) missing[family] = properties;
  }
  if (table) {
    for (const std::string& family : missing | std::views::keys) {
      log::warning("adding the column family '{}' to the HBase table '{}'", family, settings.table.text());
      TRY(connection.add_family(family, properties));
    }
    return {};
  }
  log::info("creating the HBase table '{}'", settings.table.text());
  const Result<> created = connection.create_table(missing);
  if (created || !created.error().message.contains("NamespaceNotFoundException")) return created;
  TRY(connection.create_namespace());
  return connection.create_table(missing);
}

}  // namespace penstock::hbase
