#include "run/workload_notes.h"

#include <algorithm>
#include <cmath>

#include "util/text.h"
#include "workload/sample.h"
#include "workload/trace.h"

namespace deltaleaf::bench {
namespace {

using Notes = std::vector<std::string>;

std::string rounded(double number) { return std::to_string(std::llround(number)); }

// The share of the values in a block of 16 KiB, the largest that the engines compress at once by
// default, that repeat another in it. Large values meet their neighbours, so there are at least
// two.
double repeated_share(const Strings& values) {
  const double choices = real(values.size());
  const double draws = std::max(2.0, real(16 * kKiB) * choices / real(values.bytes()));
  return 1 - choices * (1 - std::pow(1 - 1 / choices, draws)) / draws;
}

void add_sample_notes(Notes& notes, const ValueSample& sample) {
  const Strings& values = sample.values;
  notes.push_back("values are drawn at random from the " + std::to_string(values.size()) + " in " +
                  sample.file + ", read as " + sample.format + ", with a mean of " +
                  rounded(real(values.bytes()) / real(values.size())) + " B");
  const double repeated = repeated_share(values);
  if (repeated < 0.01) return;
  notes.push_back("the sample is too small: " + rounded(100 * repeated) +
                  "% of the values in a block repeat another, so they compress better than your " +
                  "data would. Give at least 1 MiB, and 100 values");
}

void add_trace_notes(Notes& notes, const Trace& trace, std::uint64_t ops) {
  notes.push_back(trace.file + " has " + std::to_string(trace.steps.size()) + " operations on " +
                  std::to_string(trace.records.size()) + " keys, of which " +
                  std::to_string(std::ranges::count(trace.records, true, &Trace::Record::loaded)) +
                  " were loaded first");
  if (ops > trace.steps.size()) notes.emplace_back("the trace ran out, and was repeated");
  if (trace.has_ttls) notes.emplace_back("the trace's times to live are ignored: nothing expires");
}

// Over the first hundredth of the window's time. An engine may lose its speed long before a tenth
// of the operations are done, and then be evenly slow.
double opening_speed(const Measurement& measured) {
  const Sample& start = measured.start;
  const double until = start.seconds + (measured.stop.seconds - start.seconds) / 100;
  const std::vector<Sample>& samples = measured.timeline.samples();
  const auto found = std::ranges::lower_bound(samples, until, {}, &Sample::seconds);
  const Sample& end = found == samples.end() ? measured.stop : *found;
  return real(end.ops - start.ops) / (end.seconds - start.seconds);
}

void add_flatness(Notes& notes, const Measurement& measured) {
  const std::vector<double> tenths = speed_by_tenth(measured);
  if (tenths.empty()) return;
  std::vector<std::string> speeds;
  speeds.reserve(tenths.size());
  for (const double speed : tenths) speeds.push_back(rounded(speed));
  // Three tenths at each end, so that one stall does not decide it.
  const auto median = [&tenths](std::size_t at) {
    return std::clamp(tenths[at], std::min(tenths[at + 1], tenths[at + 2]),
                      std::max(tenths[at + 1], tenths[at + 2]));
  };
  const double early = median(0);
  const double late = median(tenths.size() - 3);
  const double opening = opening_speed(measured);
  constexpr double kFlatShare = 0.8;
  // The opening is short, and so it is noisy.
  constexpr double kNearOpening = 0.5;
  const char* verdict = late * kFlatShare > early ? "rose" : "stayed flat";
  if (late < kFlatShare * early || late < kNearOpening * opening) verdict = "fell";
  notes.push_back(std::string("speed ") + verdict + " over " +
                  std::to_string(measured.stop.ops - measured.start.ops) + " pops. It opened at " +
                  rounded(opening) + " a second, and by tenths was " + join(speeds, ", "));
}

}  // namespace

std::vector<double> speed_by_tenth(const Measurement& measured) {
  constexpr std::size_t kParts = 10;
  std::vector<Sample> points = {measured.start};
  for (const Sample& sample : measured.timeline.samples()) {
    if (sample.ops > points.back().ops && sample.ops < measured.stop.ops) points.push_back(sample);
  }
  points.push_back(measured.stop);
  if (points.size() <= kParts) return {};

  const double part = real(measured.stop.ops - measured.start.ops) / kParts;
  const auto ops_of = [](const Sample& sample) { return real(sample.ops); };
  std::vector<double> speeds;
  double began = measured.start.seconds;
  while (speeds.size() < kParts) {
    const double ops = real(measured.start.ops) + part * real(speeds.size() + 1);
    const auto after = std::ranges::lower_bound(points.begin(), points.end() - 1, ops, {}, ops_of);
    const Sample& before = after[-1];
    const double ended = std::lerp(before.seconds, after->seconds,
                                   (ops - real(before.ops)) / real(after->ops - before.ops));
    speeds.push_back(part / (ended - began));
    began = ended;
  }
  return speeds;
}

std::vector<std::string> workload_notes(const Job& job, const Measurement& measured) {
  Notes notes;
  const std::uint64_t ops = measured.stop.ops - measured.start.ops;
  if (job.data.sample) add_sample_notes(notes, *job.data.sample);
  if (job.data.trace) add_trace_notes(notes, *job.data.trace, ops);
  if (job.access.pattern == Pattern::queue) add_flatness(notes, measured);
  return notes;
}

}  // namespace deltaleaf::bench
