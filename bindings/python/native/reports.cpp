#include "reports.h"

#include <concepts>

#include "bytes.h"

namespace deltaleaf::python {
namespace {

struct Field {
  Field(const char* field_name, nb::object object) : name(field_name), value(std::move(object)) {}
  Field(const char* field_name, const std::string& text) : Field(field_name, text_of(text)) {}
  Field(const char* field_name, std::integral auto number) : Field(field_name, nb::cast(number)) {}
  Field(const char* field_name, std::chrono::duration<double> time)
      : Field(field_name, nb::cast(time.count())) {}

  const char* name;
  nb::object value;
};

nb::object dataclass(const char* name, std::initializer_list<Field> fields) {
  const nb::dict keywords;
  for (const Field& field : fields) keywords[field.name] = field.value;
  return call_python(nb::getattr(nb::module_::import_("deltaleaf.reports"), name), {}, keywords);
}

template <class Items, class Convert>
nb::object list_of(const Items& items, Convert convert) {
  nb::list all;
  for (const auto& item : items) all.append(convert(item));
  return all;
}

nb::object number_of(std::uint64_t number) { return nb::cast(number); }

nb::object part_of(const Histogram& histogram) {
  return dataclass("Histogram", {{"count", histogram.count},
                                 {"total", histogram.total},
                                 {"p50", histogram.quantile(0.5)},
                                 {"p99", histogram.quantile(0.99)},
                                 {"p999", histogram.quantile(0.999)},
                                 {"buckets", list_of(histogram.buckets, number_of)}});
}

nb::object part_of(const Stats::Latency& latency) {
  return dataclass("Latency", {{"get", part_of(latency.get)},
                               {"commit", part_of(latency.commit)},
                               {"synced_commit", part_of(latency.synced_commit)},
                               {"flush", part_of(latency.flush)},
                               {"checkpoint", part_of(latency.checkpoint)},
                               {"device_flush", part_of(latency.device_flush)}});
}

nb::object part_of(const Stats::Stall& stall) {
  return dataclass("Stall", {{"count", stall.count}, {"time", stall.time}});
}

nb::object part_of(const Stats::Stalls& stalls) {
  return dataclass("Stalls", {{"memory", part_of(stalls.memory)},
                              {"wal", part_of(stalls.wal)},
                              {"space", part_of(stalls.space)},
                              {"exclusive", part_of(stalls.exclusive)}});
}

nb::object tree_name_or_none(const std::string& name) {
  return name.empty() ? nb::none() : text_of(name);
}

nb::object size_of_tree(const Stats::TreeSize& tree) {
  return dataclass(
      "TreeSize",
      {{"name", tree_name_or_none(tree.name)}, {"keys", tree.keys}, {"bytes", tree.bytes}});
}

std::string name_of(Event::Kind kind) {
  switch (kind) {
    case Event::Kind::stall: return "stall";
    case Event::Kind::device_full: return "device_full";
    case Event::Kind::damage: return "damage";
    case Event::Kind::read_only: break;
  }
  return "read_only";
}

nb::object part_of(const Stats::Written& written) {
  return dataclass("Written", {{"log", written.log},
                               {"page", written.page},
                               {"large_value", written.large_value},
                               {"wal", written.wal},
                               {"metadata", written.metadata}});
}

nb::object part_of(const Stats::Memory& memory) {
  return dataclass("Memory", {{"budget", memory.budget},
                              {"used", memory.used},
                              {"peak", memory.peak},
                              {"deltas", memory.deltas},
                              {"cache", memory.cache}});
}

nb::object part_of(const Stats::Space& space) {
  return dataclass("Space", {{"total", space.total},
                             {"live", space.live},
                             {"held_by_snapshots", space.held_by_snapshots},
                             {"held_by_checkpoint", space.held_by_checkpoint},
                             {"wal", space.wal},
                             {"reserve", space.reserve},
                             {"free", space.free}});
}

nb::object part_of(const LostRange& lost) {
  return dataclass("LostRange", {{"tree", tree_name_or_none(lost.tree)},
                                 {"begin", bytes_of(lost.keys.begin)},
                                 {"end", bytes_or_none(lost.keys.end)},
                                 {"cause", lost.cause}});
}

}  // namespace

nb::object report_of(const Stats& stats) {
  return dataclass("Stats", {{"format_version", stats.format_version},
                             {"format_version_at_open", stats.format_version_at_open},
                             {"page_size", stats.page_size},
                             {"log_blocks", stats.log_blocks},
                             {"max_key_size", stats.max_key_size},
                             {"compression", std::string(to_string(stats.compression))},
                             {"file_system_note", stats.file_system_note},
                             {"io_path", stats.io_path},
                             {"read_only", stats.read_only},
                             {"out_of_space", stats.out_of_space},
                             {"commits", stats.commits},
                             {"user_bytes", stats.user_bytes},
                             {"device_bytes_read", stats.device_bytes_read},
                             {"device_reads", stats.device_reads},
                             {"device_writes", stats.device_writes},
                             {"device_flushes", stats.device_flushes},
                             {"log_appends", stats.log_appends},
                             {"rebases", stats.rebases},
                             {"twig_log_appends", stats.twig_log_appends},
                             {"twig_log_drains", stats.twig_log_drains},
                             {"checkpoints", stats.checkpoints},
                             {"cuts", stats.cuts},
                             {"write_stalls", stats.write_stalls},
                             {"cache_hits", stats.cache_hits},
                             {"cache_misses", stats.cache_misses},
                             {"deltas_skipped", stats.deltas_skipped},
                             {"operands_read", stats.operands_read},
                             {"records_expired", stats.records_expired},
                             {"leaves", stats.leaves},
                             {"page_bytes", stats.page_bytes},
                             {"open_snapshots", stats.open_snapshots},
                             {"written", part_of(stats.written)},
                             {"memory", part_of(stats.memory)},
                             {"space", part_of(stats.space)},
                             {"latency", part_of(stats.latency)},
                             {"stalls", part_of(stats.stalls)},
                             {"trees", list_of(stats.trees, size_of_tree)}});
}

nb::object report_of(const RuntimeStats& stats) {
  return dataclass(
      "RuntimeStats",
      {{"stores", stats.stores}, {"threads", stats.threads}, {"memory", part_of(stats.memory)}});
}

nb::object report_of(const Event& event) {
  return dataclass(
      "Event",
      {{"kind", name_of(event.kind)}, {"message", event.message}, {"duration", event.duration}});
}

nb::object report_of(const BackupInfo& backup) {
  return dataclass("BackupInfo", {{"id", backup.id},
                                  {"made_at", backup.made_at.time_since_epoch()},
                                  {"bytes", backup.bytes},
                                  {"added_bytes", backup.added_bytes},
                                  {"damage", backup.damage}});
}

nb::object report_of(const BackupVerifyReport& report) {
  return dataclass("BackupVerifyReport", {{"backups", report.backups},
                                          {"files", report.files},
                                          {"bytes", report.bytes},
                                          {"damage", list_of(report.damage, text_of)},
                                          {"damaged_ids", list_of(report.damaged_ids, number_of)}});
}

nb::object report_of(const Estimate& estimate) {
  return dataclass("Estimate", {{"keys", estimate.keys}, {"bytes", estimate.bytes}});
}

nb::object report_of(const VerifyReport& report) {
  return dataclass("VerifyReport", {{"inner_nodes", report.inner_nodes},
                                    {"leaves", report.leaves},
                                    {"records", report.records},
                                    {"large_values", report.large_values}});
}

nb::object report_of(const SalvageReport& report) {
  const nb::object lost =
      list_of(report.lost, [](const LostRange& range) { return part_of(range); });
  return dataclass("SalvageReport", {{"records_copied", report.records_copied},
                                     {"lost", lost},
                                     {"notes", list_of(report.notes, text_of)}});
}

nb::object report_of(const EmulatorCounters& counters) {
  return dataclass("EmulatorCounters", {{"host_bytes_written", counters.host_bytes_written},
                                        {"physical_bytes_written", counters.physical_bytes_written},
                                        {"host_bytes_read", counters.host_bytes_read},
                                        {"physical_bytes_read", counters.physical_bytes_read},
                                        {"logical_space", counters.logical_space},
                                        {"physical_space", counters.physical_space},
                                        {"writes", counters.writes},
                                        {"reads", counters.reads},
                                        {"trims", counters.trims},
                                        {"flushes", counters.flushes},
                                        {"flash_bytes_written", counters.flash_bytes_written},
                                        {"flash_erases", counters.flash_erases}});
}

}  // namespace deltaleaf::python
