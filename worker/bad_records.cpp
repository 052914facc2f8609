#include "worker/bad_records.hpp"

#include <algorithm>

namespace penstock::worker {
namespace {

constexpr std::int64_t window = 1000;
constexpr std::int64_t first_records = 20;

}  // namespace

void BadRecords::begin(const Counts& totals) {
  is_new_job_ = totals.rows + totals.filtered == 0;
  earlier_bad_ = std::max<std::int64_t>(0, totals.dead_letters - bad_);
}

Result<> BadRecords::add_bad(std::string_view reason) {
  ++bad_;
  recent_.push_back(++seen_);
  while (recent_.front() <= seen_ - window) recent_.pop_front();
  const bool is_bad_start = is_new_job_ && bad_ == seen_ && earlier_bad_ + bad_ >= first_records;
  if (max_bad_ >= 1 || (!is_bad_start && static_cast<double>(recent_.size()) <= max_bad_ * window)) return {};
  return fail(
      Cure::person,
      "{}, so the job file is likely wrong, and they are not committed. The last one: {}. Correct the job file, "
      "or set max_bad = \"100%\" in [source] to make them all dead letters",
      is_bad_start ? std::format("the job's first {} records are all bad", earlier_bad_ + bad_)
                   : std::format("{} of the last {} records are bad", recent_.size(), std::min(seen_, window)),
      reason);
}

}  // namespace penstock::worker
