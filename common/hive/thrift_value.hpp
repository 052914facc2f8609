// Any Thrift value, as a tree.
//
// The metastore replaces a table with what it is sent. Generated code would drop the fields that it does not know.
#pragma once

#include <thrift/protocol/TProtocol.h>

#include <map>
#include <string>
#include <vector>

namespace penstock::hive {

class ThriftValue {
 public:
  using Protocol = apache::thrift::protocol::TProtocol;
  using Fields = std::vector<std::pair<std::int16_t, ThriftValue>>;
  using Texts = std::map<std::string, std::string>;

  static ThriftValue of_text(std::string text);
  static ThriftValue of_flag(bool flag);
  static ThriftValue of_number(std::int32_t number);
  static ThriftValue of_fields(Fields fields);
  static ThriftValue of_texts(const std::vector<std::string>& texts);
  static ThriftValue of_numbers(const std::vector<std::int32_t>& numbers);
  static ThriftValue of_structs(std::vector<ThriftValue> structs);
  static ThriftValue of_map(const Texts& texts);

  /// Each throws what the protocol does.
  static ThriftValue read_struct(Protocol& protocol);
  void write(Protocol& protocol) const;

  bool exists() const { return type_ != Type::T_STOP; }
  /// A field that is absent has no text, items or fields.
  const ThriftValue& operator[](std::int16_t id) const;
  void set(std::int16_t id, ThriftValue value);

  const std::string& text() const { return text_; }
  const std::vector<ThriftValue>& items() const { return items_; }
  const Fields& fields() const { return fields_; }
  Texts map() const;

 private:
  using Type = apache::thrift::protocol::TType;

  ThriftValue() = default;
  explicit ThriftValue(Type type, Type item_type = Type::T_STOP) : type_(type), item_type_(item_type) {}
  static ThriftValue read(Protocol& protocol, Type type);

  Type type_ = Type::T_STOP;
  Type key_type_ = Type::T_STOP;
  Type item_type_ = Type::T_STOP;
  /// Also a double's bits.
  std::int64_t number_ = 0;
  std::string text_;
  /// Of a map: a key, its value, and so on.
  std::vector<ThriftValue> items_;
  Fields fields_;
};

}  // namespace penstock::hive
