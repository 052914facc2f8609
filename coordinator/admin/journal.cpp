#include "coordinator/admin/journal.hpp"

#include <algorithm>
#include <array>

#include "common/base/text.hpp"

namespace penstock::coordinator {
namespace {

constexpr std::size_t notices_max = 1000;
constexpr std::size_t recent_max = 100;

template <class T>
void keep(std::deque<T>& kept, T added, std::size_t most) {
  kept.push_back(std::move(added));
  if (kept.size() > most) kept.pop_front();
}

}  // namespace

const Notice& Journal::add(const Note& note, Term term, WallTime now) {
  constexpr std::array levels{"info", "warning", "error"};
  if (term > last_.term) last_ = {.term = term};
  ++last_.serial;
  Notice notice{.id = last_,
                .at_ms = now,
                .level = levels.at(std::to_underlying(note.level)),
                .kind = std::string(note.kind),
                .text = printable(log::without_secrets(note.text)),
                .epoch = note.epoch};
  keep(notices_, notice, notices_max);
  if (note.epoch) keep(epochs_, *note.epoch, recent_max);
  if (note.level != log::Level::info) {
    // A steady trickle of dead letters must not push out every other error.
    const auto earlier = std::ranges::find_if(
        errors_, [&](const Notice& each) { return each.text == notice.text || (each.epoch && notice.epoch); });
    if (earlier != errors_.end()) {
      notice.times += earlier->times;
      errors_.erase(earlier);
    }
    keep(errors_, std::move(notice), recent_max);
  }
  return notices_.back();
}

void Journal::answer(const Request& request, Reply& reply) const {
  reply.last_notice = last_;
  if (request.wants_recent) {
    reply.epochs.assign(epochs_.begin(), epochs_.end());
    reply.errors.assign(errors_.begin(), errors_.end());
  }
  if (request.watches_after)
    reply.notices.assign(std::ranges::upper_bound(notices_, *request.watches_after, {}, &Notice::id), notices_.end());
}

}  // namespace penstock::coordinator
