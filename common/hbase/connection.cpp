#include "common/hbase/connection.hpp"

#include "common/base/text.hpp"

namespace penstock::hbase {

std::unique_ptr<Connection> connect(const HBaseSinkSettings& settings, Patience patience) {
  return (settings.thrift ? connect_by_thrift : connect_natively)(settings, std::move(patience));
}

std::unexpected<Error> fail_with(std::string_view class_name, std::string_view detail) {
  constexpr std::size_t length_max = 400;
  if (!class_name.empty() && detail.starts_with(class_name))
    detail = trim(detail.substr(std::min(detail.size(), class_name.size() + 1)));
  std::string text = class_name.empty() ? "" : std::format("{}: ", class_name.substr(class_name.rfind('.') + 1));
  // A long row key would push out what follows it.
  const std::string_view line = detail.substr(0, detail.find("\n\tat "));
  text += line.size() <= length_max ? printable(line)
                                    : printable(line.substr(0, length_max / 2)) + "..." +
                                          printable(line.substr(line.size() - (length_max / 2)));
  if (class_name.ends_with("AccessDeniedException") || line.contains("security.AccessDeniedException")) {
    return fail(Cure::person,
                "HBase denies access; grant the rights RWC on the table, or name another user in HADOOP_USER_NAME: {}",
                text);
  }
  return fail(Cure::retry, "{}", text);
}

std::unexpected<Error> fail_for_kerberos(std::string_view server) {
  return fail(Cure::fix_input,
              "{} demands Kerberos, which Penstock does not speak. Point sink.url at a Thrift2 gateway that logs in to "
              "the cluster itself and has no hbase.thrift.security.qop",
              server);
}

}  // namespace penstock::hbase
