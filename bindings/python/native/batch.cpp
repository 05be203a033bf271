#include "keywords.h"
#include "store.h"

namespace deltaleaf::python {
namespace {

// Adding a change only copies it and takes none of the store's locks, so it keeps the GIL.
class BatchTarget final : public Target {
 public:
  BatchTarget(Store& store, nb::handle sync)
      : Target("batch", store, Threads::one),
        db_(store.db()),
        options_(store.options_for({.sync = flag_from(sync, "sync")})) {
    check_usable(Access::write);
  }

  Tree open_tree(std::string_view name) override {
    return run(Access::read, [&] { return value_of(db_.open_tree(name)); });
  }

  void put(Tree tree, std::string_view key, std::string_view value,
           const WriteTerms& terms) override {
    usable_batch().put(tree, key, value, terms.expiry);
  }

  void merge(Tree tree, std::string_view key, std::string_view operand,
             const WriteTerms& terms) override {
    usable_batch().merge(tree, key, operand, terms.expiry);
  }

  void remove(Tree tree, std::string_view key, const WriteTerms&) override {
    usable_batch().remove(tree, key);
  }

  void remove_range(Tree tree, const KeyRange& range) override {
    usable_batch().remove_range(tree, range);
  }

  void commit() override {
    run_last([&] { check(db_.write(*batch_, options_)); });
  }

  void close() override {
    mark_closed();
    batch_.reset();
  }

 private:
  WriteBatch& usable_batch() {
    check_usable(Access::write);
    return *batch_;
  }

  Db& db_;
  WriteOptions options_;
  std::optional<WriteBatch> batch_{std::in_place};
};

}  // namespace

void bind_batch(nb::module_& module) {
  nb::class_<BatchTarget, Target>(module, "Batch")
      .def(nb::init<Store&, nb::handle>(), nb::arg(), nb::arg().none());
}

}  // namespace deltaleaf::python
