#include "config/workloads.h"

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
    draft.record_size.reset();
  }
}

}  // namespace deltaleaf::bench
