#include "config/draft.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engines/registry.h"

namespace deltaleaf::bench {
namespace {

void require(bool condition, const std::string& message) {
  if (!condition) throw std::invalid_argument(message);
}

Mix resolve_mix(const Draft& draft) {
  const auto& shares = draft.shares.values;
  if (std::ranges::none_of(shares, [](const auto& share) { return share.has_value(); })) {
    return draft.job.access.mix;
  }
  require(!draft.job.access.fill && !draft.job.access.full_scan,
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

void resolve_sizes(const Draft& draft, Job& job) {
  DataSpec& data = job.data;
  const bool sized_ycsb_key = draft.key_size_given && data.key_format == KeyFormat::ycsb;
  data.key_format = draft.key_format.value_or(sized_ycsb_key ? KeyFormat::random : data.key_format);
  require(!draft.key_size_given || data.key_format != KeyFormat::ycsb,
          "key-size cannot be set with key-format ycsb");

  data.records = draft.records.value_or(100'000);
  if (draft.record_size) {
    const std::uint64_t key = whole(std::round(mean_sizes(data).key));
    require(draft.record_size->min >= key,
            "record-size includes the key, so it must be at least " + std::to_string(key));
    data.value_size.min = draft.record_size->min - key;
    data.value_size.max = draft.record_size->max - key;
  }
  data.fields = std::clamp<std::uint64_t>(data.value_size.min, 1, data.fields);
  job.sizes = mean_sizes(data);
  if (!draft.records) {
    data.records = std::max<std::uint64_t>(1, whole(real(draft.size) / job.sizes.record()));
    job.sizes = mean_sizes(data);
  }
  job.engine.data_bytes = whole(std::round(real(data.records) * job.sizes.record()));
}

void check_keys(const Job& job, const EngineFamily& family) {
  const Range& size = job.data.key_size;
  require(size.max <= family.max_key_size, "key-size: " + family.name + " takes keys of up to " +
                                               std::to_string(family.max_key_size) + " B");
  if (size.min >= 8) return;
  const bool grows = job.access.has(OpKind::insert) && !job.access.fill;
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
  if (schedule.latency_sample != 0) return;
  const bool long_scans =
      access.full_scan || (access.has(OpKind::scan) && access.scan_length.max > 1000);
  const bool slow = schedule.rate > 0 || job.engine.wal == Wal::sync || access.batch_size > 1 ||
                    long_scans || schedule.ops.value_or(UINT64_MAX) <= 100'000;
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
  resolve_sizes(draft, job);
  check_keys(job, family);
  job.engine.reads = job.access.reads(job.data);
  job.engine.writes = job.access.writes();
  resolve_setup(draft, job);
  resolve_schedule(job);
  return job;
}

}  // namespace deltaleaf::bench
