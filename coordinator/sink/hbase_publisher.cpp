#include "coordinator/sink/hbase_publisher.hpp"

#include "common/hbase/table.hpp"

namespace penstock::coordinator {
namespace {

/// A creation that takes longer goes on in HBase, and the next try finds its result.
bool is_patient(std::string_view /*what*/, Duration waited) { return waited < 4s; }

/// Whether the job has committed rows, and nobody has moved its offsets since.
bool expects_rows(const JobState& state) {
  return state.totals.rows > 0 &&
         (state.recent_jumps.empty() || state.recent_jumps.back().at_ms < state.committed_at_ms);
}

}  // namespace

Result<> HBasePublisher::check(const std::optional<JobState>& stored) {
  const Result<> fit = connect_(settings_, is_patient)->describe().and_then([&](const auto& table) -> Result<> {
    if (!table && stored && expects_rows(*stored)) return hbase::fail_for_lost_table(settings_);
    if (!settings_.may_create) TRY(hbase::check_present(table, settings_));
    return table ? hbase::check_fit(*table, settings_) : Result<>();
  });
  return fit || fit.error().cure == Cure::retry ? Result<>() : fit;
}

Result<> HBasePublisher::prepare(const JobState& state) {
  return make_table_fit(state).transform_error([](Error error) {
    if (error.cure == Cure::retry) error.message.insert(0, "HBase: ");
    return error;
  });
}

Result<> HBasePublisher::make_table_fit(const JobState& state) const {
  const auto connection = connect_(settings_, is_patient);
  std::optional<hbase::Table> table = TRY(connection->describe());
  if (!table && expects_rows(state)) return hbase::fail_for_lost_table(settings_);
  if (settings_.may_create && !hbase::check_present(table, settings_)) {
    TRY(hbase::create_missing(*connection, table, settings_));
    table = TRY(connection->describe());
  }
  return hbase::check_usable(table, settings_);
}

}  // namespace penstock::coordinator
