#include "common/base/text.hpp"
#include "worker/decode/value_format.hpp"

namespace penstock::worker {
namespace {

class TextFormat final : public ValueFormat {
 public:
  TextFormat(Column& row, bool needs_utf8) : row_(row), needs_utf8_(needs_utf8) {}

  bool decode(std::string_view value) override {
    if (needs_utf8_ && !is_utf8(value)) return refuse("the value is not UTF-8");
    row_.children()[0].append_string(value);
    row_.end_struct();
    return true;
  }

 private:
  Column& row_;
  bool needs_utf8_;
};

}  // namespace

std::unique_ptr<ValueFormat> make_text_format(Column& row, bool needs_utf8) {
  return std::make_unique<TextFormat>(row, needs_utf8);
}

}  // namespace penstock::worker
