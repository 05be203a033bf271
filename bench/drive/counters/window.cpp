#include "drive/counters/window.h"

#include <algorithm>
#include <thread>

#include "drive/text.h"
#include "program/progress_line.h"
#include "program/sizes.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr int kLeastPolls = 20;
/// The kernel also counts commands that carry no data, such as Write Zeroes.
constexpr double kCaughtUpShare = 0.95;
/// An idle drive still writes a little by itself.
constexpr std::uint64_t kIdleBytes = std::uint64_t{256} << 10;
constexpr std::uint64_t kIdleShareDivisor = 1000;

std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return a > b ? a - b : b - a; }

std::uint64_t media_bytes(const Reading& reading) { return reading.media.value_or(Tally{}).bytes; }

bool is_still(const Reading& earlier, const Reading& anchor, const Reading& now) {
  const auto rests = [](std::uint64_t start, std::uint64_t before, std::uint64_t after) {
    return distance(before, after) <= kIdleBytes + distance(start, after) / kIdleShareDivisor;
  };
  return anchor.uncalibrated == now.uncalibrated &&
         rests(earlier.host.bytes, anchor.host.bytes, now.host.bytes) &&
         rests(media_bytes(earlier), media_bytes(anchor), media_bytes(now));
}

/// The bytes that the kernel has sent and the drive has not yet counted, beyond the usual.
std::uint64_t backlog(const Reading& earlier, const Reading& now) {
  if (!earlier.sent || !now.sent) return 0;
  const std::uint64_t sent = distance(*earlier.sent, *now.sent);
  const std::uint64_t counted = distance(earlier.host.bytes, now.host.bytes);
  const auto allowed = static_cast<double>(counted + now.host.step + kIdleBytes);
  return allowed >= kCaughtUpShare * static_cast<double>(sent) ? 0 : sent - counted;
}

}  // namespace

Window::Window(CounterSource source, const Reading& earlier)
    : source_(std::move(source)),
      first_(settle(earlier)),
      last_change_(first_),
      changed_at_(Clock::now()),
      polled_at_(changed_at_),
      enough_(!first_.counts_media() || source_.settle_seconds == 0 || !problem_.empty()) {}

bool Window::long_enough() {
  if (enough_ || seconds_since(polled_at_) < source_.poll_seconds()) return enough_;
  const Reading reading = source_.read();
  watch_media(reading);
  polled_at_ = Clock::now();
  enough_ =
      moved_enough(first_, reading) || seconds_since(changed_at_) > source_.patience_seconds();
  return enough_;
}

void Window::watch_media(const Reading& reading) {
  const std::uint64_t jump = distance(media_bytes(last_change_), media_bytes(reading));
  if (jump == 0 && reading.uncalibrated == last_change_.uncalibrated) return;
  // A counter that is refreshed more rarely than we wait for it may have been stale at the start.
  // An uncalibrated one is exempt: only its ratio of media to host writes is used.
  const double pause = std::chrono::duration<double>(polled_at_ - changed_at_).count();
  if (reading.media && pause > source_.settle_seconds && jump > 2 * reading.media->step) {
    longest_pause_ = std::max(longest_pause_, seconds_since(changed_at_));
    largest_jump_ = std::max(largest_jump_, jump);
  }
  last_change_ = reading;
  changed_at_ = Clock::now();
}

Measurement Window::close() {
  if (!problem_.empty()) return {.problem = problem_};
  source_.settle_seconds = std::max(source_.settle_seconds, 1.5 * longest_pause_);
  last_ = settle(first_);
  if (!problem_.empty()) return {.problem = problem_};
  Measurement measured = measure(first_, last_);
  if (measured.media) measured.media->error += largest_jump_;
  return measured;
}

Reading Window::settle(const Reading& earlier) {
  Reading anchor = source_.read();
  if (source_.settle_seconds == 0) return anchor;
  program::ProgressLine progress("waiting for the drive's counters to settle");
  const Clock::time_point start = Clock::now();
  Clock::time_point anchored_at = start;
  for (int polls = 0;;) {
    std::this_thread::sleep_for(std::chrono::duration<double>(source_.poll_seconds()));
    const double waited = seconds_since(start);
    const double rested = seconds_since(anchored_at);
    const Reading now = source_.read();
    const std::uint64_t behind = backlog(earlier, now);
    progress.show(format_duration(waited));
    if (!is_still(earlier, anchor, now)) {
      anchor = now;
      anchored_at = Clock::now();
    } else if (rested >= source_.settle_seconds && behind == 0) {
      return now;
    }
    // Counting polls too keeps a process that was suspended from giving up as it wakes.
    if (++polls < kLeastPolls || waited < source_.patience_seconds()) continue;
    problem_ = "after " + format_duration(waited) + " the counters " +
               (behind > 0 ? "were still " + program::format_size(behind) +
                                 " behind the kernel's count: raise --settle, or check their unit"
                           : "were still moving: something else writes to the drive");
    return now;
  }
}

}  // namespace deltaleaf::bench::drive
