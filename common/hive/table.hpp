// A Hive table, as far as it bears on a job's files, and the one that a job needs.
#pragma once

#include <string>
#include <vector>

#include "common/base/text.hpp"
#include "common/job/job.hpp"

namespace penstock::hive {

struct Column {
  std::string name;
  /// As Hive spells it.
  std::string type;
  /// Of a job's column, as its files hold it.
  Type exact_type;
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
  /// Spark's own reader for it, where Spark could not read it as Hive describes it.
  std::string spark_provider;
};

/// For a job with a file sink. Fails for a column that Hive could not name.
Result<Table> table_of(const Job& job);

/// In quotes, for Hive's SQL.
std::string literal(std::string_view text);

/// Its `CREATE EXTERNAL TABLE` statement, for Hive or Spark.
std::string to_ddl(const Table& table);

}  // namespace penstock::hive
