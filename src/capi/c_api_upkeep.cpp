// The C API: checkpoints, backups, stats and reports.
#include "capi/c_api.h"

using namespace deltaleaf;
using namespace deltaleaf::c_api;

namespace {

deltaleaf_stats to_c(const Stats& stats) {
  deltaleaf_stats flat = {
      .format_version = stats.format_version,
      .page_size = stats.page_size,
      .log_blocks = stats.log_blocks,
      .io_path = {},
      .read_only = stats.read_only,
      .out_of_space = stats.out_of_space,
      .commits = stats.commits,
      .user_bytes = stats.user_bytes,
      .written_log = stats.written.log,
      .written_page = stats.written.page,
      .written_large_value = stats.written.large_value,
      .written_wal = stats.written.wal,
      .written_metadata = stats.written.metadata,
      .device_bytes_read = stats.device_bytes_read,
      .device_reads = stats.device_reads,
      .device_writes = stats.device_writes,
      .device_flushes = stats.device_flushes,
      .log_appends = stats.log_appends,
      .rebases = stats.rebases,
      .checkpoints = stats.checkpoints,
      .cuts = stats.cuts,
      .write_stalls = stats.write_stalls,
      .cache_hits = stats.cache_hits,
      .cache_misses = stats.cache_misses,
      .leaves = stats.leaves,
      .page_bytes = stats.page_bytes,
      .open_snapshots = stats.open_snapshots,
      .memory_budget = stats.memory.budget,
      .memory_used = stats.memory.used,
      .memory_peak = stats.memory.peak,
      .memory_deltas = stats.memory.deltas,
      .memory_cache = stats.memory.cache,
      .space_total = stats.space.total,
      .space_live = stats.space.live,
      .space_held_by_snapshots = stats.space.held_by_snapshots,
      .space_held_by_checkpoint = stats.space.held_by_checkpoint,
      .space_wal = stats.space.wal,
      .space_reserve = stats.space.reserve,
      .space_free = stats.space.free,
      .deltas_skipped = stats.deltas_skipped,
      .twig_log_appends = stats.twig_log_appends,
      .twig_log_drains = stats.twig_log_drains,
      .format_version_at_open = stats.format_version_at_open,
      .operands_read = stats.operands_read,
      .records_expired = stats.records_expired,
      .max_key_size = stats.max_key_size,
      .compression = static_cast<std::uint64_t>(stats.compression),
      .stalls_memory_ns = static_cast<std::uint64_t>(stats.stalls.memory.time.count()),
      .stalls_wal_ns = static_cast<std::uint64_t>(stats.stalls.wal.time.count()),
      .stalls_space_ns = static_cast<std::uint64_t>(stats.stalls.space.time.count()),
      .stalls_exclusive_ns = static_cast<std::uint64_t>(stats.stalls.exclusive.time.count()),
  };
  stats.io_path.copy(flat.io_path, sizeof(flat.io_path) - 1);
  return flat;
}

deltaleaf_verify_report to_c(const VerifyReport& report, ResultMemory& memory) {
  return {report.inner_nodes,         report.leaves,       report.records, report.large_values,
          memory.copy(report.damage), report.damage.size()};
}

deltaleaf_salvage_report to_c(const SalvageReport& report, ResultMemory& memory) {
  const auto* lost = memory.array_of(report.lost, [&memory](const LostRange& range) {
    return deltaleaf_lost_range{memory.copy(range.tree), memory.copy(range.keys.begin),
                                memory.copy(range.keys.end), memory.copy(range.cause)};
  });
  return {report.records_copied, lost, report.lost.size(), memory.copy(report.notes),
          report.notes.size()};
}

deltaleaf_extent_part to_c(const ExtentReport::Part& part, ResultMemory& memory) {
  const auto* records =
      memory.array_of(part.records, [&memory](const ExtentReport::Record& record) {
        return deltaleaf_extent_record{memory.copy(record.tree), memory.copy(record.key),
                                       memory.copy(record.value), record.large_value_size};
      });
  return {part.block, part.size, part.used_bytes, part.zero_bytes, records, part.records.size()};
}

deltaleaf_extent_report to_c(const ExtentReport& report, ResultMemory& memory) {
  const auto convert = [&memory](const ExtentReport::Part& part) { return to_c(part, memory); };
  return {.page = convert(report.page),
          .log = memory.array_of(report.log, convert),
          .log_count = report.log.size(),
          .unused_log_blocks = report.unused_log_blocks,
          .twig_log = memory.array_of(report.twig_log, convert),
          .twig_log_count = report.twig_log.size()};
}

template <class Report, class CReport>
void hand_out_report(const Report& report, CReport*& copy) {
  ResultMemory memory;
  auto* root = memory.array<CReport>(1);
  *root = to_c(report, memory);
  memory.release();
  copy = root;
}

}  // namespace

deltaleaf_code deltaleaf_sync(deltaleaf_db* db) {
  return guard([&] { return required(db).inner.sync(); });
}

deltaleaf_code deltaleaf_checkpoint(deltaleaf_db* db) {
  return guard([&] { return required(db).inner.checkpoint(); });
}

deltaleaf_code deltaleaf_backup(const deltaleaf_db* db, const char* copy,
                                const deltaleaf_progress* progress) {
  return guard([&] { return required(db).inner.backup(&required(copy), to_progress(progress)); });
}

deltaleaf_code deltaleaf_backup_to_device(const deltaleaf_db* db, const deltaleaf_device* copy,
                                          const deltaleaf_progress* progress) {
  return guard(
      [&] { return required(db).inner.backup(required(copy).inner, to_progress(progress)); });
}

deltaleaf_code deltaleaf_backup_as(const deltaleaf_db* db, uint64_t compression, const char* copy,
                                   const deltaleaf_progress* progress) {
  return guard([&] {
    return required(db).inner.backup_as(to_compression(compression), &required(copy),
                                        to_progress(progress));
  });
}

deltaleaf_code deltaleaf_compact(deltaleaf_db* db, const deltaleaf_progress* progress) {
  return guard([&] { return required(db).inner.compact(to_progress(progress)); });
}

deltaleaf_code deltaleaf_shrink(deltaleaf_db* db, const deltaleaf_progress* progress) {
  return guard([&] { return required(db).inner.shrink(to_progress(progress)); });
}

deltaleaf_code deltaleaf_get_stats(const deltaleaf_db* db, deltaleaf_stats* stats) {
  return guard([&] { required(stats) = to_c(required(db).inner.stats()); });
}

deltaleaf_code deltaleaf_file_system_note(const deltaleaf_db* db, char** note) {
  return guard([&] {
    char*& text = output(note);
    const std::string known = required(db).inner.stats().file_system_note;
    ResultMemory memory;
    text = memory.array<char>(known.size() + 1);
    std::copy_n(known.c_str(), known.size() + 1, text);
    memory.release();
  });
}

deltaleaf_code deltaleaf_verify(const deltaleaf_db* db, const deltaleaf_progress* progress,
                                deltaleaf_verify_report** report) {
  if (report != nullptr) *report = nullptr;
  return guard([&] {
    VerifyReport found;
    Status status = required(db).inner.verify(found, to_progress(progress));
    const bool finished = status || status.error().code() == ErrorCode::corruption;
    if (report != nullptr && finished) hand_out_report(found, *report);
    return status;
  });
}

deltaleaf_code deltaleaf_salvage(const char* store, const char* copy,
                                 const deltaleaf_options* options,
                                 const deltaleaf_progress* progress,
                                 deltaleaf_salvage_report** report) {
  return guard([&] {
    auto& converted = output(report);
    const Result<SalvageReport> found =
        salvage(&required(store), &required(copy), to_options(options), to_progress(progress));
    if (found) hand_out_report(*found, converted);
    return found.status();
  });
}

deltaleaf_code deltaleaf_inspect(const deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes key,
                                 deltaleaf_extent_report** report) {
  return guard([&] {
    auto& converted = output(report);
    const Result<ExtentReport> found = required(db).inner.inspect(Tree{tree}, view(key));
    if (found) hand_out_report(*found, converted);
    return found.status();
  });
}
