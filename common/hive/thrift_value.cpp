#include "common/hive/thrift_value.hpp"

#include <algorithm>

namespace penstock::hive {

using namespace apache::thrift::protocol;

ThriftValue ThriftValue::of_text(std::string text) {
  ThriftValue value(T_STRING);
  value.text_ = std::move(text);
  return value;
}

ThriftValue ThriftValue::of_flag(bool flag) {
  ThriftValue value(T_BOOL);
  value.number_ = flag ? 1 : 0;
  return value;
}

ThriftValue ThriftValue::of_number(std::int32_t number) {
  ThriftValue value(T_I32);
  value.number_ = number;
  return value;
}

ThriftValue ThriftValue::of_fields(Fields fields) {
  ThriftValue value(T_STRUCT);
  value.fields_ = std::move(fields);
  return value;
}

ThriftValue ThriftValue::of_texts(const std::vector<std::string>& texts) {
  ThriftValue value(T_LIST, T_STRING);
  for (const std::string& text : texts) value.items_.push_back(of_text(text));
  return value;
}

ThriftValue ThriftValue::of_numbers(const std::vector<std::int32_t>& numbers) {
  ThriftValue value(T_LIST, T_I32);
  for (const std::int32_t number : numbers) value.items_.push_back(of_number(number));
  return value;
}

ThriftValue ThriftValue::of_structs(std::vector<ThriftValue> structs) {
  ThriftValue value(T_LIST, T_STRUCT);
  value.items_ = std::move(structs);
  return value;
}

ThriftValue ThriftValue::of_map(const Texts& texts) {
  ThriftValue value(T_MAP, T_STRING);
  value.key_type_ = T_STRING;
  for (const auto& [key, text] : texts) value.items_.insert(value.items_.end(), {of_text(key), of_text(text)});
  return value;
}

const ThriftValue& ThriftValue::operator[](std::int16_t id) const {
  static const ThriftValue absent;
  const auto found = std::ranges::find(fields_, id, &Fields::value_type::first);
  return found == fields_.end() ? absent : found->second;
}

void ThriftValue::set(std::int16_t id, ThriftValue value) {
  std::erase_if(fields_, [id](const auto& field) { return field.first == id; });
  fields_.emplace_back(id, std::move(value));
}

ThriftValue::Texts ThriftValue::map() const {
  Texts texts;
  for (std::size_t i = 0; i + 1 < items_.size(); i += 2) texts[items_[i].text_] = items_[i + 1].text_;
  return texts;
}

ThriftValue ThriftValue::read_struct(Protocol& protocol) { return read(protocol, T_STRUCT); }

// For the binary protocol, in which nothing marks where a struct or a container ends, and a set is like a list.
ThriftValue ThriftValue::read(Protocol& protocol, Type type) {
  const TInputRecursionTracker depth(protocol);
  ThriftValue value(type);
  const auto read_number = [&]<class Number>(std::uint32_t (Protocol::*call)(Number&)) {
    Number number{};
    (protocol.*call)(number);
    value.number_ = +number;
  };
  std::uint32_t count = 0;
  std::int16_t id = 0;
  switch (type) {
    case T_BOOL:
    case T_BYTE:
      read_number(&Protocol::readByte);
      break;
    case T_I16:
      read_number(&Protocol::readI16);
      break;
    case T_I32:
      read_number(&Protocol::readI32);
      break;
    case T_I64:
    case T_DOUBLE:
      read_number(&Protocol::readI64);
      break;
    case T_STRING:
      protocol.readBinary(value.text_);
      break;
    case T_STRUCT:
      while (protocol.readFieldBegin(value.text_, type, id), type != T_STOP)
        value.fields_.emplace_back(id, read(protocol, type));
      break;
    case T_MAP:
      protocol.readMapBegin(value.key_type_, value.item_type_, count);
      for (std::uint32_t i = 0; i < 2 * count; ++i)
        value.items_.push_back(read(protocol, i % 2 == 0 ? value.key_type_ : value.item_type_));
      break;
    case T_LIST:
    case T_SET:
      protocol.readListBegin(value.item_type_, count);
      for (std::uint32_t i = 0; i < count; ++i) value.items_.push_back(read(protocol, value.item_type_));
      break;
    default:
      throw TProtocolException(TProtocolException::INVALID_DATA);
  }
  return value;
}

void ThriftValue::write(Protocol& protocol) const {
  switch (type_) {
    case T_BOOL:
    case T_BYTE:
      protocol.writeByte(static_cast<std::int8_t>(number_));
      break;
    case T_I16:
      protocol.writeI16(static_cast<std::int16_t>(number_));
      break;
    case T_I32:
      protocol.writeI32(static_cast<std::int32_t>(number_));
      break;
    case T_STRING:
      protocol.writeBinary(text_);
      break;
    case T_STRUCT:
      for (const auto& [id, field] : fields_) {
        protocol.writeFieldBegin("", field.type_, id);
        field.write(protocol);
      }
      protocol.writeFieldStop();
      break;
    case T_MAP:
      protocol.writeMapBegin(key_type_, item_type_, items_.size() / 2);
      break;
    case T_LIST:
    case T_SET:
      protocol.writeListBegin(item_type_, items_.size());
      break;
    default:
      protocol.writeI64(number_);
  }
  for (const ThriftValue& item : items_) item.write(protocol);
}

}  // namespace penstock::hive
