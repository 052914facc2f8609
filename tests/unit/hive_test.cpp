#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <random>

#include "common/hive/spark_schema.hpp"
#include "common/hive/thrift_value.hpp"
#include "tests/unit/support.hpp"

namespace penstock::hive {
namespace {

using namespace apache::thrift::protocol;
using apache::thrift::transport::TMemoryBuffer;

void write_random(TProtocol& out, TType type, int depth, std::mt19937_64& random) {
  constexpr std::array types{T_BOOL, T_BYTE, T_I16, T_I32, T_I64, T_DOUBLE, T_STRING, T_STRUCT, T_MAP, T_LIST, T_SET};
  const auto any_type = [&] { return types.at(random() % (depth > 0 ? types.size() : 7)); };
  const auto number = static_cast<std::int64_t>(random());
  const auto count = static_cast<std::int16_t>(random() % 4);
  const std::array inner{any_type(), any_type()};
  if (type == T_BOOL) out.writeBool(number < 0);
  if (type == T_BYTE) out.writeByte(static_cast<std::int8_t>(number));
  if (type == T_I16) out.writeI16(static_cast<std::int16_t>(number));
  if (type == T_I32) out.writeI32(static_cast<std::int32_t>(number));
  if (type == T_I64) out.writeI64(number);
  if (type == T_DOUBLE) out.writeDouble(static_cast<double>(number) / 3);
  if (type == T_STRING) out.writeBinary(std::string(count, static_cast<char>(number)));
  if (type == T_LIST) out.writeListBegin(inner[0], count);
  if (type == T_SET) out.writeSetBegin(inner[0], count);
  if (type == T_MAP) out.writeMapBegin(inner[0], inner[1], count);
  for (std::int16_t i = 0; type >= T_STRUCT && i < count; ++i) {
    if (type == T_STRUCT) out.writeFieldBegin("", inner.at(i % 2), i);
    write_random(out, inner.at(type == T_STRUCT ? i % 2 : 0), depth - 1, random);
    if (type == T_MAP) write_random(out, inner[1], depth - 1, random);
  }
  if (type == T_STRUCT) out.writeFieldStop();
}

TEST(ThriftValue, SendsBackWhateverItWasSent) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto buffer = std::make_shared<TMemoryBuffer>();
    TBinaryProtocol protocol(buffer);
    write_random(protocol, T_STRUCT, 4, random);
    const std::string sent = buffer->getBufferAsString();
    ThriftValue::read_struct(protocol).write(protocol);
    ASSERT_EQ(buffer->getBufferAsString(), sent);
  }
}

TEST(SparkSchema, IsCutBetweenLettersAndKeepsTheKeysLast) {
  std::string comment;
  for (int i = 0; i < 3000; ++i) comment += "北";
  const std::string first = std::format(R"({{"name":"a","metadata":{{"comment":"{}"}}}})", comment);
  Properties properties{{"spark.sql.sources.schema", std::format(R"({{"fields":[{},{{"name":"key"}}]}})", first)}};
  for (const char* name : {"b", "c"})
    ASSERT_TRUE(add_to_spark_schema(properties, std::vector{Column{name, "int", {Kind::int32}}}, 1));
  EXPECT_EQ(properties.extract("spark.sql.sources.schema.numParts").mapped(), "3");
  std::string schema;
  for (const auto& [name, part] : properties) {
    EXPECT_TRUE(is_utf8(part) && part.size() <= 4000);
    schema += part;
  }
  EXPECT_HOLDS(schema, first + R"(,{"name":"b","type":"integer")");
  EXPECT_TRUE(schema.ends_with(R"({"name":"c","type":"integer","nullable":true,"metadata":{}},{"name":"key"}]})"));
}

}  // namespace
}  // namespace penstock::hive
