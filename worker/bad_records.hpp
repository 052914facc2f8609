// Tells a wrong job file from a few bad records, by how many of a slot's records are bad.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "common/base/error.hpp"
#include "common/model/epoch.hpp"

namespace penstock::worker {

class BadRecords {
 public:
  explicit BadRecords(double max_bad) : max_bad_(max_bad) {}

  /// `totals` is what the job has committed.
  void begin(const Counts& totals);
  void add_good() { ++seen_; }
  /// Fails once the job must stop.
  Result<> add_bad(std::string_view reason);
  /// The records will be read again.
  void forget() { *this = BadRecords(max_bad_); }

 private:
  double max_bad_;
  std::int64_t seen_ = 0;
  std::int64_t bad_ = 0;
  /// The places of the bad ones among the recent records.
  std::deque<std::int64_t> recent_;
  bool is_new_job_ = false;
  /// Those of a new job that this slot did not see.
  std::int64_t earlier_bad_ = 0;
};

}  // namespace penstock::worker
