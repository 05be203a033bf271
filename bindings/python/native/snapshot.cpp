#include <algorithm>
#include <span>
#include <vector>

#include "store.h"

namespace deltaleaf::python {
namespace {

class SnapshotTarget final : public Target {
 public:
  explicit SnapshotTarget(Store& store)
      : Target("snapshot", store, Threads::many),
        snapshot_(store.run(Access::read, [&] { return store.db().snapshot(); })) {}
  ~SnapshotTarget() override { destroy_without_gil(snapshot_); }

 private:
  // Each call has a copy of its own, so another thread may close the snapshot meanwhile.
  template <class Work>
  auto read(Work work) {
    std::optional<Snapshot> copy = snapshot_;
    return run(Access::read, [&] { return work(*std::exchange(copy, std::nullopt)); });
  }

 public:
  Tree open_tree(std::string_view name) override {
    return read([&](const Snapshot& moment) { return value_of(moment.open_tree(name)); });
  }

  bool get(Tree tree, std::string_view key, std::string& value) override {
    return read(
        [&](const Snapshot& moment) { return value_of(moment.get_into(tree, key, value)); });
  }

  Cursor cursor(const CursorOptions& options) override {
    return read([&](const Snapshot& moment) { return moment.cursor(options); });
  }

  void close() override {
    mark_closed();
    destroy_without_gil(snapshot_);
  }

  // A tuple keeps its keys alive without the GIL, where another thread could empty a list.
  nb::list multi_get(std::uint32_t tree, const nb::tuple& keys) {
    constexpr std::size_t kKeysBetweenSignalChecks = 1024;
    check_usable(Access::read);
    std::vector<Bytes> held;
    for (const nb::handle key : keys) held.emplace_back(key, "a key");
    const std::vector<std::string_view> views(held.begin(), held.end());
    nb::list values;
    for (std::span rest(views); !rest.empty();) {
      run_signal_handlers();
      const std::span some = rest.first(std::min(rest.size(), kKeysBetweenSignalChecks));
      const auto found =
          read([&](const Snapshot& moment) { return value_of(moment.multi_get({tree}, some)); });
      for (const std::optional<std::string>& value : found) values.append(bytes_or_none(value));
      rest = rest.subspan(some.size());
    }
    return values;
  }

  nb::list tree_names() {
    const auto found = read([](const Snapshot& moment) { return value_of(moment.tree_names()); });
    nb::list names;
    for (const std::string& name : found) names.append(text_of(name));
    return names;
  }

 private:
  std::optional<Snapshot> snapshot_;
};

}  // namespace

void bind_snapshot(nb::module_& module) {
  nb::class_<SnapshotTarget, Target>(module, "Snapshot")
      .def(nb::init<Store&>())
      .def("multi_get", &SnapshotTarget::multi_get)
      .def("tree_names", &SnapshotTarget::tree_names);
}

}  // namespace deltaleaf::python
