#include "drive/verdict.h"

#include "program/sizes.h"

namespace deltaleaf::bench::drive {
namespace {

using program::format_size;

/// A figure is published only if it is at least this many times its error.
constexpr std::uint64_t kLeastPrecision = 10;

bool is_precise(const Amount& amount) {
  return amount.bytes > 0 && amount.bytes / kLeastPrecision >= amount.error;
}

std::string why_unfit(const Measurement& measured, std::uint64_t metered) {
  if (!measured.host || !measured.media) return measured.problem;
  const Amount& media = *measured.media;
  if (measured.host->bytes + measured.host->error < metered - metered / 10) {
    return "the drive counted " + format_size(measured.host->bytes) + " of the " +
           format_size(metered) + " that the engine wrote, so its counters miss some writes";
  }
  if (is_precise(media)) return "";
  const std::uint64_t steps = (media.bytes + media.step / 2) / media.step;
  if (steps >= kWantedSteps) return "the media counter is refreshed too rarely: raise --settle";
  return "the media counter moved " + std::to_string(steps) + " steps of " +
         format_size(media.step) + ", and " + std::to_string(kWantedSteps) +
         " are wanted. Write more: leave out --time and --ops, or raise them or --size";
}

}  // namespace

DriveReport judge(const Measurement& measured, std::uint64_t metered) {
  DriveReport report;
  const std::string problem = why_unfit(measured, metered);
  const auto step = [](const std::optional<Amount>& amount) {
    return amount ? Fact(amount->step) : Fact();
  };
  report.facts = {{"host_resolution", step(measured.host)},
                  {"physical_resolution", step(measured.media)}};
  if (measured.host && is_precise(*measured.host)) {
    report.host_bytes_written = measured.host->bytes;
    report.host_error = measured.host->error;
  }
  if (!problem.empty()) {
    report.notes.push_back("inconclusive: " + problem);
  } else if (measured.media) {
    report.physical_bytes_written = measured.media->bytes;
    report.physical_error = measured.media->error;
    if (metered > 0 && report.host_bytes_written > metered + metered / 10) {
      report.notes.emplace_back(
          "The drive counted over 10% more host bytes than the engine wrote. Its figures include "
          "the file system's own writes, and those of any other program.");
    }
  }
  return report;
}

}  // namespace deltaleaf::bench::drive
