// Spark keeps a copy of the columns in the properties of a table that it made, and believes that over Hive's.
#pragma once

#include "common/hive/table.hpp"

namespace penstock::hive {

/// Gives a table that has a `spark_provider` such a copy.
void describe_to_spark(Table& table);

/// Puts the columns before the partition keys, which come last. Does nothing where there is no such copy.
Result<> add_to_spark_schema(Properties& properties, std::span<const Column> columns, std::size_t key_count);

}  // namespace penstock::hive
