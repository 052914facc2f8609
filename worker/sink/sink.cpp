#include "worker/sink/sink.hpp"

#include "worker/sink/file_sink.hpp"

namespace penstock::worker {

std::unique_ptr<Sink> make_sink(const Job& job, const std::string& instance, std::size_t memory_bytes) {
  return std::make_unique<FileSink>(job, instance, open_store(job.sink.path), FileLimits::within(memory_bytes));
}

}  // namespace penstock::worker
