#include "reports.h"

#include <concepts>

#include "bytes.h"

namespace deltaleaf::python {
namespace {

struct Field {
  Field(const char* field_name, nb::object object) : name(field_name), value(std::move(object)) {}
  Field(const char* field_name, const std::string& text) : Field(field_name, text_of(text)) {}
  Field(const char* field_name, std::integral auto number) : Field(field_name, nb::cast(number)) {}

  const char* name;
  nb::object value;
};

nb::object dataclass(const char* name, std::initializer_list<Field> fields) {
  const nb::dict keywords;
  for (const Field& field : fields) keywords[field.name] = field.value;
  return call_python(nb::getattr(nb::module_::import_("deltaleaf.reports"), name), {}, keywords);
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
  return dataclass("LostRange", {{"tree", lost.tree.empty() ? nb::none() : text_of(lost.tree)},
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
                             {"space", part_of(stats.space)}});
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
  nb::list lost;
  for (const LostRange& range : report.lost) lost.append(part_of(range));
  nb::list notes;
  for (const std::string& note : report.notes) notes.append(text_of(note));
  return dataclass("SalvageReport",
                   {{"records_copied", report.records_copied}, {"lost", lost}, {"notes", notes}});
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
