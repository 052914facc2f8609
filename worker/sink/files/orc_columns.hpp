// Turns our types and Arrow's arrays into ORC's.
//
// Times are stored as Hive and Spark store them: as a time of day in the sink's zone, and before October 1582 by the
// Julian calendar.
#pragma once

#include <orc/Type.hh>
#include <orc/Vector.hh>

#include "worker/sink/files/encoding.hpp"

namespace penstock::worker {

std::unique_ptr<orc::Type> to_orc(const Type& type);

class OrcColumns {
 public:
  explicit OrcColumns(std::optional<Zone> zone) : zone_(zone) {}

  /// Reports the rows with a time that ORC would change.
  void check(const arrow::Array& array, const Encoding::OnUnfit& on_unfit);
  /// Its strings point into the array.
  void fill(const arrow::Array& array, orc::ColumnVectorBatch& vector);

 private:
  LocalTime local_time(const arrow::Array& array, bool is_instant, std::int64_t row);
  void fill_times(const arrow::Array& array, orc::ColumnVectorBatch& vector);

  std::optional<Zone> zone_;
};

}  // namespace penstock::worker
