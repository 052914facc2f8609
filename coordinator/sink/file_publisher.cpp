#include "coordinator/sink/file_publisher.hpp"

#include "common/base/units.hpp"
#include "common/wire/wire.hpp"

namespace penstock::coordinator {
namespace {

Result<std::vector<StagedFile>> files_of(std::span<const Output> outputs) {
  std::vector<StagedFile> files;
  for (const Output& output : outputs) {
    for (const std::string& committable : output.committables)
      files.push_back(TRY(wire::decode<StagedFile>(committable)));
  }
  return files;
}

std::string describe_loss(const StagedFile& file) {
  return std::format("the committed file '{}' ({}, {}), staged as '_staging/{}', is lost or has another length",
                     file.path, show_count(file.rows, "row"), show_count(file.bytes, "byte"), file.staged_name);
}

}  // namespace

Result<> FilePublisher::check(const std::optional<JobState>& stored) {
  // A path that has worked before is waited for.
  const Result<> writable = stored ? Result<>() : store_->check_writable();
  if (!writable) return fail(writable.error().cure, "sink.path: {}", writable.error().message);
  const Result<bool> has_spark_log = store_->exists("_spark_metadata");
  if (!has_spark_log && !stored) return std::unexpected(has_spark_log.error());
  if (has_spark_log != true) return {};
  return fail(Cure::fix_input,
              "sink.path: it holds _spark_metadata, so Spark would read only the files listed there, and none of ours. "
              "Choose another path. Or stop the Spark job, remove any files that it left uncommitted, and rename that "
              "directory to _spark_metadata_old");
}

Result<std::optional<std::string>> FilePublisher::find_earlier_output() {
  return store_->find_published([&](std::string_view name) { return FileStem::parse(name, job_name_).has_value(); });
}

Result<std::vector<std::string>> FilePublisher::find_lost(std::span<const Output> outputs) {
  std::vector<std::string> lost;
  const std::vector<StagedFile> files = TRY(files_of(outputs));
  for (const StagedFile& file : TRY(store_->find_lost(files))) lost.push_back(describe_loss(file));
  return lost;
}

Result<std::vector<std::string>> FilePublisher::publish(std::span<const Output> outputs) {
  const std::vector<StagedFile> files = TRY(files_of(outputs));
  std::vector<std::string> lost;
  for (const StagedFile& file : TRY(store_->publish(files))) lost.push_back(describe_loss(file));
  return lost;
}

Result<> FilePublisher::sweep(const std::string& instance, AttemptId below) {
  std::vector<std::string> leftovers;
  for (const std::string& name : TRY(store_->staged_names())) {
    const auto stem = FileStem::parse(name, job_name_);
    if (stem && stem->instance == instance && stem->attempt < below) leftovers.push_back(name);
  }
  return store_->remove_staged(leftovers);
}

}  // namespace penstock::coordinator
