// The coordinator's half of the HBase sink. Cells are visible once written, so it only sees to the table.
#pragma once

#include "common/hbase/connection.hpp"
#include "coordinator/sink/publisher.hpp"

namespace penstock::coordinator {

class HBasePublisher final : public Publisher {
 public:
  explicit HBasePublisher(HBaseSinkSettings settings, hbase::Connect connect = hbase::connect)
      : settings_(std::move(settings)), connect_(std::move(connect)) {}

  bool needs_versions() const override { return true; }
  Result<> check(const std::optional<JobState>& stored) override;
  Result<> prepare(const JobState& state) override;

  Result<std::optional<std::string>> find_earlier_output() override { return std::nullopt; }
  Result<std::vector<std::string>> find_lost(std::span<const Output> /*outputs*/) override { return {}; }
  Result<std::vector<std::string>> publish(std::span<const Output> /*outputs*/) override { return {}; }
  Result<> sweep(const std::string& /*instance*/, AttemptId /*below*/) override { return {}; }

 private:
  Result<> make_table_fit(const JobState& state) const;

  HBaseSinkSettings settings_;
  hbase::Connect connect_;
};

}  // namespace penstock::coordinator
