#include "common/job/kafka_settings.hpp"

#include <librdkafka/rdkafka.h>

#include <array>
#include <regex>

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

/// librdkafka would wrap a port that is too large, and so call another one.
Result<std::string> check_brokers(std::string_view list) {
  static const std::regex shape(R"(((?:SASL_)?(?:PLAINTEXT|SSL)://)?(\[[^\]]+\]|[^\s:/;]+)(?::(\d+))?)",
                                std::regex::icase);
  for (const std::string_view part : split(list, ',')) {
    const std::string address(trim(part));
    std::smatch found;
    if (address.empty() || (address.size() < 300 && std::regex_match(address, found, shape) &&
                            (!found[3].matched || parse_number<std::uint16_t>(found.str(3)) > 0))) {
      continue;
    }
    return fail(Cure::fix_input, "expected HOST:PORT with a port up to 65535, as in kafka1:9092, not '{}'",
                excerpt(address));
  }
  return std::string(list);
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
  for (const Setting& element : brokers.elements()) addresses.push_back(TRY(element.parsed(check_brokers)));
  KafkaSettings settings{.brokers = join(addresses, ",")};
  if (trim(settings.brokers).empty()) return brokers.mistake(R"(expected addresses such as "kafka1:9092,kafka2:9092")");
  const Configuration trial(rd_kafka_conf_new());
  for (const Setting& property : TRY(properties.entries())) {
    settings.properties[property.key()] = TRY(read_property(property, trial.get()));
  }
  return settings;
}

}  // namespace penstock
