#include "store.h"

#include "drives.h"
#include "options.h"
#include "reports.h"

namespace deltaleaf::python {
namespace {

std::uint32_t create_tree(Store& store, nb::handle name, const nb::dict& keywords) {
  const std::string text = text_from(name, "a tree's name");
  // A store that has closed would never let go of the operator's function.
  store.check_usable(Access::write);
  // Even empty options would take the place of those that were given at the open.
  std::optional<TreeOptions> options;
  if (!keywords.empty()) options = tree_options_from(keywords, store.callbacks());
  return store.run(Access::write, [&] {
    Db& db = store.db();
    return value_of(options ? db.create_tree(text, *options) : db.create_tree(text)).id;
  });
}

void drop_tree(Store& store, nb::handle name) {
  const std::string text = text_from(name, "a tree's name");
  store.run(Access::write, [&] { check(store.db().drop_tree(text)); });
}

nb::object merge_operator_name(Store& store, std::uint32_t tree) {
  const std::string name =
      store.run(Access::read, [&] { return value_of(store.db().merge_operator_name({tree})); });
  return name.empty() ? nb::none() : text_of(name);
}

nb::object estimate(Store& store, std::uint32_t tree, nb::handle begin, nb::handle end) {
  const KeyRange range = range_from(begin, end);
  return report_of(
      store.run(Access::read, [&] { return value_of(store.db().estimate({tree}, range)); }));
}

}  // namespace

Store::Store(nb::handle place, const nb::dict& keywords) {
  Keywords given(keywords);
  given.read("sync", syncs_);
  const Options options = options_from(given, callbacks_);
  is_read_only_ = options.read_only;
  const Place where(place);
  CallbackScope::check_allowed(*this, Access::write);
  without_gil([&] {
    db_ = value_of(where.device ? Db::open(where.device, options) : Db::open(where.path, options));
  });
}

Tree Store::open_tree(std::string_view name) {
  return run(Access::read, [&] { return value_of(db_->open_tree(name)); });
}

bool Store::get(Tree tree, std::string_view key, std::string& value) {
  return run(Access::read, [&] { return value_of(db_->get_into(tree, key, value)); });
}

Cursor Store::cursor(const CursorOptions& options) {
  return run(Access::read, [&] { return db_->cursor(options); });
}

void Store::put(Tree tree, std::string_view key, std::string_view value, const WriteTerms& terms) {
  run(Access::write, [&] { check(db_->put(tree, key, value, options_for(terms))); });
}

void Store::merge(Tree tree, std::string_view key, std::string_view operand,
                  const WriteTerms& terms) {
  run(Access::write, [&] { check(db_->merge(tree, key, operand, options_for(terms))); });
}

void Store::remove(Tree tree, std::string_view key, const WriteTerms& terms) {
  run(Access::write, [&] { check(db_->remove(tree, key, options_for(terms))); });
}

void Store::remove_range(Tree tree, const KeyRange& range) {
  run(Access::write, [&] { check(db_->remove_range(tree, range)); });
}

// The library refuses to sync a read-only store, but shelve syncs whatever it closes.
void Store::sync() {
  run(Access::write, [&] { check(is_read_only_ ? Status{} : db_->sync()); });
}

void Store::close() {
  CallbackScope::check_allowed(*this, Access::write);
  mark_closed();
  const Status closed = without_gil([&] { return db_->close(); });
  // The last checkpoint needed the merge operators.
  callbacks_.release();
  check(closed);
}

nb::class_<Store, Target> bind_store(nb::module_& module) {
  const auto any = nb::arg().none();
  return nb::class_<Store, Target>(module, "Store", nb::is_weak_referenceable())
      .def(nb::init<nb::handle, const nb::dict&>(), any, any)
      .def("create_tree", create_tree, any, any)
      .def("sync", &Store::sync)
      .def("drop_tree", drop_tree, any)
      .def("merge_operator_name", merge_operator_name)
      .def("estimate", estimate, any, any, any)
      .def_prop_ro("calls_python", [](Store& store) { return !store.callbacks().empty(); });
}

}  // namespace deltaleaf::python
