#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace deltaleaf::program {

/// One line on stderr that redraws itself, at most ten times a second. Unless stderr is a
/// terminal it prints nothing. One thread uses it at a time.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// Shows "label: 12 MiB of 48 MiB (25%), 6 MiB/s". A `total` of 0 means that it is unknown.
  void show_bytes(std::uint64_t done, std::uint64_t total);
  /// Shows "label: text".
  void show(std::string_view text);
  /// Wipes the line, so that other output can follow.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool due() const;

  std::string label_;
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace deltaleaf::program
