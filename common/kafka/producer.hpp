// An idempotent producer that writes to the first partition of a topic. One thread's own.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "common/base/units.hpp"
#include "common/kafka/client.hpp"
#include "common/kafka/records.hpp"

namespace penstock::kafka {

/// Fits a Kafka record under a broker's default limit.
constexpr std::size_t piece_bytes = 900_KB;

class Producer : public Pinned {
 public:
  /// With a `transactional_id`, this fences every earlier producer of that id and ends its open transaction.
  static Result<std::unique_ptr<Producer>> open(const KafkaSettings& settings,
                                                const std::string& transactional_id = "");

  /// Blocks while the queue is full.
  Result<> send(const Partition& partition, NullableBytes key, NullableBytes value,
                std::span<const Header> headers = {});
  /// Returns once every record that was sent is on all in-sync replicas.
  Result<> flush();
  /// After an error the outcome is unknown, and the producer is of no further use.
  Result<> transact(const std::function<Result<>()>& send_records);

  /// Of the last record that was delivered to the topic.
  Offset last_offset(const std::string& topic) { return last_offsets_[client_->topic(topic)]; }

 private:
  static void on_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* client);

  Result<> delivered_;
  std::map<const rd_kafka_topic_t*, Offset> last_offsets_;
  std::unique_ptr<Client> client_;
};

}  // namespace penstock::kafka
