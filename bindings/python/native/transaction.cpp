#include "keywords.h"
#include "store.h"

namespace deltaleaf::python {
namespace {

class TransactionTarget final : public Target {
 public:
  TransactionTarget(Store& store, nb::handle sync)
      : Target("transaction", store, Threads::one),
        db_(store.db()),
        options_(store.options_for({.sync = flag_from(sync, "sync")})),
        transaction_(store.run(Access::write, [&] { return db_.begin_transaction(); })) {}
  ~TransactionTarget() override { destroy_without_gil(transaction_); }

  Tree open_tree(std::string_view name) override {
    return run(Access::read, [&] { return value_of(db_.open_tree(name)); });
  }

  bool get(Tree tree, std::string_view key, std::string& value) override {
    return run(Access::read, [&] { return value_of(transaction_->get_into(tree, key, value)); });
  }

  Cursor cursor(const CursorOptions& options) override {
    return run(Access::read, [&] { return transaction_->cursor(options); });
  }

  void put(Tree tree, std::string_view key, std::string_view value,
           const WriteTerms& terms) override {
    run(Access::write, [&] { check(transaction_->put(tree, key, value, terms.expiry)); });
  }

  void merge(Tree tree, std::string_view key, std::string_view operand,
             const WriteTerms& terms) override {
    run(Access::write, [&] { check(transaction_->merge(tree, key, operand, terms.expiry)); });
  }

  void remove(Tree tree, std::string_view key, const WriteTerms&) override {
    run(Access::write, [&] { check(transaction_->remove(tree, key)); });
  }

  void remove_range(Tree tree, const KeyRange& range) override {
    run(Access::write, [&] { check(transaction_->remove_range(tree, range)); });
  }

  void commit() override {
    run_last([&] { check(transaction_->commit(options_)); });
  }

  void close() override {
    mark_closed();
    destroy_without_gil(transaction_);
  }

  template <Status (Transaction::*step)()>
  void savepoint() {
    run(Access::write, [&] { check((*transaction_.*step)()); });
  }

 private:
  Db& db_;
  WriteOptions options_;
  std::optional<Transaction> transaction_;
};

}  // namespace

void bind_transaction(nb::module_& module) {
  nb::class_<TransactionTarget, Target>(module, "Transaction")
      .def(nb::init<Store&, nb::handle>(), nb::arg(), nb::arg().none())
      .def("set_savepoint", &TransactionTarget::savepoint<&Transaction::set_savepoint>)
      .def("release_savepoint", &TransactionTarget::savepoint<&Transaction::release_savepoint>)
      .def("rollback_to_savepoint",
           &TransactionTarget::savepoint<&Transaction::rollback_to_savepoint>);
}

}  // namespace deltaleaf::python
