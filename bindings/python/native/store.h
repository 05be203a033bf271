#pragma once

#include <optional>

#include "deltaleaf/db.h"
#include "target.h"

namespace deltaleaf::python {

/// An open Db. It stays until this is destroyed, so closing it leaves other threads' calls to the
/// library, which ends them with ErrorCode::closed.
class Store final : public Target {
 public:
  /// `place` is a path or an emulated drive.
  Store(nb::handle place, const nb::dict& keywords);
  ~Store() override { destroy_without_gil(db_); }

  Tree open_tree(std::string_view name) override;
  bool get(Tree tree, std::string_view key, std::string& value) override;
  Cursor cursor(const CursorOptions& options) override;
  void put(Tree tree, std::string_view key, std::string_view value,
           const WriteTerms& terms) override;
  void merge(Tree tree, std::string_view key, std::string_view operand,
             const WriteTerms& terms) override;
  void remove(Tree tree, std::string_view key, const WriteTerms& terms) override;
  void remove_range(Tree tree, const KeyRange& range) override;
  void close() override;

  void sync();

  /// It may be called only without the GIL, as inside run().
  Db& db() { return *db_; }
  Callbacks& callbacks() { return callbacks_; }
  [[nodiscard]] WriteOptions options_for(const WriteTerms& terms) const {
    return {terms.sync.value_or(syncs_), terms.expiry.ttl, terms.expiry.expires_at};
  }

 private:
  Callbacks callbacks_;
  bool syncs_ = WriteOptions().sync;
  bool is_read_only_ = false;
  std::optional<Db> db_;
};

nb::class_<Store, Target> bind_store(nb::module_& module);
void bind_upkeep(nb::module_& module, nb::class_<Store, Target> store_class);
void bind_backups(nb::module_& module);
void bind_snapshot(nb::module_& module);
void bind_transaction(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_bulk_load(nb::module_& module);

}  // namespace deltaleaf::python
