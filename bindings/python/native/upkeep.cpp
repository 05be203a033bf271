// The calls that work on a whole store. Ctrl-C ends those that the library reports progress for.

#include "deltaleaf/metrics.h"
#include "drives.h"
#include "options.h"
#include "reports.h"
#include "store.h"

namespace deltaleaf::python {
namespace {

void checkpoint(Store& store) {
  store.run(Access::write, [&] { check(store.db().checkpoint()); });
}

template <Status (Db::*work)(const Progress&)>
void rewrite(Store& store, nb::handle on_progress) {
  const Progress progress = interruptible_progress(&store, on_progress);
  store.run(Access::write, [&] { check((store.db().*work)(progress)); });
}

void back_up(Store& store, nb::handle copy, nb::handle compression, nb::handle on_progress) {
  const Place where(copy);
  const std::optional<Compression> asked = compression_from(compression);
  const Progress progress = interruptible_progress(&store, on_progress);
  store.run(Access::read, [&] {
    const Db& db = store.db();
    const Compression layout = asked ? *asked : db.stats().compression;
    check(where.device ? db.backup_as(layout, where.device, progress)
                       : db.backup_as(layout, where.path, progress));
  });
}

nb::object verify(Store& store, nb::handle on_progress) {
  const Progress progress = interruptible_progress(&store, on_progress);
  VerifyReport report;
  // It waits for checkpoints as a write does.
  store.run(Access::write, [&] { check(store.db().verify(report, progress)); });
  return report_of(report);
}

void refresh(Store& store) {
  store.run(Access::write, [&] { check(store.db().refresh()); });
}

Stats stats_of(Store& store, bool with_trees) {
  return store.run(Access::read, [&] {
    return with_trees ? value_of(store.db().stats_with_trees()) : store.db().stats();
  });
}

nb::object prometheus_text(const nb::dict& stores) {
  std::vector<NamedStats> all;
  for (const auto [name, store] : stores) {
    all.push_back({text_from(name, "a store's name"), stats_of(nb::cast<Store&>(store), true)});
  }
  return text_of(to_prometheus(all));
}

nb::object salvage_store(nb::handle store, nb::handle copy, nb::handle on_progress,
                         const nb::dict& keywords) {
  const std::string from = path_from(store);
  const std::string to = path_from(copy);
  Callbacks callbacks;
  Keywords given(keywords);
  const Options options = options_from(given, callbacks);
  const Progress progress = interruptible_progress(nullptr, on_progress);
  return report_of(without_gil([&] { return value_of(salvage(from, to, options, progress)); }));
}

}  // namespace

void bind_upkeep(nb::module_& module, nb::class_<Store, Target> store_class) {
  const auto any = nb::arg().none();
  store_class.def("checkpoint", checkpoint)
      .def("compact", rewrite<&Db::compact>, any)
      .def("shrink", rewrite<&Db::shrink>, any)
      .def("backup", back_up, any, any, any)
      .def("verify", verify, any)
      .def("refresh", refresh)
      .def("stats",
           [](Store& store, bool with_trees) { return report_of(stats_of(store, with_trees)); })
      .def("stats_as_json", [](Store& store) { return text_of(to_json(stats_of(store, true))); });
  module.def("stats_for_prometheus", prometheus_text);
  module.def("salvage", salvage_store, any, any, any, any);
}

}  // namespace deltaleaf::python
