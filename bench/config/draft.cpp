#include "config/draft.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "deltaleaf/options.h"
#include "engines/registry.h"
#include "program/sizes.h"

namespace deltaleaf::bench {
namespace {

constexpr std::uint64_t kQueuePops = 10'000'000;
/// An engine that slows down might never reach them, so it gets this many times the time limit.
constexpr double kQueueTimeLimits = 12;

void require(bool condition, const std::string& message) {
  if (!condition) throw std::invalid_argument(message);
}

Mix resolve_mix(const Draft& draft) {
  const auto& shares = draft.shares.values;
  if (std::ranges::none_of(shares, [](const auto& share) { return share.has_value(); })) {
    return draft.job.access.mix;
  }
  const AccessSpec& access = draft.job.access;
  require(!access.fill && !access.full_scan && access.pattern == Pattern::mix,
          "workload " + draft.job.workload + " takes no read, update or other share");
  Mix mix;
  double sum = 0;
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) {
    sum += mix.values[kind] = shares[kind].value_or(0);
  }
  const std::string total = "read, update and the other shares add up to " +
                            std::to_string(std::lround(sum * 100)) + "%, and must make 100%";
  require(sum < 1 + 1e-6, total);
  if (sum > 1 - 1e-6) return mix;
  const OpKind rest = draft.shares[OpKind::update] ? OpKind::read : OpKind::update;
  require(!draft.shares[rest], total);
  mix[rest] = 1 - sum;
  return mix;
}

Mix mix_of(const Trace& trace) {
  PerKind<std::uint64_t> counts;
  for (const Trace::Step& step : trace.steps) ++counts[step.kind];
  Mix mix;
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) {
    mix.values[kind] = real(counts.values[kind]) / real(trace.steps.size());
  }
  return mix;
}

void read_user_files(const Draft& draft, Job& job) {
  if (!draft.values_file.empty()) {
    job.data.sample = draft.files->sample(draft.values_file, draft.values_format);
  }
  if (!draft.trace_file.empty()) {
    job.data.trace = draft.files->trace(draft.trace_file);
    job.access.mix = mix_of(*job.data.trace);
  }
}

void resolve_keys(const Draft& draft, DataSpec& data) {
  const bool sized_ycsb_key = draft.key_size_given && data.has_text_keys();
  data.key_format = draft.key_format.value_or(sized_ycsb_key ? KeyFormat::random : data.key_format);
  require(!draft.key_size_given || !data.has_text_keys(),
          "key-size cannot be set with YCSB's keys; key-digits pads them");
  data.records = data.trace ? data.trace->records.size() : draft.records.value_or(100'000);
}

void resolve_values(const Draft& draft, DataSpec& data) {
  if (data.sample) {
    data.value_size = {};
    data.field_length.reset();
    data.printable = false;
  } else if (data.field_length) {
    data.field_length->zipf = data.value_size.zipf;
    data.value_size.min = data.fields * data.field_length->min;
    data.value_size.max = data.fields * data.field_length->max;
    data.value_size.pareto.reset();
    require(data.value_size.max <= kMaxValueSize,
            "the fields of a value may add up to " + program::format_size(kMaxValueSize));
  } else if (draft.record_size) {
    const std::uint64_t key = whole(std::round(mean_sizes(data).key));
    require(draft.record_size->min >= key,
            "record-size includes the key, so it must be at least " + std::to_string(key));
    data.value_size = {draft.record_size->min - key, draft.record_size->max - key,
                       data.value_size.zipf};
  }
  data.fields = std::clamp<std::uint64_t>(data.value_size.min, 1, data.fields);
  if (data.sample || data.printable) data.compressibility = 0;
}

// A document of `index` brings its postings. The counters are few, and are left out.
double bytes_per_record(const Job& job) {
  const double postings = job.access.pattern == Pattern::index ? kWordsPerDocument : 0;
  return job.sizes.record() + postings * (kLettersPerWord + job.sizes.key);
}

void resolve_sizes(const Draft& draft, Job& job) {
  DataSpec& data = job.data;
  resolve_keys(draft, data);
  resolve_values(draft, data);
  job.sizes = mean_sizes(data);
  const bool has_log = job.access.pattern == Pattern::expiry;
  if (!draft.records && !data.trace) {
    const double records = real(draft.size) / bytes_per_record(job) / (has_log ? 2 : 1);
    data.records = std::max<std::uint64_t>(1, whole(records));
    job.sizes = mean_sizes(data);
  }
  const std::uint64_t logged = has_log ? job.log_periods() * kAppendsPerDrop : 0;
  job.engine.data_bytes = whole(std::round(real(data.records + logged) * bytes_per_record(job)));
}

void resolve_pattern(const Draft& draft, Job& job) {
  const Pattern pattern = job.access.pattern;
  const std::string name = "workload " + job.workload;
  DataSpec& data = job.data;
  require(pattern == Pattern::mix || job.access.batch_size == 1, name + " takes no batch-size");
  require(job.access.keys_per_read == 1 ||
              (pattern == Pattern::mix && job.access.mix[OpKind::read] == 1),
          "keys-per-read needs a workload of point reads alone, such as readrandom");
  if (pattern == Pattern::queue || pattern == Pattern::expiry) {
    require(data.key_format == KeyFormat::number,
            name + " appends in order, so key-format is number");
  }
  if (pattern == Pattern::counters) {
    require(data.value_size.min == 8 && data.value_size.max == 8, name + " has values of 8 B");
    // Counters start at 0.
    data.compressibility = 1;
    data.fields = 1;
    job.engine.counter_tree = TreeId::records;
  }
  if (pattern == Pattern::index) {
    job.engine.trees = {TreeId::records, TreeId::postings, TreeId::counters};
    job.engine.counter_tree = TreeId::counters;
  }
  if (pattern == Pattern::expiry) {
    job.engine.trees = {TreeId::records, TreeId::log};
    if (draft.expire_by_ttl) job.engine.ttl_periods = job.log_periods();
  }
  const bool vanishing = job.access.hot_ops == 0 || job.access.hot_ops == 1;
  require(job.access.distribution != Distribution::exponential || !vanishing,
          "an exponential distribution needs hot-ops above 0 and below 100%");
}

void check_keys(const Job& job, const EngineFamily& family) {
  // A posting's key is a word, and then its document's key.
  const bool indexed = job.access.pattern == Pattern::index;
  const std::uint64_t longest = family.max_key_size - (indexed ? kLettersPerWord : 0);
  const std::string limit = family.name + " takes keys of up to " + std::to_string(longest) + " B";
  if (const auto& trace = job.data.trace) {
    require(trace->longest_key <= longest,
            trace->file + ":" + std::to_string(trace->line_of_longest_key) + ": the key has " +
                std::to_string(trace->longest_key) + " B, and " + limit);
  }
  if (job.data.has_text_keys()) {
    const TextKeys& keys = job.data.text_keys;
    require(keys.prefix.size() + std::max<std::uint64_t>(keys.digits, 19) <= longest,
            "key-prefix and key-digits: " + limit);
  }
  const Range& size = job.data.key_size;
  require(size.max <= longest, "key-size: " + limit);
  if (size.min >= 8) return;
  const bool grows = job.access.has(OpKind::insert) && (!job.access.fill || indexed);
  require(job.data.key_format == KeyFormat::number && !grows,
          "key-size must be at least 8 for inserts and for random keys");
  require((job.data.records - 1) >> (8 * size.min) == 0,
          "key-size " + std::to_string(size.min) + " is too small to number " +
              std::to_string(job.data.records) + " records");
}

void resolve_schedule(Job& job) {
  Schedule& schedule = job.schedule;
  const AccessSpec& access = job.access;
  if (access.fill) {
    schedule.warmup = {Warmup::Kind::none};
    schedule.ops = schedule.ops.value_or(job.data.records);
  }
  if (access.full_scan && !schedule.ops && !schedule.seconds) schedule.ops = job.engine.threads;
  if (!schedule.ops && !schedule.seconds) {
    if (job.data.trace) schedule.ops = job.data.trace->steps.size();
    if (access.pattern == Pattern::queue) {
      schedule.ops = kQueuePops;
      if (schedule.time_limit > 0) schedule.seconds = kQueueTimeLimits * schedule.time_limit;
    }
  }
  if (schedule.latency_sample != 0) return;
  const bool long_scans =
      access.full_scan || (access.has(OpKind::scan) && access.scan_length.max > 1000);
  const bool slow = schedule.rate > 0 || job.engine.wal == Wal::sync || access.batch_size > 1 ||
                    access.keys_per_read > 1 || long_scans ||
                    schedule.ops.value_or(UINT64_MAX) <= 100'000;
  // A prime, so that it does not keep step with anything periodic in an engine.
  schedule.latency_sample = slow ? 1 : 17;
}

}  // namespace

Job resolve(const Draft& draft) {
  Job job = draft.job;
  const EngineFamily& family = family_of(job.engine.name);
  if (job.name.empty()) {
    job.name = job.workload;
    std::erase_if(job.sweep, [](const auto& swept) { return swept.first == "workload"; });
  }
  job.access.mix = resolve_mix(draft);
  require(!job.access.fill || job.access.distribution >= Distribution::sequential,
          "workload " + job.workload + " writes each record once, and takes no distribution");
  read_user_files(draft, job);
  resolve_sizes(draft, job);
  resolve_pattern(draft, job);
  check_keys(job, family);
  job.engine.reads = job.access.reads(job.data);
  job.engine.reads_miss = job.data.trace != nullptr;
  job.engine.writes = job.access.writes();
  resolve_setup(draft, job);
  resolve_schedule(job);
  return job;
}

}  // namespace deltaleaf::bench
