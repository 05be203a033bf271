#include "config/job.h"

#include <array>
#include <sstream>

#include "util/text.h"

namespace deltaleaf::bench {
namespace {

Fact unless_zero(std::uint64_t count) { return count == 0 ? Fact{} : Fact{count}; }

Fact number(double value) { return value == real(whole(value)) ? Fact{whole(value)} : Fact{value}; }

void add_range(Facts& facts, const std::string& name, const Range& range) {
  if (range.min == range.max) return;
  facts.emplace_back(name + "_min", range.min);
  facts.emplace_back(name + "_max", range.max);
  facts.emplace_back(name + "_distribution", range.zipf ? "zipf" : "uniform");
}

void add_data(Facts& facts, const Job& job) {
  facts.insert(facts.end(),
               {{"records", job.data.records},
                {"data_bytes", job.engine.data_bytes},
                {"record_size", number(job.sizes.record())},
                {"key_size", number(job.sizes.key)},
                {"value_size", number(job.sizes.value)},
                {"key_format", name_of(job.data.key_format, {"number", "random", "ycsb"})},
                {"compressibility", job.data.compressibility},
                {"fields", job.data.fields},
                {"seed", job.data.seed}});
  add_range(facts, "key_size", job.data.key_size);
  add_range(facts, "value_size", job.data.value_size);
}

void add_work(Facts& facts, const AccessSpec& access) {
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) {
    facts.emplace_back(kOpNames[kind], access.mix.values[kind]);
  }
  const Range& scan = access.scan_length;
  facts.insert(facts.end(),
               {{"distribution", name_of(access.distribution,
                                         {"uniform", "zipf", "latest", "sequential", "shuffled"})},
                {"zipf_constant", access.zipf_constant},
                {"scan_length", unless_zero(access.full_scan ? 0 : scan.max)},
                {"batch_size", access.batch_size}});
  add_range(facts, "scan_length", scan);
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
  add_work(facts, job.access);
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
  std::ostringstream id;
  id << std::hex << hash;
  return id.str();
}

std::string job_title(const Job& job) {
  std::string title = job.name;
  for (const auto& [key, value] : job.sweep)
    title.append(" ").append(key).append("=").append(value);
  return printable(title);
}

}  // namespace deltaleaf::bench
