#include "common/kafka/fetcher.hpp"

#include <algorithm>
#include <thread>

namespace penstock::kafka {
namespace {

/// What librdkafka allocates for each message, however small.
constexpr std::size_t message_overhead_bytes = 320;
constexpr std::size_t response_bytes_min = 16_KB;

NullableBytes bytes_of(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(data), size);
}

}  // namespace

Result<std::unique_ptr<Fetcher>> Fetcher::open(const KafkaSettings& settings, const std::string& group,
                                               FetchLimits limits) {
  auto fetcher = std::make_unique<Fetcher>();
  fetcher->limits_ = limits;
  fetcher->client_ = TRY(Client::open(
      RD_KAFKA_CONSUMER, settings,
      {{"group.id", group},
       {"enable.auto.commit", "false"},
       {"enable.auto.offset.store", "false"},
       {"auto.offset.reset", "error"},
       {"isolation.level", "read_committed"},
       {"enable.partition.eof", "true"},
       {"check.crcs", "true"},
       // A long poll holds up partitions that are assigned meanwhile, and a full queue is soon empty again.
       {"fetch.wait.max.ms", "25"},
       {"fetch.queue.backoff.ms", "1"},
       {"fetch.error.backoff.ms", "100"},
       {"queued.min.messages", std::to_string(limits.queued_messages)},
       {"queued.max.messages.kbytes", std::to_string(limits.queue_bytes / 2 / 1_KB)},
       {"fetch.max.bytes", std::to_string(limits.response_bytes)},
       {"max.partition.fetch.bytes", std::to_string(limits.response_bytes)},
       // Only a floor for fetch.max.bytes: a broker always sends a partition's first batch whole.
       {"message.max.bytes", std::to_string(response_bytes_min)},
       {"receive.message.max.bytes", std::to_string(512_MB)}}));
  fetcher->queue_.reset(rd_kafka_queue_get_consumer(fetcher->client_->get()));
  return fetcher;
}

Fetcher::~Fetcher() { release_messages(); }

Result<> Fetcher::start(const Positions& positions) {
  if (positions.empty()) return {};
  PartitionList list;
  for (const auto& [partition, position] : positions) {
    client_->topic(partition.topic);
    list.add(partition, position);
  }
  // The check for truncation needs each partition's leader.
  TRY(client_->refresh_metadata());
  TRY(client_->check("assign partitions", rd_kafka_incremental_assign(client_->get(), list.get())));
  // Only a seek starts that check, and it clears the position of any earlier assignment. It is refused until the
  // assignment has taken effect, on another thread.
  for (const SteadyTime deadline = steady_now() + request_timeout;; std::this_thread::sleep_for(1ms)) {
    TRY(client_->check("seek", rd_kafka_seek_partitions(client_->get(), list.get(), milliseconds(request_timeout))));
    const auto sought = elements(list.get());
    const auto refused = std::ranges::find_if(sought, [](const auto& element) { return element.err != 0; });
    if (refused == sought.end()) return {};
    if (steady_now() > deadline) return client_->failure("seek in " + to_string(partition_of(*refused)), refused->err);
  }
}

Result<> Fetcher::stop(const PartitionList& partitions) {
  if (partitions.empty()) return {};
  TRY(client_->check("unassign partitions", rd_kafka_incremental_unassign(client_->get(), partitions.get())));
  // What was polled before must not be taken for the partition's next assignment.
  const auto is_stopped = [&](rd_kafka_message_t* message) {
    const bool found = message->rkt != nullptr &&
                       rd_kafka_topic_partition_list_find(partitions.get(), rd_kafka_topic_name(message->rkt),
                                                          message->partition) != nullptr;
    if (found) rd_kafka_message_destroy(message);
    return found;
  };
  polled_ -= std::ranges::remove_if(std::span(messages_).subspan(taken_, polled_ - taken_), is_stopped).size();
  return {};
}

void Fetcher::poll(Duration wait) {
  release_messages();
  // A call waits until its array is full, so one that may wait asks for a single message.
  const std::size_t most = wait > 0ms ? 1 : messages_.size();
  polled_ =
      std::max<ssize_t>(0, rd_kafka_consume_batch_queue(queue_.get(), milliseconds(wait), messages_.data(), most));
}

void Fetcher::release_messages() {
  std::ranges::for_each(std::span(messages_).first(polled_), rd_kafka_message_destroy);
  polled_ = taken_ = 0;
}

Record Fetcher::record_of(const rd_kafka_message_t& message) {
  packed_headers_.clear();
  if (rd_kafka_headers_t* headers = nullptr; rd_kafka_message_headers(&message, &headers) == 0) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    for (std::size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == 0; ++i) {
      pack_header(packed_headers_, {.name = name, .value = bytes_of(value, size)});
    }
  }
  ++seen_messages_;
  seen_value_bytes_ += message.len;
  seen_other_bytes_ += message.key_len + packed_headers_.size() + message_overhead_bytes;
  return {.offset = message.offset,
          .timestamp_ms = rd_kafka_message_timestamp(&message, nullptr),
          .key = bytes_of(message.key, message.key_len),
          .value = bytes_of(message.payload, message.len),
          .packed_headers = packed_headers_.view()};
}

Positions Fetcher::positions(const PartitionList& partitions) const {
  Positions positions;
  rd_kafka_position(client_->get(), partitions.get());
  for (const auto& element : elements(partitions.get())) {
    positions[partition_of(element)] = {element.offset, rd_kafka_topic_partition_get_leader_epoch(&element)};
  }
  return positions;
}

std::optional<FetchLimits> Fetcher::better_limits() {
  // What is still queued has been counted as traffic and not yet seen, so only a long look is exact. The first is short
  // all the same, since the first limits are slow.
  const std::size_t queues = (seen_value_bytes_ + seen_other_bytes_) / limits_.queue_bytes;
  if (queues < (limits_.response_bytes == FetchLimits().response_bytes ? 2 : 8)) return std::nullopt;
  const FetchTraffic traffic = client_->take_traffic();
  // Each broker may have one response on its way, and together they should expand to one queue.
  const std::size_t response_bytes = traffic.bytes / queues / std::max<std::size_t>(1, traffic.brokers.count());
  const FetchLimits fitting{.queue_bytes = limits_.queue_bytes,
                            .response_bytes = std::clamp(response_bytes, response_bytes_min, limits_.queue_bytes / 4),
                            .queued_messages = 1 + (limits_.queue_bytes / 2 * seen_messages_ / seen_other_bytes_)};
  seen_messages_ = seen_value_bytes_ = seen_other_bytes_ = 0;
  const auto is_near = [&](auto limit) {
    return fitting.*limit > limits_.*limit / 2 && fitting.*limit < limits_.*limit * 3;
  };
  if (is_near(&FetchLimits::response_bytes) && is_near(&FetchLimits::queued_messages)) return std::nullopt;
  return fitting;
}

}  // namespace penstock::kafka
