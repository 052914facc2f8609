#include "common/base/text.hpp"
#include "common/job/sections.hpp"

namespace penstock {
namespace {

Result<Compression> read_compression(const Setting& setting, FileFormat format) {
  const bool is_parquet = format == FileFormat::parquet;
  if (!setting) return is_parquet ? Compression::snappy : Compression::none;
  const auto compression = static_cast<Compression>(TRY(setting.choice({"none", "snappy", "gzip", "zstd"})));
  if (compression == Compression::snappy && !is_parquet) {
    return setting.mistake(R"(snappy is for Parquet; expected "none", "gzip" or "zstd" for lines)");
  }
  return compression;
}

Result<> check_text_column(const FileSinkSettings& settings, const Schema& output) {
  Schema stored;
  for (const int column : settings.stored_columns) stored.push_back(output[column]);
  if (stored.size() == 1 && (stored[0].type.kind == Kind::string || stored[0].type.kind == Kind::binary)) return {};
  return fail(Cure::fix_input, R"("text" writes one STRING column, not {}; select one, or write "jsonl")",
              excerpt(to_string(stored)));
}

}  // namespace

Result<FileSinkSettings> read_file_sink(const Setting& sink, TransformSettings& columns) {
  TRY(sink.allow_only({"type", "path", "hdfs", "format", "compression", "partition_by", "timezone"}));
  FileSinkSettings settings;
  settings.location = TRY(read_location(sink));
  if (sink["format"])
    settings.format = static_cast<FileFormat>(TRY(sink["format"].choice({"parquet", "jsonl", "text"})));
  settings.compression = TRY(read_compression(sink["compression"], settings.format));
  if (const Setting layout = sink["partition_by"]) {
    if (!layout.as_written()) return layout.mistake(R"(expected one string, such as "dt={ts:%Y%m%d}/city={city}")");
    settings.layout = TRY(layout.parsed([&](std::string_view text) { return parse_layout(text, columns); }));
  }
  if (sink["timezone"]) {
    settings.zone = TRY(sink["timezone"].parsed(Zone::named));
  } else if (needs_zone(settings.layout, columns)) {
    return sink["timezone"].mistake(R"(a time in partition_by needs one, such as "UTC" or "Asia/Shanghai")");
  }
  settings.stored_columns = stored_columns(settings.layout, columns);
  if (settings.format == FileFormat::text) TRY(sink["format"].located(check_text_column(settings, columns.output)));
  return settings;
}

}  // namespace penstock
