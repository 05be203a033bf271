#include "config/workloads.h"

#include "deltaleaf/options.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

struct Workload {
  std::string name;
  AccessSpec access;
  unsigned threads = 4;
};

const std::vector<Workload>& workloads() {
  using enum Distribution;
  constexpr double kThird = 1.0 / 3;
  // The shares are those of read, update, insert, read-modify-write, scan and remove.
  static const std::vector<Workload> kWorkloads = {
      {"overwrite", {.mix = {{0, 1}}}},
      {"fillseq", {.mix = {{0, 0, 1}}, .distribution = sequential, .fill = true}, 1},
      {"fillrandom", {.mix = {{0, 0, 1}}, .distribution = shuffled, .fill = true}},
      {"readrandom", {.mix = {{1}}}},
      {"scan", {.mix = {{0, 0, 0, 0, 1}}}},
      {"fullscan", {.mix = {{0, 0, 0, 0, 1}}, .full_scan = true}, 1},
      {"mixed", {.mix = {{0.5, 0.5}}}},
      {"readmodifywrite", {.mix = {{0, 0, 0, 1}}}},
      {"ycsb-a", {.mix = {{0.5, 0.5}}, .distribution = zipf}},
      {"ycsb-b", {.mix = {{0.95, 0.05}}, .distribution = zipf}},
      {"ycsb-c", {.mix = {{1}}, .distribution = zipf}},
      {"ycsb-d", {.mix = {{0.95, 0, 0.05}}, .distribution = latest}},
      {"ycsb-e", {.mix = {{0, 0, 0.05, 0, 0.95}}, .distribution = zipf, .scan_length = {1, 100}}},
      {"ycsb-f", {.mix = {{0.5, 0, 0, 0.5}}, .distribution = zipf}},
      {"mixgraph",
       {.mix = {{0.83, 0.14, 0, 0, 0.03}},
        .distribution = mixgraph,
        .scan_length = {.min = 1, .max = 10'000, .pareto = Pareto{2.517, 14.236}}}},
      {"queue",
       {.mix = {{0, 0, kThird, 0, kThird, kThird}},
        .scan_length = {1, 1},
        .pattern = Pattern::queue},
       1},
      {"expiry", {.mix = {{0, 0.5, 0.5}}, .pattern = Pattern::expiry}},
      {"counters", {.mix = {{0, 1}}, .pattern = Pattern::counters}},
      {"index",
       {.mix = {{0, 0, 1}}, .distribution = sequential, .fill = true, .pattern = Pattern::index}},
      // YCSB's own defaults, which its workload files build on.
      {"ycsb", {.mix = {{0.95, 0.05}}, .scan_length = {1, 1000}}},
  };
  return kWorkloads;
}

}  // namespace

std::vector<std::string> workload_names() {
  std::vector<std::string> names;
  for (const Workload& workload : workloads()) names.push_back(workload.name);
  return names;
}

void apply_workload(Draft& draft, std::string_view name) {
  const Workload& workload = workloads()[choose(name, workload_names())];
  Job& job = draft.job;
  job.workload = workload.name;
  job.access = workload.access;
  job.engine.threads = workload.threads;
  if (workload.access.fill) job.schedule.checkpoints = 1;
  if (workload.name.starts_with("ycsb")) {
    job.data.key_format = KeyFormat::ycsb;
    job.data.fields = 10;
    job.data.value_size = {1000, 1000};
    job.data.printable = true;
    draft.record_size.reset();
  } else if (workload.name == "mixgraph") {
    job.data.key_size = {48, 48};
    job.data.value_size = {.min = 10, .max = 1024, .pareto = Pareto{0.2615, 25.45}};
    draft.record_size.reset();
  } else if (workload.name == "queue") {
    // A warm-up would hide how the first pops differ from the last.
    job.schedule.warmup = {Warmup::Kind::none};
  } else if (workload.name == "expiry") {
    draft.record_size = Range{128, 128};
  } else if (workload.name == "counters") {
    job.data.value_size = {8, 8};
    draft.record_size.reset();
  } else if (workload.name == "index") {
    // It stands for a program that sets no options.
    job.engine.wal = Wal::async;
    job.engine.memory = Options{}.memory_budget;
    draft.memory_factor = 0;
    draft.record_size = Range{512, 512};
  }
}

void apply_trace(Draft& draft, std::string_view file) {
  Job& job = draft.job;
  draft.trace_file = file;
  job.workload = "trace";
  job.access.pattern = Pattern::trace;
  job.engine.threads = 1;
  job.schedule.warmup = {Warmup::Kind::none};
  job.data.value_size = {100, 100};
  draft.record_size.reset();
}

}  // namespace deltaleaf::bench
