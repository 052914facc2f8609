// Publishes staged files.
#pragma once

#include "common/store/store.hpp"
#include "coordinator/sink/publisher.hpp"

namespace penstock::coordinator {

class FilePublisher final : public Publisher {
 public:
  FilePublisher(std::string job_name, std::unique_ptr<Store> store)
      : job_name_(std::move(job_name)), store_(std::move(store)) {}

  Result<> check(const std::optional<JobState>& stored) override;
  Result<std::optional<std::string>> find_earlier_output() override;
  Result<std::vector<std::string>> find_lost(std::span<const Output> outputs) override;
  Result<std::vector<std::string>> publish(std::span<const Output> outputs) override;
  Result<> sweep(const std::string& instance, AttemptId below) override;

 private:
  std::string job_name_;
  std::unique_ptr<Store> store_;
};

}  // namespace penstock::coordinator
