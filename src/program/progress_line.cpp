#include "program/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "program/sizes.h"

namespace deltaleaf::program {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval{100};

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressLine::ProgressLine(std::string label)
    : label_(std::move(label)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

bool ProgressLine::due() const { return on_terminal_ && Clock::now() >= next_draw_; }

void ProgressLine::show_bytes(std::uint64_t done, std::uint64_t total) {
  if (!due()) return;
  std::string text = format_size(done);
  if (total > 0) {
    total = std::max(total, done);
    text += " of " + format_size(total) + " (" + std::to_string(done * 100 / total) + "%)";
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  if (seconds >= 1) {
    const auto rate = static_cast<std::uint64_t>(static_cast<double>(done) / seconds);
    text += ", " + format_size(rate) + "/s";
  }
  show(text);
}

void ProgressLine::show(std::string_view text) {
  if (!due()) return;
  next_draw_ = Clock::now() + kRedrawInterval;
  // A line that wraps cannot be redrawn.
  const std::string line = (label_ + ": " + std::string(text)).substr(0, terminal_columns() - 1);
  std::fprintf(stderr, "\r%s\033[K", line.c_str());
  drawn_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace deltaleaf::program
