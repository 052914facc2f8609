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
  if (!writable) return fail(Cure::fix_input, "sink.path: {}", writable.error().message);
  return {};
}

Result<std::optional<std::string>> FilePublisher::find_earlier_output() {
  return store_->find_published([&](std::string_view name) { return FileStem::parse(name, job_name_).has_value(); });
}

Result<std::vector<std::string>> FilePublisher::find_lost(std::span<const Output> outputs) {
  std::vector<std::string> lost;
  for (const StagedFile& file : TRY(files_of(outputs))) {
    if (!TRY(store_->is_staged(file)) && !TRY(store_->is_published(file))) lost.push_back(describe_loss(file));
  }
  return lost;
}

Result<std::vector<std::string>> FilePublisher::publish(std::span<const Output> outputs) {
  const std::vector<StagedFile> files = TRY(files_of(outputs));
  std::vector<std::string> lost;
  for (const StagedFile& file : TRY(store_->publish(files))) lost.push_back(describe_loss(file));
  return lost;
}

Result<> FilePublisher::sweep(const std::string& instance, AttemptId below) {
  for (const std::string& name : TRY(store_->staged_names())) {
    const auto stem = FileStem::parse(name, job_name_);
    if (stem && stem->instance == instance && stem->attempt < below) TRY(store_->remove_staged(name));
  }
  return {};
}

}  // namespace penstock::coordinator
