#include "common/hive/metastore.hpp"

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>
#include <mutex>

#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/hdfs/web_hdfs.hpp"
#include "common/hive/spark_schema.hpp"
#include "common/hive/thrift_value.hpp"
#include "common/model/partition_path.hpp"

namespace penstock::hive {
namespace {

namespace thrift = apache::thrift;
using Value = ThriftValue;

constexpr Duration greeting_timeout = 4s;
constexpr Duration call_timeout = 15s;
/// It rewrites every partition.
constexpr Duration cascade_timeout = 30min;
constexpr std::int32_t text_bytes_max = 16_MB;
constexpr std::int32_t items_max = 100'000;

// The ids of the fields that we read, from hive_metastore.thrift.
enum TableField : std::uint8_t { table_storage = 7, table_keys = 8, table_properties = 9, table_kind = 12 };
enum StorageField : std::uint8_t {
  storage_columns = 1,
  storage_location = 2,
  storage_input = 3,
  storage_output = 4,
  storage_serde = 7,
  storage_bucket_columns = 8,
};
enum SerdeField : std::uint8_t { serde_class = 2, serde_properties = 3 };

Value text(std::string_view value) { return Value::of_text(std::string(value)); }

Value column_list(std::span<const Column> columns, std::vector<Value> earlier = {}) {
  for (const Column& column : columns)
    earlier.push_back(Value::of_fields({{1, text(column.name)}, {2, text(column.type)}}));
  return Value::of_structs(std::move(earlier));
}

std::vector<Column> columns_in(const Value& list) {
  std::vector<Column> columns;
  for (const Value& column : list.items()) columns.push_back({.name = column[1].text(), .type = column[2].text()});
  return columns;
}

Value storage_of(const Table& table) {
  const Value serde =
      Value::of_fields({{serde_class, text(table.serde)}, {serde_properties, Value::of_map(table.serde_properties)}});
  return Value::of_fields({{storage_columns, column_list(table.columns)},
                           {storage_location, text(table.location)},
                           {storage_input, text(table.input_format)},
                           {storage_output, text(table.output_format)},
                           {6, Value::of_number(-1)},
                           {storage_serde, serde},
                           {storage_bucket_columns, Value::of_texts({})},
                           {9, Value::of_structs({})},
                           {10, Value::of_map({})}});
}

class ThriftMetastore final : public Metastore {
 public:
  ThriftMetastore(MetastoreSettings settings, const Address& address, Descriptor socket, std::string user)
      : settings_(std::move(settings)),
        name_("the metastore " + to_string(address)),
        user_(std::move(user)),
        socket_(std::make_shared<thrift::transport::TSocket>(socket.release())),
        protocol_(std::make_shared<thrift::transport::TBufferedTransport>(socket_), text_bytes_max, items_max, true,
                  true) {}

  /// From then on the server touches files as this user.
  Result<> greet() {
    const Result<Value> answer = call("set_ugi", {{1, text(user_)}, {2, Value::of_texts({})}}, greeting_timeout);
    if (answer) return {};
    return fail(Cure::retry, "{}; thrift:// needs the metastore's own port, usually 9083, without Kerberos or TLS",
                answer.error().message);
  }

  Result<std::optional<Table>> find_table() override {
    constexpr std::int16_t no_such_object = 2;
    // A client that does not say that it knows of insert-only tables gets an error in place of one.
    const Value capabilities = Value::of_fields({{1, Value::of_numbers({2})}});
    const Value request =
        Value::of_fields({{1, text(settings_.database)}, {2, text(settings_.table)}, {3, capabilities}});
    const Value answer = TRY(call("get_table_req", {{1, request}}));
    if (answer[no_such_object].exists()) return std::nullopt;
    TRY(check("read", answer));
    table_ = answer[0][1];
    const Value& storage = table_[table_storage];
    return Table{.database = settings_.database,
                 .name = settings_.table,
                 .kind = table_[table_kind].text(),
                 .columns = columns_in(storage[storage_columns]),
                 .partition_keys = columns_in(table_[table_keys]),
                 .location = storage[storage_location].text(),
                 .input_format = storage[storage_input].text(),
                 .output_format = storage[storage_output].text(),
                 .serde = storage[storage_serde][serde_class].text(),
                 .serde_properties = storage[storage_serde][serde_properties].map(),
                 .properties = table_[table_properties].map(),
                 .is_bucketed = !storage[storage_bucket_columns].items().empty()};
  }

  Result<> create_table(Table table) override {
    describe_to_spark(table);
    constexpr std::int16_t no_such_object = 1;
    constexpr std::int16_t already_exists = 1;
    if (TRY(call("get_database", {{1, text(table.database)}}))[no_such_object].exists()) {
      const Value database = Value::of_fields({{1, text(table.database)}, {4, Value::of_map({})}, {6, text(user_)}});
      const Value answer = TRY(call("create_database", {{1, database}}));
      if (!answer[already_exists].exists()) TRY(check("create the database of", answer));
    }
    const Value created = Value::of_fields({{1, text(table.name)},
                                            {2, text(table.database)},
                                            {3, text(user_)},
                                            {table_storage, storage_of(table)},
                                            {table_keys, column_list(table.partition_keys)},
                                            {table_properties, Value::of_map(table.properties)},
                                            {table_kind, text(table.kind)}});
    const Value answer = TRY(call("create_table", {{1, created}}));
    return answer[already_exists].exists() ? Result<>() : check("create", answer);
  }

  Result<> add_columns(std::span<const Column> columns) override {
    Value storage = table_[table_storage];
    storage.set(storage_columns, column_list(columns, storage[storage_columns].items()));
    table_.set(table_storage, std::move(storage));
    Properties properties = table_[table_properties].map();
    TRY(add_to_spark_schema(properties, columns, table_[table_keys].items().size()));
    table_.set(table_properties, Value::of_map(properties));
    // Without the cascade, partitions that exist would not show the columns.
    const Value::Fields arguments{
        {1, text(settings_.database)}, {2, text(settings_.table)}, {3, table_}, {4, Value::of_flag(true)}};
    return check("add a column to", TRY(call("alter_table_with_cascade", arguments, cascade_timeout)));
  }

  Result<std::string> add_partitions(std::span<const std::string> directories) override {
    std::vector<Value> partitions;
    for (const std::string& directory : directories) partitions.push_back(partition_of(directory));
    const Value request = Value::of_fields({{1, text(settings_.database)},
                                            {2, text(settings_.table)},
                                            {3, Value::of_structs(std::move(partitions))},
                                            {4, Value::of_flag(true)},
                                            {5, Value::of_flag(false)}});
    return check("add it to", TRY(call("add_partitions_req", {{1, request}}))).error_or(Error{}).message;
  }

 private:
  Value partition_of(std::string_view directory) const {
    std::vector<std::string> values;
    for (const PartitionValue& part : partition_values(directory)) values.push_back(part.value);
    Value storage = table_[table_storage];
    const std::string& root = storage[storage_location].text();
    directory.remove_suffix(1);
    // Or the server would note those of the first epoch, and planners would take the partition for tiny ever after.
    const Properties unknown_sizes{{"numFiles", "-1"}, {"numFilesErasureCoded", "-1"}, {"totalSize", "-1"}};
    storage.set(storage_location, text(std::format("{}{}{}", root, root.ends_with('/') ? "" : "/", directory)));
    return Value::of_fields({{1, Value::of_texts(values)},
                             {2, text(settings_.database)},
                             {3, text(settings_.table)},
                             {6, storage},
                             {7, Value::of_map(unknown_sizes)}});
  }

  /// Field 0 of the answer is the result. Any other is an exception.
  Result<Value> call(const std::string& method, const Value::Fields& arguments, Duration timeout = call_timeout) {
    try {
      socket_->setRecvTimeout(static_cast<int>(timeout.count()));
      socket_->setSendTimeout(static_cast<int>(timeout.count()));
      protocol_.writeMessageBegin(method, thrift::protocol::T_CALL, 0);
      Value::of_fields(arguments).write(protocol_);
      protocol_.getTransport()->flush();
      std::string name;
      thrift::protocol::TMessageType kind = thrift::protocol::T_REPLY;
      std::int32_t number = 0;
      protocol_.readMessageBegin(name, kind, number);
      Value answer = Value::read_struct(protocol_);
      if (kind == thrift::protocol::T_REPLY) return answer;
      return fail(Cure::retry, "{} reports: {}", name_, answer[1].text());
    } catch (const thrift::transport::TTransportException& error) {
      if (error.getType() == thrift::transport::TTransportException::TIMED_OUT)
        return fail(Cure::retry, "{} has not answered for {}", name_, show_duration(timeout));
      return fail(Cure::retry, "{} has hung up", name_);
    } catch (const thrift::TException&) {
      return fail(Cure::retry, "{} answers in another protocol", name_);
    }
  }

  Result<> check(std::string_view action, const Value& answer) const {
    if (answer.fields().empty() || answer[0].exists()) return {};
    const std::string& reason = answer.fields()[0].second[1].text();
    // The rest is a stack trace.
    return fail(Cure::retry, "{} cannot {} the table {}.{}: {}", name_, action, settings_.database, settings_.table,
                reason.substr(0, reason.find('\n')));
  }

  MetastoreSettings settings_;
  std::string name_;
  std::string user_;
  std::shared_ptr<thrift::transport::TSocket> socket_;
  thrift::protocol::TBinaryProtocol protocol_;
  /// As the server last gave it.
  Value table_ = Value::of_fields({});
};

}  // namespace

Result<std::unique_ptr<Metastore>> Metastore::connect(const MetastoreSettings& settings) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { thrift::GlobalOutput.setOutputFunction([](const char*) {}); });
  const std::string user = TRY(hdfs::user_name());
  std::vector<std::string> faults;
  for (const Address& address : settings.servers) {
    Result<Descriptor> socket = connect_to(address);
    if (!socket) {
      faults.push_back("the metastore: " + socket.error().message);
      continue;
    }
    auto metastore = std::make_unique<ThriftMetastore>(settings, address, *std::move(socket), user);
    const Result<> greeted = metastore->greet();
    if (greeted) return metastore;
    faults.push_back(greeted.error().message);
  }
  return fail(Cure::retry, "{}", join(faults, "; "));
}

}  // namespace penstock::hive
