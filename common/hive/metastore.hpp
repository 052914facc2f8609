// One connection to a Hive metastore, with only those calls that every version from 2.3 to 4 answers. They block.
#pragma once

#include "common/base/utility.hpp"
#include "common/hive/table.hpp"

namespace penstock::hive {

class Metastore : public Pinned {
 public:
  /// To the first of the servers that answers.
  static Result<std::unique_ptr<Metastore>> connect(const MetastoreSettings& settings);

  /// Looks up the settings' table. Empty if it does not exist.
  virtual Result<std::optional<Table>> find_table() = 0;
  /// With its database, if that is missing. Succeeds if it exists.
  virtual Result<> create_table(Table table) = 0;

  /// The next two are for the table that `find_table` has found.
  virtual Result<> add_columns(std::span<const Column> columns) = 0;
  /// Those that exist are left as they are. Returns why the server has refused them all, or nothing.
  virtual Result<std::string> add_partitions(std::span<const std::string> directories) = 0;
};

}  // namespace penstock::hive
