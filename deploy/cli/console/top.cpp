// `top`: the status, the rate, the workers, the partitions that lag most, and the last epochs and errors, on one
// screen.
#include <ftxui/component/component.hpp>
#include <ftxui/component/loop.hpp>
#include <ftxui/component/screen_interactive.hpp>
#include <ftxui/screen/terminal.hpp>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "common/base/text.hpp"
#include "deploy/cli/console/commands.hpp"
#include "deploy/cli/console/interruption.hpp"
#include "deploy/cli/console/json.hpp"
#include "deploy/cli/console/tables.hpp"

namespace penstock::console {
namespace {

using namespace ftxui;

constexpr Duration refresh_interval = 1s;
const Request everything{.wants_partitions = true, .wants_recent = true};

/// The first `most` rows, cut at the screen's edge.
Elements lines_of(Table rows, std::size_t most) {
  rows.resize(std::min(rows.size(), most));
  Elements lines;
  for (const std::string& line : cli::aligned(rows)) lines.push_back(text(line));
  return lines;
}

/// Shares the lines that are left among the tables, each below its headings. A short table leaves its share to the
/// others.
Element panels(const std::vector<Table>& tables, int lines_left) {
  constexpr int frame_lines = 2;
  std::vector<std::size_t> shown(tables.size());
  for (std::size_t row = 1; lines_left > 0 && row < static_cast<std::size_t>(Terminal::Size().dimy); ++row) {
    for (std::size_t i = 0; i < tables.size(); ++i) {
      const int cost = row == 1 ? 1 + frame_lines : 1;
      if (row >= tables[i].size() || shown[i] + 1 != row || cost > lines_left) continue;
      ++shown[i];
      lines_left -= cost;
    }
  }
  Elements all;
  for (const auto& [table, count] : std::views::zip(tables, shown)) {
    if (count == 0) continue;
    Elements lines = lines_of(table, 1 + count);
    lines[0] |= bold;
    all.push_back(vbox({text(""), vbox(std::move(lines))}));
  }
  return vbox(std::move(all));
}

class Dashboard {
 public:
  void update(Result<Answer> answer) {
    constexpr std::size_t rates_max = 1000;
    fault_ = answer ? "" : answer.error().message;
    if (!answer) return;
    answer_ = *std::move(answer);
    std::ranges::stable_sort(answer_.reply.report->partitions, std::greater{}, &PartitionReport::lag);
    std::ranges::reverse(answer_.reply.epochs);
    rates_.push_front(answer_.report().rate);
    if (rates_.size() > rates_max) rates_.pop_back();
  }

  Element render() const {
    constexpr int graph_lines = 2;
    Elements status = lines_of(status_table(answer_), SIZE_MAX);
    status[1] |= color(is_healthy(answer_.report()) ? Color::Green : Color::Yellow);
    const int lines_left = Terminal::Size().dimy - static_cast<int>(status.size()) - graph_lines - 1;
    Table errors = errors_table(answer_);
    std::reverse(errors.begin() + 1, errors.end());
    const Element chart = graph([this](int width, int height) { return heights(width, height); }) |
                          size(HEIGHT, EQUAL, graph_lines) | color(Color::Cyan);
    const Element tables =
        panels({workers_table(answer_), partitions_table(answer_), epochs_table(answer_), errors}, lines_left);
    return vbox(
        {vbox({vbox(std::move(status)), chart, tables}) | yframe | flex,
         fault_.empty() ? text("q quits") | dim : text("out of date: " + printable(fault_)) | color(Color::Red)});
  }

 private:
  /// The newest rate is on the right.
  std::vector<int> heights(int width, int height) const {
    const auto shown = rates_ | std::views::take(width);
    const std::int64_t peak = std::ranges::fold_left(shown, std::int64_t{1}, std::ranges::max);
    std::vector<int> heights(width);
    std::ranges::transform(shown, heights.rbegin(),
                           [&](std::int64_t rate) { return static_cast<int>(rate * height / peak); });
    return heights;
  }

  Answer answer_;
  std::string fault_;
  std::deque<std::int64_t> rates_;
};

Result<> stream_status(const Call& call) {
  cli::print_line(status_json(TRY(call.client.ask({}, call.patience))));
  while (rest_for(refresh_interval)) {
    const Result<Answer> answer = call.client.ask({}, refresh_interval);
    if (!is_interrupted()) cli::print_line(answer ? status_json(*answer) : unreachable_json(answer.error()));
  }
  return {};
}

}  // namespace

Result<> top(const Call& call) {
  if (call.json) return stream_status(call);
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0)
    return fail(Cure::fix_input, "top needs a terminal; use status, or top --json for a line each second");
  Dashboard dashboard;
  dashboard.update(TRY(call.client.ask(everything, call.patience)));
  auto screen = ScreenInteractive::Fullscreen();
  screen.TrackMouse(false);
  screen.ForceHandleCtrlC(false);
  Loop loop(&screen, Renderer([&] { return dashboard.render(); }) | CatchEvent([&](const Event& event) {
                       const bool quits = event == Event::q || event == Event::Escape || event == Event::CtrlC;
                       if (quits) screen.Exit();
                       return quits;
                     }));
  for (SteadyTime refreshed_at = steady_now(); !loop.HasQuitted() && rest_for(30ms); loop.RunOnce()) {
    if (steady_now() - refreshed_at < refresh_interval) continue;
    dashboard.update(call.client.ask(everything, refresh_interval));
    refreshed_at = steady_now();
    screen.PostEvent(Event::Custom);
  }
  return {};
}

}  // namespace penstock::console
