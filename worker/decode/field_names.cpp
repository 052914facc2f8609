#include "worker/decode/field_names.hpp"

#include "common/base/json_text.hpp"

namespace penstock::worker {

FieldNames::FieldNames(const Schema& fields) : fields_(fields) {
  for (int i = 0; i < std::ssize(fields); ++i) by_lower_case_[lower_case(fields[i].name)] = i;
  for (const Field& field : fields) look_up(field.name);
}

FieldName& FieldNames::look_up(std::string_view text) {
  constexpr std::size_t other_names_max = 1000;
  constexpr std::size_t name_bytes_max = 256;
  if (const auto known = names_.find(text); known != names_.end()) return known->second;
  const bool keep = names_.size() < fields_.size() + other_names_max && text.size() <= name_bytes_max;
  FieldName& name = keep ? names_[std::string(text)] : passing_;
  const auto field = by_lower_case_.find(lower_case(text));
  name.text = text;
  name.spelling = json::string(text).substr(1);
  name.field = field == by_lower_case_.end() ? FieldName::unknown : field->second;
  name.is_exact = name.field != FieldName::unknown && fields_[name.field].name == text;
  return name;
}

}  // namespace penstock::worker
