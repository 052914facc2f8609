// A Hive table, as far as it bears on a job's files, and the one that a job needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/job/job.hpp"

namespace penstock::hive {

using Properties = std::map<std::string, std::string>;

struct Column {
  std::string name;
  /// As Hive spells it.
  std::string type;
};

struct Table {
  std::string qualified_name() const { return database + '.' + name; }

  std::string database;
  std::string name;
  std::string kind = "EXTERNAL_TABLE";
  std::vector<Column> columns;
  std::vector<Column> partition_keys;
  std::string location;
  std::string input_format;
  std::string output_format;
  std::string serde;
  Properties serde_properties;
  Properties properties;
  bool is_bucketed = false;
};

/// For a job with a file sink. Fails for a column that Hive could not name.
Result<Table> table_of(const Job& job);

/// Its `CREATE EXTERNAL TABLE` statement, for Hive or Spark.
std::string to_ddl(const Table& table);

}  // namespace penstock::hive
