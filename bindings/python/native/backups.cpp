// Incremental backups and streams. Ctrl-C ends them.

#include "deltaleaf/backups.h"

#include "drives.h"
#include "options.h"
#include "reports.h"
#include "store.h"

namespace deltaleaf::python {
namespace {

// A keyword's checks, for an argument that comes by itself.
std::uint64_t count_from(nb::handle given, const char* name) {
  const nb::dict one;
  one[name] = given;
  std::uint64_t count = 0;
  Keywords(one).read(name, count);
  return count;
}

RestoreOptions restore_options_from(const nb::dict& keywords) {
  Keywords given(keywords);
  RestoreOptions options;
  given.read("id", options.id);
  given.read("replace", options.replace);
  options.compression = compression_from(given.take("compression"));
  given.refuse_unread();
  return options;
}

nb::object add_to_backups(Store& store, nb::handle folder, nb::handle on_progress,
                          const nb::dict& keywords) {
  const std::string path = path_from(folder);
  Keywords given(keywords);
  BackupOptions options;
  given.read("full", options.full);
  given.read("adopt", options.adopt);
  const Progress progress = interruptible_progress(&store, on_progress);
  return report_of(store.run(
      Access::read, [&] { return value_of(add_backup(store.db(), path, options, progress)); }));
}

nb::list backups_in(nb::handle folder) {
  const std::string path = path_from(folder);
  nb::list all;
  for (const BackupInfo& backup : without_gil([&] { return value_of(list_backups(path)); })) {
    all.append(report_of(backup));
  }
  return all;
}

nb::object examine_backups(nb::handle folder, nb::handle id, nb::handle on_progress) {
  const std::string path = path_from(folder);
  const std::uint64_t which = count_from(id, "id");
  const Progress progress = interruptible_progress(nullptr, on_progress);
  BackupVerifyReport report;
  const Status status = without_gil([&] { return verify_backups(path, report, which, progress); });
  if (!status && (report.damage.empty() || status.error().code() != ErrorCode::corruption))
    check(status);
  return report_of(report);
}

template <Result<std::uint64_t> (*drop)(const std::filesystem::path&, std::uint64_t)>
std::uint64_t drop_backups(nb::handle folder, nb::handle number, const char* name) {
  const std::string path = path_from(folder);
  const std::uint64_t count = count_from(number, name);
  return without_gil([&] { return value_of(drop(path, count)); });
}

nb::object restore_from_backups(nb::handle folder, nb::handle store, nb::handle on_progress,
                                const nb::dict& keywords) {
  const std::string path = path_from(folder);
  const Place to(store);
  const RestoreOptions options = restore_options_from(keywords);
  const Progress progress = interruptible_progress(nullptr, on_progress);
  return report_of(without_gil([&] {
    return value_of(to.device ? restore_backup(path, to.device, options, progress)
                              : restore_backup(path, to.path, options, progress));
  }));
}

// What the stream raises passes through the library, as that of a progress function does.

void write_to_stream(Store& store, nb::handle write, nb::handle on_progress) {
  const Progress progress = interruptible_progress(&store, on_progress);
  const StreamWriter writer = [write](std::string_view bytes) {
    const GilHeld held;
    const CallbackScope scope;
    call_python(write, {bytes_of(bytes).ptr()});
    return Status{};
  };
  store.run(Access::read, [&] { check(write_backup_stream(store.db(), writer, progress)); });
}

void restore_from_stream(nb::handle read, nb::handle store, nb::handle on_progress,
                         const nb::dict& keywords) {
  const Place to(store);
  const RestoreOptions options = restore_options_from(keywords);
  const Progress progress = interruptible_progress(nullptr, on_progress);
  const StreamReader reader = [read](std::span<char> buffer) -> Result<std::size_t> {
    const GilHeld held;
    const nb::object given = call_python(read, {nb::int_(buffer.size()).ptr()});
    const Bytes bytes(given, "what the stream gives");
    if (std::string_view(bytes).size() > buffer.size()) {
      return Error(ErrorCode::invalid_argument, "the stream gave more than it was asked for");
    }
    return std::string_view(bytes).copy(buffer.data(), buffer.size());
  };
  without_gil([&] {
    check(to.device ? restore_backup_stream(reader, to.device, options, progress)
                    : restore_backup_stream(reader, to.path, options, progress));
  });
}

}  // namespace

void bind_backups(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("add_backup", add_to_backups, any, any, any, any)
      .def("list_backups", backups_in, any)
      .def("examine_backups", examine_backups, any, any, any)
      .def(
          "prune_backups",
          [](nb::handle folder, nb::handle keep) {
            return drop_backups<prune_backups>(folder, keep, "keep");
          },
          any, any)
      .def(
          "remove_backup",
          [](nb::handle folder, nb::handle id) {
            return drop_backups<remove_backup>(folder, id, "id");
          },
          any, any)
      .def("restore_backup", restore_from_backups, any, any, any, any)
      .def("write_backup_stream", write_to_stream, any, any, any)
      .def("restore_backup_stream", restore_from_stream, any, any, any, any);
}

}  // namespace deltaleaf::python
