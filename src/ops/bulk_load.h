#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "ops/overhaul.h"
#include "runtime/writer.h"
#include "tree/read/reader.h"

namespace deltaleaf::internal {

/// Ordinary puts, gathered into commits that skip the WAL. If it starts with a new tree, that is
/// hidden until it ends, and other writers go on. With a put to a tree that was there before, it
/// becomes an Overhaul.
class BulkLoad {
 public:
  struct Parts {
    const MaintenanceParts& maintenance;
    Pacer& pacer;
    Writer& writer;
    Reader& reader;
    TreeSettings& settings;
  };

  /// `store` owns the parts, and is kept for as long as the load.
  static Result<std::unique_ptr<BulkLoad>> begin(std::shared_ptr<void> store, const Parts& parts);
  BulkLoad(const BulkLoad&) = delete;
  BulkLoad& operator=(const BulkLoad&) = delete;
  ~BulkLoad() { end(); }

  Result<Tree> create_tree(std::string_view name);
  Status put(Tree tree, std::string_view key, std::string_view value, const Expiry& expiry = {});

  /// For a load of nothing but another store's records. It must come before any blocks are claimed.
  Status begin_copy();
  /// Takes one of those. A large value is in this store already.
  Status put_stored(const Record& record);

  Status commit();

  [[nodiscard]] bool in_forked_child() const { return state_.in_forked_child(); }

 private:
  BulkLoad(std::shared_ptr<void> store, const Parts& parts)
      : store_(std::move(store)), parts_(parts), state_(parts.maintenance.tree.storage().state) {}

  Status check_active();
  [[nodiscard]] Commit terms() const {
    return {.skips_wal = true, .is_exclusive = overhaul_ != nullptr};
  }
  Result<Tree> make_hidden_tree();
  Result<Tree> make_tree_in_overhaul();
  Status admit_tree(Tree tree);
  Status stop_writers();
  Status begin_overhaul();
  Status submit_if_full();
  Status submit();
  Status commit_overhaul();
  Status commit_hidden_trees();
  Status flush(Tree tree);
  void show_trees(std::string& changes) const;

  /// A failure that may have lost a put ends the load.
  template <class Step>
  Status end_on_failure(Step step);
  void end() noexcept;

  std::shared_ptr<void> store_;
  const Parts parts_;
  StoreState& state_;
  Writer::Source source_ = Writer::Source::part;
  bool is_active_ = true;
  WriterExclusion::Hold exclusion_;
  std::unique_ptr<Overhaul> overhaul_;
  std::string changes_;
  std::map<std::string, Tree, std::less<>> created_;
  std::vector<Tree> hidden_;
  // Those that it may put to as it is.
  std::set<std::uint32_t> known_trees_;
};

Error bulk_load_ended();

}  // namespace deltaleaf::internal
