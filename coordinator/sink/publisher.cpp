#include "coordinator/sink/publisher.hpp"

#include "coordinator/sink/file_publisher.hpp"
#include "coordinator/sink/hbase_publisher.hpp"

namespace penstock::coordinator {

Result<std::unique_ptr<Publisher>> make_publisher(const Job& job) {
  if (const auto* table = std::get_if<HBaseSinkSettings>(&job.sink)) return std::make_unique<HBasePublisher>(*table);
  std::unique_ptr<Store> store = TRY(open_store(std::get<FileSinkSettings>(job.sink).location));
  return std::make_unique<FilePublisher>(job, std::move(store));
}

Result<> refuse_loss(const std::vector<std::string>& lost) {
  if (lost.empty()) return {};
  return fail(Cure::person,
              "{}{}. Put it back and start again, or, to go on without its rows, run: penstock offsets JOB accept-gap",
              lost[0], lost.size() > 1 ? std::format(", and so are {} more", lost.size() - 1) : "");
}

}  // namespace penstock::coordinator
