#include "worker/sink/files/parquet_tuning.hpp"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/schema.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "worker/batch/arrow.hpp"
#include "worker/batch/printer.hpp"
#include "worker/sink/files/compression.hpp"

namespace penstock::worker {
namespace {

/// Stays in the processor's cache between encoding and compression.
constexpr std::int64_t page_bytes_max = 128_KB;
/// Every column has a page in the making, so a wide table gets smaller ones.
constexpr std::int64_t all_pages_bytes = 2_MB;
constexpr std::int64_t sample_values_max = 4096;
/// The share of values that the sample has only once estimates how often the next value will be new.
constexpr double novelty_max = 0.15;
/// Nobody filters by a range of long strings.
constexpr std::size_t statistics_bytes_max = 32;

void collect_leaves(const std::shared_ptr<arrow::ArrayData>& data, arrow::ArrayVector& leaves) {
  if (data->child_data.empty()) leaves.push_back(arrow::MakeArray(data));
  for (const auto& child : data->child_data) collect_leaves(child, leaves);
}

struct Profile {
  double novelty = 0;
  std::size_t average_bytes = 0;
};

Profile profile_of(const std::shared_ptr<arrow::Array>& leaf) {
  const Printer print = plain_printer(leaf);
  std::unordered_map<std::size_t, int> counts;
  Bytes text;
  std::size_t values = 0;
  std::size_t bytes = 0;
  for (std::int64_t row = 0; row < std::min(leaf->length(), sample_values_max); ++row) {
    if (leaf->IsNull(row)) continue;
    text.clear();
    print(row, text);
    ++counts[TextHash()(text.view())];
    ++values;
    bytes += text.size();
  }
  if (values == 0) return {.novelty = 1};
  const auto singles = std::ranges::count_if(counts, [](const auto& each) { return each.second == 1; });
  return {.novelty = static_cast<double>(singles) / static_cast<double>(values), .average_bytes = bytes / values};
}

}  // namespace

Result<std::shared_ptr<parquet::WriterProperties>> tune_parquet(const arrow::RecordBatch& sample,
                                                                Compression compression) {
  parquet::WriterProperties::Builder builder;
  const Codec codec = codec_of(compression);
  builder.compression(codec.type)
      ->write_batch_size(8192)
      ->max_row_group_length(INT32_MAX)
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  if (codec.level != arrow::util::kUseDefaultCompressionLevel) builder.compression_level(codec.level);

  std::shared_ptr<parquet::SchemaDescriptor> columns;
  TRY(checked(parquet::arrow::ToParquetSchema(sample.schema().get(), *builder.build(), &columns)));
  const std::int64_t page_bytes =
      std::clamp<std::int64_t>(all_pages_bytes / columns->num_columns(), 4_KB, page_bytes_max);
  builder.data_pagesize(page_bytes)->max_rows_per_page(page_bytes / 4)->dictionary_pagesize_limit(4 * page_bytes);
  arrow::ArrayVector leaves;
  for (const auto& column : sample.column_data()) collect_leaves(column, leaves);
  INVARIANT(std::ssize(leaves) == columns->num_columns());
  for (int i = 0; i < columns->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *columns->Column(i);
    const Profile profile = profile_of(leaves[i]);
    const bool is_long =
        column.physical_type() == parquet::Type::BYTE_ARRAY && profile.average_bytes > statistics_bytes_max;
    if (profile.novelty > novelty_max) builder.disable_dictionary(column.path());
    if (is_long || column.max_repetition_level() > 0) builder.disable_statistics(column.path());
  }
  return builder.build();
}

}  // namespace penstock::worker
