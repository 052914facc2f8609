#include "coordinator/sink/hbase_publisher.hpp"

#include "common/base/log.hpp"
#include "common/hbase/table.hpp"

namespace penstock::coordinator {
namespace {

/// A creation that takes longer goes on in HBase, and the next try finds its result.
bool is_patient(std::string_view /*what*/, Duration waited) { return waited < 4s; }

}  // namespace

Result<> HBasePublisher::check(bool /*is_first_run*/) {
  const Result<> fit = hbase::connect(settings_, is_patient)->describe().and_then([&](const auto& table) -> Result<> {
    if (!settings_.may_create) TRY(hbase::check_present(table, settings_));
    return table ? hbase::check_fit(*table, settings_) : Result<>();
  });
  return fit || fit.error().cure == Cure::retry ? Result<>() : fit;
}

Result<> HBasePublisher::prepare() {
  return make_table_fit().transform_error([](Error error) {
    if (error.cure == Cure::retry) error.message.insert(0, "HBase: ");
    return error;
  });
}

Result<> HBasePublisher::make_table_fit() const {
  const auto connection = hbase::connect(settings_, is_patient);
  std::optional<hbase::Table> table = TRY(connection->describe());
  if (settings_.may_create && !hbase::check_present(table, settings_)) {
    log::info("creating {} '{}'", table ? "column families in the HBase table" : "the HBase table",
              settings_.table.text());
    TRY(hbase::create_missing(*connection, table, settings_));
    table = TRY(connection->describe());
  }
  return hbase::check_usable(table, settings_);
}

}  // namespace penstock::coordinator
