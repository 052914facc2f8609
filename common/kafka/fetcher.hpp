// A consumer whose prefetching stays within a budget. It joins no group and commits nothing. One thread's own.
#pragma once

#include <array>
#include <memory>

#include "common/base/units.hpp"
#include "common/kafka/client.hpp"
#include "common/kafka/records.hpp"

namespace penstock::kafka {

struct FetchLimits {
  /// For decompressed messages: so much may be queued, and about as much may arrive on top.
  std::size_t queue_bytes = 4_MB;
  /// For one response, which is still compressed. Small at first, since nothing says how far it will expand.
  std::size_t response_bytes = 64_KB;
  /// librdkafka counts only values against the queue's bytes. This bounds the keys, headers and overhead.
  std::size_t queued_messages = 1000;
};

class Fetcher : public Pinned {
 public:
  static Result<std::unique_ptr<Fetcher>> open(const KafkaSettings& settings, const std::string& group,
                                               FetchLimits limits);
  ~Fetcher() override;

  /// Also has Kafka check that no log was truncated below its position.
  Result<> start(const Positions& positions);
  Result<> stop(const PartitionList& partitions);

  /// A record or an event, valid until the next call. Null if none came within `wait`.
  const rd_kafka_message_t* next(Duration wait) {
    if (taken_ == polled_) [[unlikely]]
      poll(wait);
    return taken_ < polled_ ? messages_[taken_++] : nullptr;
  }

  Record record_of(const rd_kafka_message_t& message);

  /// Below these offsets `next` has returned everything. Call it only after `next` returned null.
  Positions positions(const PartitionList& partitions) const;

  /// Limits that suit the records seen lately, if they differ enough to be worth a new consumer.
  std::optional<FetchLimits> better_limits();

  Client& client() { return *client_; }

 private:
  void poll(Duration wait);
  void release_messages();

  FetchLimits limits_;
  std::unique_ptr<Client> client_;
  OwnedQueue queue_;
  std::array<rd_kafka_message_t*, 256> messages_{};
  std::size_t polled_ = 0;
  std::size_t taken_ = 0;
  Bytes packed_headers_;
  /// Since `better_limits` last looked.
  std::size_t seen_messages_ = 0;
  std::size_t seen_value_bytes_ = 0;
  std::size_t seen_other_bytes_ = 0;
};

}  // namespace penstock::kafka
