// Finds a struct's field from the name that a record gives it.
//
// Records of one topic nearly always have their fields in the same order, so each name remembers the one that
// followed it last time. That guess costs one comparison, and only a wrong one costs a look-up.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/text.hpp"
#include "common/model/schema.hpp"

namespace penstock::worker {

struct FieldName {
  static constexpr int unknown = -1;

  std::string text;
  /// As it stands in JSON after the opening quote, with the closing one.
  std::string spelling;
  int field = unknown;
  /// Otherwise it matches only without regard to case.
  bool is_exact = false;
  FieldName* next = nullptr;
  /// Of an unknown name.
  std::int64_t count = 0;
};

class FieldNames {
 public:
  explicit FieldNames(const Schema& fields);

  /// Its `next` is the guess for an object's first name.
  FieldName& start() { return start_; }
  /// Valid until the next call.
  FieldName& look_up(std::string_view text);
  /// Whether `name` stays valid, and so may serve as a guess.
  bool is_kept(const FieldName& name) const { return &name != &passing_; }

  /// Calls `visit(name, count)` for each unknown name that was counted since the last call.
  void take_counts(auto visit) {
    for (auto& [text, name] : names_) {
      if (name.count > 0) visit(text, std::exchange(name.count, 0));
    }
    if (passing_.count > 0) visit("(others)", std::exchange(passing_.count, 0));
  }

 private:
  const Schema& fields_;
  TextMap<int> by_lower_case_;
  TextMap<FieldName> names_;
  FieldName start_;
  /// For names beyond the limit on how many are kept.
  FieldName passing_;
};

}  // namespace penstock::worker
