#include <algorithm>
#include <thread>

#include "run/stages.h"
#include "workload/trace.h"

namespace deltaleaf::bench {
namespace {

constexpr std::uint64_t kBatchBytes = 256 * kKiB;

std::uint64_t ample_memory(const EngineConfig& engine) {
  const std::uint64_t spare = read_memory_field("/proc/meminfo", "MemAvailable") / 4;
  return std::max({engine.memory, 16 * kMiB, std::min(6 * engine.data_bytes, spare)});
}

void load_lane(const Job& job, Session& session, Lane lane, const std::atomic<bool>& stop,
               std::atomic<std::uint64_t>& loaded) {
  const AccessSpec shuffled{
      .mix = only(OpKind::insert), .distribution = Distribution::shuffled, .fill = true};
  OperationStream stream(job.data, shuffled, Stage::load, lane);
  RecordMaker maker(job.data);
  std::vector<Change> batch(whole(real(kBatchBytes) / (job.sizes.record() + 16)) + 1);
  for (std::uint64_t left = share_of(job.data.records, lane); left > 0 && !stop;) {
    const std::uint64_t count = std::min<std::uint64_t>(batch.size(), left);
    std::size_t filled = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t record = stream.next().record;
      if (job.data.trace && !job.data.trace->records[record].loaded) continue;
      Change& change = batch[filled++];
      change.key = maker.key(record);
      change.value = maker.loaded_value(record);
    }
    if (filled > 0) session.write({batch.data(), filled});
    left -= count;
    loaded += count;
  }
}

}  // namespace

void load(const Job& job, const OpenEngine& open, const std::string& label) {
  EngineConfig config = job.engine;
  config.load_memory = ample_memory(config);
  config.wal = Wal::off;
  config.threads = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  // The load's wear is not reported, so its blocks need no compressing.
  Meter meter(job.emulated() ? std::optional(Packing{.codec = Codec::none}) : std::nullopt);
  const std::unique_ptr<Engine> engine = open(config, meter);

  program::ProgressLine progress(label);
  std::atomic<std::uint64_t> loaded = 0;
  run_threads(
      config.threads,
      [&](Lane lane, const std::atomic<bool>& stop) {
        load_lane(job, *engine->session(), lane, stop, loaded);
      },
      [&] {
        progress.show("loading " + std::to_string(loaded * 100 / job.data.records) + "%");
        return true;
      });
  engine->close();
}

}  // namespace deltaleaf::bench
