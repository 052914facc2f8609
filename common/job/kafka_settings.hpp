// Reads `brokers` and `kafka = { … }`.
#pragma once

#include "common/job/job.hpp"
#include "common/job/settings.hpp"

namespace penstock {

/// Refuses properties that librdkafka does not know, and those that would break a promise.
Result<KafkaSettings> read_kafka_settings(const Setting& brokers, const Setting& properties);

}  // namespace penstock
