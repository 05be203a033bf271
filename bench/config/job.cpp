#include "config/job.h"

#include <array>
#include <sstream>

#include "util/text.h"

namespace deltaleaf::bench {
namespace {

template <class Enum>
std::string name_of(Enum value, std::initializer_list<const char*> names) {
  return std::data(names)[static_cast<std::size_t>(value)];
}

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

void add_engine(Facts& facts, const EngineConfig& engine) {
  facts.insert(facts.end(), {{"memory", engine.memory},
                             {"threads", std::uint64_t{engine.threads}},
                             {"wal", name_of(engine.wal, {"off", "async", "sync"})},
                             {"direct_io", engine.direct_io},
                             {"compact", engine.compact_after_load}});
  if (engine.page_size) facts.emplace_back("page_size", *engine.page_size);
  if (engine.log_blocks) facts.emplace_back("log_blocks", std::uint64_t{*engine.log_blocks});
  const std::string family = engine.name.substr(0, engine.name.find('-')) + ".";
  for (const auto& [name, value] : engine.own_options) facts.emplace_back(family + name, value);
}

void add_device(Facts& facts, const Job& job) {
  facts.insert(facts.end(), {{"device", job.drive.device},
                             {"precondition", std::uint64_t{job.drive.precondition}},
                             {"counters", job.drive.counters},
                             {"daily_writes", job.wear.daily_writes},
                             {"endurance", job.wear.endurance}});
  if (!job.emulated()) return;
  facts.insert(facts.end(), {{"codec", std::string(to_string(job.packing.codec))},
                             {"level", static_cast<std::uint64_t>(job.packing.level)},
                             {"min_stored_size", std::uint64_t{job.packing.min_stored_size}},
                             {"rounding", std::uint64_t{job.packing.rounding}},
                             {"block_overhead", std::uint64_t{job.packing.block_overhead}}});
}

}  // namespace

Facts describe(const Job& job) {
  Facts facts;
  add_data(facts, job);
  add_work(facts, job.access);
  add_engine(facts, job.engine);
  add_schedule(facts, job.schedule);
  add_device(facts, job);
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
