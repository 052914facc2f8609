// JSON straight into columns, on simdjson's on-demand parser: no tree is built, and strings are unescaped in place.
//
// That parser checks only what it is asked to read, so every value that we skip is walked too.
#include <simdjson.h>

#include <algorithm>
#include <numeric>

#include "common/base/json_text.hpp"
#include "common/kafka/records.hpp"
#include "worker/decode/field_names.hpp"
#include "worker/decode/scalars.hpp"
#include "worker/decode/value_format.hpp"

namespace penstock::worker {
namespace {

namespace od = simdjson::ondemand;
using simdjson::SIMDJSON_PADDING;
static_assert(kafka::Records::padding >= SIMDJSON_PADDING);

/// No record within the size limit spells out more. Past it, `[{},{},…]` is being blown up into rows of nulls.
constexpr std::int64_t nested_cells_max = 10'000'000;

/// For names, which are short: a call to memcmp would cost more than the comparison.
bool are_equal(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  const auto same_at = [&]<class Word>(Word, std::size_t at) {
    return std::memcmp(&left[at], &right[at], sizeof(Word)) == 0;
  };
  const auto same_ends = [&](auto word) { return same_at(word, 0) && same_at(word, left.size() - sizeof word); };
  if (left.size() > 16 || left.size() < 2) return left == right;
  if (left.size() >= 8) return same_ends(std::uint64_t{});
  return left.size() >= 4 ? same_ends(std::uint32_t{}) : same_ends(std::uint16_t{});
}

/// simdjson's own texts speak to programmers.
std::string_view syntax_fault(simdjson::error_code error) {
  switch (error) {
    case simdjson::EMPTY:
      return "it is empty";
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a line break or another control character that is not escaped";
    case simdjson::UNCLOSED_STRING:
      return "a string has no closing quote";
    case simdjson::STRING_ERROR:
      return "a string holds an unknown escape, or half of a surrogate pair";
    default:
      return "it is cut short, or a bracket, comma or colon is out of place";
  }
}

/// A column, and its place in the schema.
struct Node {
  Node(Column& own, const Node* above)
      : column(own), kind(own.kind()), parent(above), depth(above ? above->depth + 1 : 1) {
    for (Column& child : column.children()) children.push_back(std::make_unique<Node>(child, this));
    if (kind == Kind::structure) names.emplace(column.field().type.children);
  }

  /// `items[2].price` for the value that is being read, or `items.price` for any.
  std::string path(bool with_places = true) const {
    if (parent == nullptr) return "";
    if (parent->kind == Kind::structure) return parent->path_of(column.field().name, with_places);
    if (!with_places) return parent->path(false);
    return std::format("{}[{}]", parent->path(), column.size() - parent->column.list_begin());
  }

  std::string path_of(std::string_view member, bool with_places = true) const {
    return (parent == nullptr ? "" : path(with_places) + '.').append(member);
  }

  Column& column;
  Kind kind;
  const Node* parent;
  int depth;
  std::vector<std::unique_ptr<Node>> children;
  std::optional<FieldNames> names;
  /// Of a struct's field, while reading carefully: whether this object has its exact name.
  bool has_exact_name = false;
};

class JsonFormat final : public ValueFormat {
 public:
  JsonFormat(const SourceSettings& settings, Column& row, Column* rest)
      : scalars_(settings.timestamp_unit, settings.zone),
        unknown_fields_(settings.unknown_fields),
        root_(row, nullptr),
        rest_(rest) {}

  bool decode(std::string_view value) override {
    if (value.starts_with("\xef\xbb\xbf")) value.remove_prefix(3);
    const std::int32_t row = root_.column.size();
    took_inexact_name_ = is_careful_ = false;
    if (read_record(value)) [[likely]]
      return true;
    // A name in another case counts only where the exact one is absent. Looking ahead for that is slow, so it waits
    // until such a name has clashed or not fitted.
    if (value.starts_with('\0'))
      return refuse("not valid JSON: it starts with a zero byte, as a schema registry's framing does");
    if (!took_inexact_name_) return false;
    is_careful_ = true;
    root_.column.truncate(row);
    return read_record(value);
  }

  NameCounts take_unknown_fields() override {
    NameCounts counts;
    add_unknown_fields(root_, counts);
    return counts;
  }

 private:
  bool read_record(std::string_view value) {
    end_ = value.end();
    nested_cells_ = 0;
    rest_text_.clear();
    unknown_names_.clear();
    od::object object;
    if (!ok(parser_.iterate(value.data(), value.size(), value.size() + SIMDJSON_PADDING).get(document_))) return false;
    if (const auto error = document_.get_object().get(object)) [[unlikely]] {
      return error == simdjson::INCORRECT_TYPE ? refuse("the value is no JSON object") : ok(error);
    }
    if (!read_members(root_, object)) return false;
    if (!document_.at_end()) return refuse("not valid JSON: more follows the object");
    for (FieldName* name : unknown_names_) ++name->count;
    if (rest_ != nullptr) {
      if (!rest_text_.empty()) rest_text_.push_back('}');
      rest_text_.empty() ? rest_->append_null() : rest_->append_string(rest_text_.view());
    }
    return true;
  }

  // The common cases are inlined into the loops over objects and arrays. A call would copy the parser's handles through
  // memory, and stall on that for longer than it takes to read the value.
  [[gnu::always_inline]] bool read(Node& node, od::value value) {
    const std::string_view token = value.raw_json_token();
    if (token.empty()) [[unlikely]]
      return ok(simdjson::TAPE_ERROR);
    switch (token[0]) {
      case '"':
        return read_string(node, value, token);
      case 'n':
        return check_literal(value) && append_null(node);
      case '{':
        if (node.kind == Kind::map) return read_map(node, value);
        return node.kind == Kind::structure ? read_struct(node, value) : read_as_text(node, value);
      case '[':
        return node.kind == Kind::array ? read_array(node, value) : read_as_text(node, value);
      default:
        return read_atom(node, value, token);
    }
  }

  [[gnu::always_inline]] bool read_string(Node& node, od::value value, std::string_view token) {
    od::raw_json_string raw;
    return ok(value.get_raw_json_string().get(raw)) && append_string(node, raw, token);
  }

  [[gnu::always_inline]] bool append_string(Node& node, od::raw_json_string raw, std::string_view token) {
    const bool is_in_place = node.kind == Kind::string;
    const std::size_t size_max = token.size() + SIMDJSON_PADDING;
    std::string_view text;
    if (!unescape(raw, is_in_place ? node.column.begin_string(size_max) : scratch_.room_for(size_max), text))
      return false;
    if (!is_in_place) return fits(node, token, scalars_.append_text(node.column, text));
    if (node.column.field().type.precision > 0 && !fits(node, token, Scalars::check_length(node.column, text)))
      return false;
    node.column.end_string(text.end());
    return true;
  }

  [[gnu::always_inline]] bool unescape(od::raw_json_string raw, char* destination, std::string_view& text) {
    auto* end = reinterpret_cast<std::uint8_t*>(destination);
    return ok(parser_.unescape(raw, end).get(text));
  }

  /// A number or a boolean.
  [[gnu::always_inline]] bool read_atom(Node& node, od::value value, std::string_view token) {
    switch (node.kind) {
      case Kind::int8:
      case Kind::int16:
      case Kind::int32:
      case Kind::int64:
      case Kind::timestamp:
        if (std::int64_t number = 0; value.get_int64().get(number) == simdjson::SUCCESS) [[likely]] {
          return fits(node, token, scalars_.append_integer(node.column, number));
        }
        break;
      case Kind::float64:
        if (double number = 0; value.get_double().get(number) == simdjson::SUCCESS) [[likely]] {
          node.column.append(number);
          return true;
        }
        break;
      case Kind::boolean:
        if (bool truth = false; value.get_bool().get(truth) == simdjson::SUCCESS) [[likely]] {
          node.column.append(truth);
          return true;
        }
        break;
      default:
        break;
    }
    return append_atom(node, trim(token));
  }

  [[gnu::noinline]] bool append_atom(Node& node, std::string_view token) {
    if (!check_atom(token)) return false;
    if (node.kind == Kind::string) return fits(node, token, scalars_.append_text(node.column, token));
    return fits(node, token,
                token[0] == 't' || token[0] == 'f' ? wrong_type : scalars_.append_number(node.column, token));
  }

  /// An object or array, of which a STRING takes the text.
  [[gnu::noinline]] bool read_as_text(Node& node, od::value value) {
    std::string_view text;
    return skip(value, node.depth, text) &&
           fits(node, text, node.kind == Kind::string ? scalars_.append_text(node.column, text) : wrong_type);
  }

  bool read_array(Node& node, od::value value) {
    od::array array;
    if (!ok(value.get_array().get(array))) return false;
    Node& element = *node.children[0];
    for (auto each : array) {
      if (!ok(each.error()) || !count_cells(element) || !read(element, each.value_unsafe())) return false;
    }
    node.column.end_list();
    return true;
  }

  /// As for a struct's field, the last of several values for one key wins.
  bool read_map(Node& node, od::value value) {
    od::object object;
    if (!ok(value.get_object().get(object))) return false;
    const std::size_t rest_size = rest_text_.size();
    const std::size_t unknown_count = unknown_names_.size();
    if (!read_entries(node, object, {})) return false;
    if (const std::vector<bool> overridden = overridden_keys(node); !overridden.empty()) [[unlikely]] {
      node.column.truncate(node.column.size());
      rest_text_.resize(rest_size);
      unknown_names_.resize(unknown_count);
      if (!ok(object.reset().error()) || !read_entries(node, object, overridden)) return false;
    }
    node.column.end_list();
    return true;
  }

  [[gnu::always_inline]] bool read_entries(Node& node, od::object& object, const std::vector<bool>& left_out) {
    Node& keys = *node.children[0];
    Node& values = *node.children[1];
    for (std::size_t place = 0; auto each : object) {
      if (!ok(each.error())) return false;
      od::field& entry = each.value_unsafe();
      if (!left_out.empty() && left_out[place++]) continue;
      if (!count_cells(values) || !append_string(keys, entry.key(), entry.key_raw_json_token()) ||
          !read(values, entry.value())) {
        return false;
      }
    }
    return true;
  }

  /// For each entry of the map under construction, whether a later one has its key. Empty if none has.
  std::vector<bool> overridden_keys(const Node& node) {
    const Column& keys = node.children[0]->column;
    const std::int32_t begin = node.column.list_begin();
    const std::int32_t end = keys.size();
    std::vector<bool> overridden;
    const auto compare = [&](std::int32_t earlier, std::int32_t later) {
      if (!are_equal(keys.bytes_at(earlier), keys.bytes_at(later))) [[likely]]
        return;
      overridden.resize(end - begin);
      overridden[earlier - begin] = true;
    };
    if (constexpr std::int32_t few = 12; end - begin <= few) {
      for (std::int32_t later = begin + 1; later < end; ++later) {
        for (std::int32_t earlier = begin; earlier < later; ++earlier) compare(earlier, later);
      }
      return overridden;
    }
    key_order_.resize(end - begin);
    std::ranges::iota(key_order_, begin);
    std::ranges::sort(key_order_, {}, [&](std::int32_t key) { return std::pair(keys.bytes_at(key), key); });
    for (std::size_t i = 1; i < key_order_.size(); ++i) compare(key_order_[i - 1], key_order_[i]);
    return overridden;
  }

  bool read_struct(Node& node, od::value value) {
    od::object object;
    return ok(value.get_object().get(object)) && read_members(node, object);
  }

  [[gnu::always_inline]] bool read_members(Node& node, od::object object) {
    const std::int32_t row = node.column.size();
    std::size_t filled = 0;
    FieldName* previous = &node.names->start();
    if (is_careful_ && !(find_exact_names(node, object) && ok(object.reset().error()))) return false;
    for (auto each : object) {
      if (!ok(each.error())) return false;
      od::field& member = each.value_unsafe();
      FieldName* name = previous->next;
      if (name == nullptr || !is_spelled(member.key(), name->spelling)) [[unlikely]] {
        name = look_up(node, member.key(), member.key_raw_json_token(), *previous);
        if (name == nullptr) return false;
      }
      previous = name;
      if (!name->is_exact) {
        if (name->field == FieldName::unknown || (is_careful_ && node.children[name->field]->has_exact_name)) {
          if (!read_unknown(node, *name, member.value())) return false;
          continue;
        }
        took_inexact_name_ = true;
      }
      Node& field = *node.children[name->field];
      if (field.column.size() == row) [[likely]] {
        ++filled;
      } else if (took_inexact_name_ && !is_careful_) {
        return false;
      } else {
        field.column.truncate(row);
      }
      if (!read(field, member.value())) return false;
    }
    if (filled < node.children.size() && !fill_absent(node, filled)) return false;
    node.column.end_struct();
    return true;
  }

  [[gnu::noinline]] bool find_exact_names(Node& node, od::object object) {
    for (const auto& field : node.children) field->has_exact_name = false;
    for (auto each : object) {
      if (!ok(each.error())) return false;
      const od::field& member = each.value_unsafe();
      const FieldName* name = look_up(node, member.key(), member.key_raw_json_token(), node.names->start());
      if (name == nullptr) return false;
      if (name->is_exact) node.children[name->field]->has_exact_name = true;
    }
    return true;
  }

  bool is_spelled(od::raw_json_string key, std::string_view spelling) const {
    return std::cmp_less_equal(spelling.size(), end_ - key.raw()) && are_equal({key.raw(), spelling.size()}, spelling);
  }

  [[gnu::noinline]] FieldName* look_up(Node& node, od::raw_json_string key, std::string_view token,
                                       FieldName& previous) {
    std::string_view text;
    if (!unescape(key, scratch_.room_for(token.size() + SIMDJSON_PADDING), text)) return nullptr;
    FieldName& name = node.names->look_up(text);
    if (node.names->is_kept(name)) previous.next = &name;
    return &name;
  }

  bool fill_absent(Node& node, std::size_t filled) {
    if (filled == 0 && node.parent == nullptr) return refuse("the record has none of the schema's fields");
    return std::ranges::all_of(node.children, [&](const auto& field) {
      return field->column.size() > node.column.size() || append_null(*field);
    });
  }

  [[gnu::noinline]] bool read_unknown(const Node& node, FieldName& name, od::value value) {
    std::string_view text;
    if (!skip(value, node.depth + 1, text)) return false;
    unknown_names_.push_back(&name);
    if (unknown_fields_ == UnknownFields::reject) {
      return refuse(std::format("the field '{}' is not in the schema", excerpt(node.path_of(name.text))));
    }
    if (unknown_fields_ == UnknownFields::keep) {
      rest_text_.push_back(rest_text_.empty() ? '{' : ',');
      json::append_string(rest_text_, node.parent == nullptr ? name.text : node.path_of(name.text));
      rest_text_.push_back(':');
      rest_text_.append(text);
    }
    return true;
  }

  bool append_null(Node& node) {
    if (!node.column.field().nullable) [[unlikely]] {
      return refuse(std::format("the field '{}' is null or absent, and the schema says NOT NULL", node.path()));
    }
    node.column.append_null();
    return true;
  }

  bool count_cells(const Node& element) {
    nested_cells_ += element.column.null_cells();
    return nested_cells_ <= nested_cells_max ||
           refuse(std::format("the record fills more than the limit of {} values", nested_cells_max));
  }

  /// Checks a value that goes into no column of its own, and gives its text.
  bool skip(od::value value, int depth, std::string_view& text) {
    text = value.raw_json_token();
    const char* end = text.end();
    const bool is_nested = text.starts_with('{') || text.starts_with('[');
    if (!check(value, depth) || (is_nested && !ok(document_.current_location().get(end)))) return false;
    text = trim({text.begin(), end});
    return true;
  }

  bool check(od::value value, int depth) {
    const std::string_view token = trim(value.raw_json_token());
    if (od::raw_json_string raw; token.starts_with('"'))
      return ok(value.get_raw_json_string().get(raw)) && check_string(raw, token);
    if (token.starts_with('n')) return check_literal(value);
    if (!token.starts_with('{') && !token.starts_with('[')) return check_atom(token);
    if (depth > nesting_max)
      return refuse(std::format("the record nests deeper than the limit of {} levels", nesting_max));
    if (token.starts_with('[')) {
      for (auto each : value.get_array()) {
        if (!ok(each.error()) || !check(each.value_unsafe(), depth + 1)) return false;
      }
      return true;
    }
    for (auto each : value.get_object()) {
      if (!ok(each.error())) return false;
      od::field& member = each.value_unsafe();
      if (!check_string(member.key(), member.key_raw_json_token()) || !check(member.value(), depth + 1)) return false;
    }
    return true;
  }

  /// Not into the parser's own buffer, which has room for each string only once, and an object may be read twice.
  bool check_string(od::raw_json_string raw, std::string_view token) {
    // The parser's first pass has checked all but the escapes.
    if (!token.contains('\\')) return true;
    auto* end = reinterpret_cast<std::uint8_t*>(scratch_.room_for(token.size() + SIMDJSON_PADDING));
    return ok(parser_.unescape(raw, end, true).error());
  }

  [[gnu::always_inline]] bool check_literal(od::value value) {
    bool is_null = false;
    return (value.is_null().get(is_null) == simdjson::SUCCESS && is_null) || check_atom(trim(value.raw_json_token()));
  }

  bool check_atom(std::string_view token) {
    return token == "true" || token == "false" || is_json_number(token) ||
           refuse(std::format("not valid JSON: unexpected '{}'", excerpt(token)));
  }

  bool ok(simdjson::error_code error) {
    if (error == simdjson::SUCCESS) [[likely]]
      return true;
    return refuse_syntax(error);
  }

  [[gnu::cold]] bool refuse_syntax(simdjson::error_code error) {
    return refuse(std::format("not valid JSON: {}", syntax_fault(error)));
  }

  bool fits(const Node& node, std::string_view token, Misfit misfit) {
    return misfit == nullptr || refuse_value(node, token, misfit);
  }

  [[gnu::cold]] bool refuse_value(const Node& node, std::string_view token, Misfit misfit) {
    return refuse(std::format("the field '{}' is {}, and {} does not fit: {}", node.path(),
                              excerpt(to_string(node.column.field().type)), excerpt(trim(token)), misfit));
  }

  static void add_unknown_fields(Node& node, NameCounts& counts) {
    if (node.names) {
      node.names->take_counts(
          [&](std::string_view name, std::int64_t count) { add_count(counts, node.path_of(name, false), count); });
    }
    for (const auto& child : node.children) add_unknown_fields(*child, counts);
  }

  Scalars scalars_;
  UnknownFields unknown_fields_;
  Node root_;
  Column* rest_;
  od::parser parser_;
  od::document document_;
  /// Of the record.
  const char* end_ = nullptr;
  bool took_inexact_name_ = false;
  bool is_careful_ = false;
  Buffer<FieldName*> unknown_names_;
  Bytes rest_text_;
  Bytes scratch_;
  std::vector<std::int32_t> key_order_;
};

}  // namespace

std::unique_ptr<ValueFormat> make_json_format(const SourceSettings& settings, Column& row, Column* rest) {
  return std::make_unique<JsonFormat>(settings, row, rest);
}

}  // namespace penstock::worker
