#include "common/job/kafka_settings.hpp"

#include <librdkafka/rdkafka.h>

#include <array>

#include "common/base/text.hpp"
#include "common/base/utility.hpp"

namespace penstock {
namespace {

using Configuration = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

struct Reserved {
  std::string_view names;
  std::string_view reason;
};

constexpr auto reserved_properties = std::to_array<Reserved>({
    {"bootstrap.servers metadata.broker.list", "set brokers instead"},
    {"group.id group.instance.id transactional.id", "these names follow from the job's name and state.prefix"},
    {"auto.offset.reset", "it would skip records silently; set start instead"},
    {"enable.auto.commit auto.commit.enable enable.auto.offset.store isolation.level enable.partition.eof check.crcs "
     "acks request.required.acks enable.idempotence allow.auto.create.topics group.protocol "
     "partition.assignment.strategy delivery.report.only.error test.mock.num.brokers",
     "writing each record exactly once depends on it"},
    {"queued.min.messages queued.max.messages.kbytes fetch.max.bytes max.partition.fetch.bytes fetch.message.max.bytes "
     "message.max.bytes queue.buffering.max.kbytes queue.buffering.max.messages",
     "it follows from --memory"},
});

std::vector<std::string> known_properties() {
  char* table = nullptr;
  std::size_t size = 0;
  FILE* stream = open_memstream(&table, &size);
  rd_kafka_conf_properties_show(stream);
  std::fclose(stream);
  const Owned<char, std::free> owner(table);
  std::vector<std::string> names;
  for (const std::string_view row : split(table, '\n')) names.emplace_back(trim(row.substr(0, row.find('|'))));
  return names;
}

Result<std::string> read_property(const Setting& property, rd_kafka_conf_t* trial) {
  std::string_view name = property.key();
  // librdkafka takes this prefix for the properties of a topic.
  if (name.starts_with("topic.")) name.remove_prefix(6);
  for (const auto& [names, reason] : reserved_properties) {
    if (std::ranges::contains(split(names, ' '), name)) {
      return property.mistake(std::format("Penstock sets this property itself: {}", reason));
    }
  }
  std::string value = TRY(name == "sasl.username" || name == "client.id" ? property.text() : property.secret_text());
  const bool is_path = name.ends_with(".location") || name == "sasl.kerberos.keytab";
  if (is_path && value != "probe") value = property.folder() / value;
  std::array<char, 512> reason{};
  switch (rd_kafka_conf_set(trial, property.key().c_str(), value.c_str(), reason.data(), reason.size())) {
    case RD_KAFKA_CONF_OK:
      return value;
    case RD_KAFKA_CONF_UNKNOWN:
      return property.mistake("librdkafka has no such property" + suggestion(name, known_properties()));
    default:
      return property.mistake(reason.data());
  }
}

}  // namespace

Result<KafkaSettings> read_kafka_settings(const Setting& brokers, const Setting& properties) {
  std::vector<std::string> addresses;
  for (const Setting& element : brokers.elements()) addresses.push_back(TRY(element.text()));
  KafkaSettings settings{.brokers = join(addresses, ",")};
  if (trim(settings.brokers).empty()) return brokers.mistake(R"(expected addresses such as "kafka1:9092,kafka2:9092")");
  const Configuration trial(rd_kafka_conf_new());
  for (const Setting& property : TRY(properties.entries())) {
    settings.properties[property.key()] = TRY(read_property(property, trial.get()));
  }
  return settings;
}

}  // namespace penstock
