#include "run/work_counts.h"

namespace deltaleaf::bench {

void WorkTotals::clear() {
  ops = {};
  commits = scanned_records = inserted_bytes = 0;
  read_latency.clear();
  write_latency.clear();
}

void WorkTotals::merge(const WorkTotals& other) {
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) ops.values[kind] += other.ops.values[kind];
  commits += other.commits;
  scanned_records += other.scanned_records;
  inserted_bytes += other.inserted_bytes;
  read_latency.merge(other.read_latency);
  write_latency.merge(other.write_latency);
}

}  // namespace deltaleaf::bench
