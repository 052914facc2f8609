// The worker's half of the HBase sink.
//
// Cell timestamps order the writes, so that they may arrive in any order and any number of times. Each flush takes the
// next two of the attempt's window: one for its deletes, and one for its puts.
#pragma once

#include "worker/sink/hbase/environment.hpp"
#include "worker/sink/sink.hpp"

namespace penstock::worker {

/// `settings` must outlive it. Half of `memory_bytes` gathers rows while the other half is sent.
std::unique_ptr<Sink> make_hbase_sink(const HBaseSinkSettings& settings, std::size_t memory_bytes,
                                      Environment environment = {});

}  // namespace penstock::worker
