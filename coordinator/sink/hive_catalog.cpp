// Keeps a job's table in the Hive metastore current.
#include <algorithm>

#include "common/base/log.hpp"
#include "common/hive/metastore.hpp"
#include "common/hive/table_fit.hpp"
#include "common/model/partition_path.hpp"
#include "common/store/store.hpp"
#include "coordinator/sink/catalog.hpp"

namespace penstock::coordinator {
namespace {

class HiveCatalog final : public Catalog {
 public:
  HiveCatalog(FileSinkSettings sink, hive::Table wanted, std::unique_ptr<Store> store)
      : sink_(std::move(sink)), wanted_(std::move(wanted)), store_(std::move(store)) {}

  Result<> check(bool is_new_job) override {
    const auto found = hive::Metastore::connect(*sink_.metastore).and_then(&hive::Metastore::find_table);
    if (found && *found) TRY(hive::check_fit(**found, wanted_, sink_, false));
    // A table over an empty path has nothing that our files could spoil, so that job need not wait.
    if (found || !is_new_job || !TRY(store_->find_published([](std::string_view) { return true; }))) return {};
    return fail(Cure::retry, "{}. The path is not empty, so a new job must first see that the table {} fits it",
                found.error().message, wanted_.qualified_name());
  }

  Result<Refusals> announce(std::span<const std::string> directories, bool is_first) override {
    const std::unique_ptr<hive::Metastore> metastore = TRY(hive::Metastore::connect(*sink_.metastore));
    std::optional<hive::Table> found = TRY(metastore->find_table());
    if (!found) {
      TRY(create_table(*metastore));
      found = TRY(metastore->find_table());
      if (!found)
        return fail(Cure::retry, "the table {} was dropped as soon as it was created", wanted_.qualified_name());
    }
    // Someone may add a column to the table while the job runs, ahead of its new job file.
    TRY(add_columns(*metastore, TRY(hive::check_fit(*found, wanted_, sink_, !is_first))));
    std::vector<std::string> partitions;
    std::ranges::copy_if(directories, std::back_inserter(partitions),
                         std::bind_front(&HiveCatalog::has_our_keys, this));
    if (partitions.empty() || TRY(metastore->add_partitions(partitions)).empty()) return {};
    return add_one_by_one(*metastore, partitions);
  }

 private:
  Result<> create_table(hive::Metastore& metastore) {
    // If the call fails, the metastore deletes a directory that it has made, with whatever is in it by then.
    TRY(store_->make_root());
    TRY(metastore.create_table(wanted_));
    log::info(
        "created the table {}{}", wanted_.qualified_name(),
        wanted_.partition_keys.empty() ? "" : "; to add directories that were written before, run MSCK REPAIR TABLE");
    return {};
  }

  bool has_our_keys(const std::string& directory) const {
    if (std::ranges::equal(partition_values(directory), sink_.layout, {}, &PartitionValue::key, &PartitionKey::name))
      return true;
    log::warning("'{}' is of an earlier partition_by, so it stays out of the table {}", directory,
                 wanted_.qualified_name());
    return false;
  }

  Result<Refusals> add_one_by_one(hive::Metastore& metastore, std::span<const std::string> directories) {
    Refusals refusals;
    for (const std::string& directory : directories) {
      if (!TRY(store_->has_directory(directory))) continue;
      const std::string reason = TRY(metastore.add_partitions({&directory, 1}));
      if (reason.empty()) continue;
      refusals[directory] =
          std::format("the partition '{}': {}. Remove the cause, or move that directory away", directory, reason);
    }
    return refusals;
  }

  Result<> add_columns(hive::Metastore& metastore, std::span<const hive::Column> missing) const {
    if (!missing.empty()) TRY(metastore.add_columns(missing));
    for (const hive::Column& column : missing)
      log::info("added the column '{}' to the table {}", column.name, wanted_.qualified_name());
    return {};
  }

  FileSinkSettings sink_;
  hive::Table wanted_;
  std::unique_ptr<Store> store_;
};

}  // namespace

Result<std::unique_ptr<Catalog>> make_catalog(const Job& job) {
  const auto* sink = std::get_if<FileSinkSettings>(&job.sink);
  if (sink == nullptr || !sink->metastore) return nullptr;
  hive::Table wanted = TRY(hive::table_of(job));
  std::unique_ptr<Store> store = TRY(open_store(sink->location));
  return std::make_unique<HiveCatalog>(*sink, std::move(wanted), std::move(store));
}

}  // namespace penstock::coordinator
