#include "store.h"

namespace deltaleaf::python {
namespace {

class BulkLoadTarget final : public Target {
 public:
  explicit BulkLoadTarget(Store& store)
      : Target("bulk load", store, Threads::one),
        loader_(store.run(Access::write, [&] { return value_of(store.db().begin_bulk_load()); })) {}
  ~BulkLoadTarget() override { destroy_without_gil(loader_); }

  Tree open_tree(std::string_view name) override {
    return run(Access::write, [&] { return value_of(loader_->create_tree(name)); });
  }

  void put(Tree tree, std::string_view key, std::string_view value,
           const WriteTerms& terms) override {
    run(Access::write, [&] { check(loader_->put(tree, key, value, terms.expiry)); });
  }

  void commit() override {
    run_last([&] { check(loader_->commit()); });
  }

  void close() override {
    mark_closed();
    destroy_without_gil(loader_);
  }

 private:
  std::optional<BulkLoader> loader_;
};

}  // namespace

void bind_bulk_load(nb::module_& module) {
  nb::class_<BulkLoadTarget, Target>(module, "BulkLoader").def(nb::init<Store&>());
}

}  // namespace deltaleaf::python
