#include <algorithm>

#include "engines/registry.h"
#include "run/stages.h"

namespace deltaleaf::bench {
namespace {

void measure_window(Rig& rig, Drive& drive, Measurement& result) {
  Engine& engine = rig.engine();
  rig.begin(Stage::window, rig.job().access);
  engine.begin_stats();
  rig.meter().write_map().restart();
  const std::uint64_t checkpoints = engine.checkpoints();
  const std::optional<std::uint64_t> stored = process_bytes_stored();
  const double cpu_seconds = process_cpu_seconds();
  result.start = rig.sample("window");

  run_window(rig, drive, result);
  rig.settle();

  result.settled = rig.sample("settle");
  result.cpu_seconds = process_cpu_seconds() - cpu_seconds;
  if (stored && !rig.job().emulated()) {
    result.kernel_bytes_written = process_bytes_stored().value_or(*stored) - *stored;
  }
  result.checkpoints = engine.checkpoints() - checkpoints;
}

void measure_memory(const Rig& rig, Measurement& result) {
  const ProcessMemory& before = rig.baseline();
  const ProcessMemory after = process_memory();
  // Pages of code come in as they are first used. An engine that maps its file has its cache there.
  const std::uint64_t code =
      family_of(rig.job().engine.name).hooked ? after.from_files : before.from_files;
  const std::uint64_t not_engine = before.resident - before.from_files + code;
  result.baseline_rss = before.resident;
  result.peak_rss = after.peak;
  result.engine_peak_memory = after.peak - std::min(after.peak, not_engine);
}

void measure_closed_files(Rig& rig, const OpenEngine& open, Measurement& result) {
  const EngineConfig& config = rig.job().engine;
  if (!std::filesystem::is_directory(config.place)) return;
  result.closed_size = rig.meter().space(config.place).logical;
  if (!config.shrink_at_end) return;
  rig.reopen(open);
  rig.engine().shrink();
  // A store that lost records would be smaller still.
  rig.verify(result.work);
  rig.close();
  result.shrunk_size = rig.meter().space(config.place).logical;
}

}  // namespace

Measurement measure(const Job& job, const OpenEngine& open, Drive& drive,
                    const std::string& label) {
  Measurement result;
  Rig rig(job, open, result.timeline, label);
  const double host_bytes_per_sec = warm_up(rig, result);
  const Sample warm = rig.sample("warmup");
  result.warmup_ops = warm.ops;
  result.warmup_seconds = warm.seconds;

  drive.begin([&rig] { return rig.meter().counters(); }, host_bytes_per_sec);
  measure_window(rig, drive, result);
  measure_memory(rig, result);
  result.drive = drive.end();

  rig.add_totals_to(result.work);
  result.write_map = rig.meter().write_map().grid();
  result.engine_version = rig.engine().version();
  result.engine_options = rig.engine().options();
  result.engine_stats = rig.engine().stats();
  // Live bytes are known at the end, so where they grow the space must be that of the end too.
  if (job.access.grows()) {
    result.mean_space = result.settled.space;
    if (result.drive_gave_space)
      result.mean_space.physical = result.drive.space_physical.value_or(0);
  }
  result.live_bytes = rig.verify(result.work);
  rig.close();
  measure_closed_files(rig, open, result);
  return result;
}

}  // namespace deltaleaf::bench
