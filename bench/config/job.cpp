#include "config/job.h"

#include <array>
#include <sstream>

#include "util/text.h"
#include "workload/sample.h"
#include "workload/trace.h"

namespace deltaleaf::bench {
namespace {

Fact unless_zero(std::uint64_t count) { return count == 0 ? Fact{} : Fact{count}; }

Fact number(double value) { return value == real(whole(value)) ? Fact{whole(value)} : Fact{value}; }

std::string hex(std::uint64_t number) {
  std::ostringstream text;
  text << std::hex << number;
  return text.str();
}

void add_range(Facts& facts, const std::string& name, const Range& range) {
  if (range.min == range.max) return;
  facts.emplace_back(name + "_min", range.min);
  facts.emplace_back(name + "_max", range.max);
  facts.emplace_back(name + "_distribution", range.zipf     ? "zipf"
                                             : range.pareto ? "pareto"
                                                            : "uniform");
}

void add_data(Facts& facts, const Job& job) {
  facts.insert(
      facts.end(),
      {{"records", job.data.records},
       {"data_bytes", job.engine.data_bytes},
       {"record_size", number(job.sizes.record())},
       {"key_size", number(job.sizes.key)},
       {"value_size", number(job.sizes.value)},
       {"key_format", name_of(job.data.key_format, {"number", "random", "ycsb", "ycsb-ordered"})},
       {"compressibility", job.data.compressibility},
       {"fields", job.data.fields},
       {"seed", job.data.seed}});
  add_range(facts, "key_size", job.data.key_size);
  add_range(facts, "value_size", job.data.value_size);
  if (job.data.field_length) add_range(facts, "field_length", *job.data.field_length);
  if (job.data.printable) facts.emplace_back("printable", true);
  if (job.data.has_text_keys()) {
    const TextKeys& keys = job.data.text_keys;
    facts.insert(
        facts.end(),
        {{"key_prefix", keys.prefix}, {"key_digits", keys.digits}, {"first_record", keys.first}});
  }
}

void add_user_files(Facts& facts, const DataSpec& data) {
  if (const auto& sample = data.sample) {
    facts.insert(facts.end(), {{"values", sample->file},
                               {"values_format", sample->format},
                               {"values_count", std::uint64_t{sample->values.size()}},
                               {"values_bytes", std::uint64_t{sample->values.bytes()}},
                               {"values_digest", hex(sample->digest)}});
  }
  if (const auto& trace = data.trace) {
    facts.insert(facts.end(), {{"trace", trace->file},
                               {"trace_ops", std::uint64_t{trace->steps.size()}},
                               {"trace_digest", hex(trace->digest)}});
  }
}

void add_work(Facts& facts, const AccessSpec& access) {
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) {
    facts.emplace_back(kOpNames[kind], access.mix.values[kind]);
  }
  const Range& scan = access.scan_length;
  facts.insert(facts.end(), {{"distribution",
                              kDistributionNames.at(static_cast<std::size_t>(access.distribution))},
                             {"zipf_constant", access.zipf_constant},
                             {"scan_length", unless_zero(access.full_scan ? 0 : scan.max)},
                             {"batch_size", access.batch_size}});
  add_range(facts, "scan_length", scan);
  if (access.keys_per_read > 1) facts.emplace_back("keys_per_read", access.keys_per_read);
  if (access.whole_values) facts.emplace_back("update_fields", "all");
  if (access.distribution == Distribution::hotspot ||
      access.distribution == Distribution::exponential) {
    facts.insert(facts.end(), {{"hot_records", access.hot_records}, {"hot_ops", access.hot_ops}});
  }
}

void add_schedule(Facts& facts, const Schedule& schedule) {
  const Warmup& warmup = schedule.warmup;
  facts.insert(facts.end(),
               {{"ops", unless_zero(schedule.ops.value_or(0))},
                {"time", schedule.seconds ? Fact{*schedule.seconds} : Fact{}},
                {"passes", schedule.passes},
                {"time_limit", schedule.time_limit},
                {"warmup", name_of(warmup.kind, {"auto", "none", "ops", "seconds", "passes"})},
                {"warmup_amount", warmup.amount > 0 ? number(warmup.amount) : Fact{}},
                {"checkpoints", schedule.checkpoints},
                {"checkpoint_every", unless_zero(schedule.checkpoint_every)},
                {"latency_sample", schedule.latency_sample},
                {"rate", unless_zero(schedule.rate)}});
}

}  // namespace

Facts describe(const Job& job) {
  Facts facts;
  add_data(facts, job);
  add_user_files(facts, job.data);
  add_work(facts, job.access);
  if (job.access.pattern == Pattern::expiry) {
    facts.emplace_back("expire", job.engine.ttl_periods ? "ttl" : "range");
  }
  describe_engine(facts, job.engine);
  add_schedule(facts, job.schedule);
  describe_drive(facts, job);
  return facts;
}

std::string job_id(const Job& job) {
  std::ostringstream text;
  text << lower(job_title(job)) << ' ' << job.engine.name << ' ' << job.workload;
  for (const auto& [name, fact] : describe(job)) {
    text << ' ' << name << '=';
    std::visit(
        [&text]<class T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) text << value;
        },
        fact);
  }
  std::uint64_t hash = 0;
  for (const char c : text.str()) hash = scramble(hash + static_cast<unsigned char>(c));
  return hex(hash);
}

std::string job_title(const Job& job) {
  std::string title = job.name;
  for (const auto& [key, value] : job.sweep)
    title.append(" ").append(key).append("=").append(value);
  return printable(title);
}

}  // namespace deltaleaf::bench
