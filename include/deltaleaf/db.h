#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltaleaf/bulk_loader.h"
#include "deltaleaf/cursor.h"
#include "deltaleaf/device.h"
#include "deltaleaf/export.h"
#include "deltaleaf/options.h"
#include "deltaleaf/reports.h"
#include "deltaleaf/snapshot.h"
#include "deltaleaf/stats.h"
#include "deltaleaf/status.h"
#include "deltaleaf/transaction.h"
#include "deltaleaf/tree.h"
#include "deltaleaf/write_batch.h"

namespace deltaleaf {

namespace internal {
class Engine;
class EngineOf;
class Follower;
}  // namespace internal

/// The library's version, such as "1.1.0". The text is static and ends in a zero byte.
DELTALEAF_API std::string_view version();

/// An ordered key-value store in one file or device. Keys and values are any bytes, and keys sort
/// bytewise. Threads may share a Db. Calls without a Tree use the default tree.
class DELTALEAF_API Db {
 public:
  /// Opens or creates a store, and recovers it after a crash. A path has one writer at a time,
  /// and any number of read-only opens. Each of those sees one moment, which has every commit that
  /// was synced before it opened.
  static Result<Db> open(const std::filesystem::path& path, const Options& options = {});
  static Result<Db> open(std::shared_ptr<Device> device, const Options& options = {});

  Db(Db&& other) noexcept;
  Db& operator=(Db&& other) noexcept;
  /// Closes the store. Call close() to learn whether that worked.
  ~Db();

  // Writes. One that fails with ErrorCode::io, or with a message that says so, is in doubt: it may
  // still take effect, whole and in its place in the order. Any other failure changed nothing.

  Status put(std::string_view key, std::string_view value, WriteOptions options = {}) {
    return put(Tree{}, key, value, options);
  }
  Status put(Tree tree, std::string_view key, std::string_view value, WriteOptions options = {});
  /// Has the tree's MergeOperator change the key's value, and reads nothing. A record keeps its
  /// expiry; one that the merge creates gets that of `options`, or else its tree's default.
  Status merge(std::string_view key, std::string_view operand, WriteOptions options = {}) {
    return merge(Tree{}, key, operand, options);
  }
  Status merge(Tree tree, std::string_view key, std::string_view operand,
               WriteOptions options = {});

  /// Removing a missing key succeeds.
  Status remove(std::string_view key, WriteOptions options = {}) {
    return remove(Tree{}, key, options);
  }
  Status remove(Tree tree, std::string_view key, WriteOptions options = {});
  /// All or nothing, across trees too. A batch past max_batch_size() goes straight to the leaves
  /// while other writers wait, and is durable on return.
  Status write(const WriteBatch& batch, WriteOptions options = {});
  /// The largest commit that stays in memory: a quarter of the budget, up to 256 MiB. Each change
  /// counts its key, 16 B, and its value, or another 16 B if the value is large and so has blocks
  /// of its own.
  [[nodiscard]] std::size_t max_batch_size() const;

  /// One synced commit, whatever the range holds. Leaves wholly inside it are dropped unread,
  /// unless they own large values. A WriteBatch can remove a range without a sync.
  Status remove_range(const KeyRange& range) { return remove_range(Tree{}, range); }
  Status remove_range(Tree tree, const KeyRange& range);

  [[nodiscard]] Transaction begin_transaction();
  Result<BulkLoader> begin_bulk_load();

  // Reads.

  Result<std::optional<std::string>> get(std::string_view key) const { return get(Tree{}, key); }
  Result<std::optional<std::string>> get(Tree tree, std::string_view key) const;
  /// Reuses the memory of `value`, so a cached read allocates nothing. False if the key is missing.
  Result<bool> get_into(std::string_view key, std::string& value) const {
    return get_into(Tree{}, key, value);
  }
  Result<bool> get_into(Tree tree, std::string_view key, std::string& value) const;
  /// The values at one moment, in the order of `keys`. The device reads go out in batches.
  Result<std::vector<std::optional<std::string>>> multi_get(
      std::span<const std::string_view> keys) const {
    return multi_get(Tree{}, keys);
  }
  Result<std::vector<std::optional<std::string>>> multi_get(
      Tree tree, std::span<const std::string_view> keys) const {
    return snapshot().multi_get(tree, keys);
  }
  /// From inner nodes and pending deltas, without reading a leaf. After compact() it is off by at
  /// most one leaf at each end, and 2%. Until then, deltas may be miscounted.
  Result<Estimate> estimate(const KeyRange& range = {}) const { return estimate(Tree{}, range); }
  Result<Estimate> estimate(Tree tree, const KeyRange& range = {}) const;

  /// Sees the store as it is now, whatever is written later.
  [[nodiscard]] Cursor cursor(const CursorOptions& options = {}) const;
  [[nodiscard]] Snapshot snapshot() const;
  /// Moves a read-only store on to a moment that has every commit synced so far. Open cursors and
  /// snapshots keep theirs. If it fails, reads go on at a moment no older than before. For a writer
  /// it does nothing.
  Status refresh();

  // Named trees. A name is 1 to kMaxTreeNameSize bytes. Writing to a dropped tree fails with
  // ErrorCode::not_found, and reading it finds nothing.

  /// Opens the tree, and first creates it, as a synced commit, if it is missing.
  Result<Tree> create_tree(std::string_view name);
  /// The same, with options that take the place of those in Options::trees.
  Result<Tree> create_tree(std::string_view name, const TreeOptions& options);
  /// The name of the operator that the tree has recorded. Empty before its first merge.
  Result<std::string> merge_operator_name(Tree tree = {}) const;
  Result<Tree> open_tree(std::string_view name) const { return snapshot().open_tree(name); }
  /// Removes the tree and its keys, atomically and durably.
  Status drop_tree(std::string_view name);
  Result<std::vector<std::string>> tree_names() const { return snapshot().tree_names(); }

  // Upkeep.

  /// Makes every earlier commit durable. With the WAL off, this is a checkpoint.
  Status sync();
  /// Writes every earlier commit to its leaf, makes that durable, and frees the space that the
  /// last checkpoint held. Writers go on. The store takes the checkpoints that it needs by itself.
  Status checkpoint();
  /// Writes one moment of the store to a new store, with full pages, while writers go on. It
  /// refuses a path that exists, and leaves nothing there if it fails.
  Status backup(const std::filesystem::path& copy, const Progress& progress = {}) const;
  /// The same, onto a blank device.
  Status backup(std::shared_ptr<Device> copy, const Progress& progress = {}) const;
  /// The same two, for a copy that has this layout in place of the store's own.
  Status backup_as(Compression compression, const std::filesystem::path& copy,
                   const Progress& progress = {}) const;
  Status backup_as(Compression compression, std::shared_ptr<Device> copy,
                   const Progress& progress = {}) const;
  /// Folds each leaf's log into its page, while writers go on. A read from the device then takes
  /// one frame of the page. It can rewrite the whole store, so it suits data that will now be
  /// mostly read.
  Status compact(const Progress& progress = {});
  /// Moves data to the front of the file and cuts off the rest. Writers wait meanwhile, and space
  /// that open snapshots hold stays.
  Status shrink(const Progress& progress = {});
  /// Reads the store from the device, and checks every checksum, the key order, and that each
  /// block is used once or free. Damage is ErrorCode::corruption, with a message that names it.
  Status verify() const;
  /// The same, with all that it found in `report`.
  Status verify(VerifyReport& report, const Progress& progress = {}) const;
  /// The extent that `key` belongs to, without pending deltas. ErrorCode::not_found if none does.
  Result<ExtentReport> inspect(std::string_view key) const { return inspect(Tree{}, key); }
  Result<ExtentReport> inspect(Tree tree, std::string_view key) const;
  /// It reads nothing from the device.
  [[nodiscard]] Stats stats() const;
  /// The same with Stats::trees, for which it may read a few inner nodes for each tree.
  Result<Stats> stats_with_trees() const;

  /// Takes a last checkpoint and lets go of the device, even if that fails. Later calls, and
  /// cursors, snapshots and transactions still open, get ErrorCode::closed; close() does nothing.
  Status close();

 private:
  friend class internal::EngineOf;

  Db() = default;
  template <class Place>
  static Result<Db> open_at(Place&& place, const Options& options);

  // A writer has the first, and a read-only store the second.
  std::shared_ptr<internal::Engine> engine_;
  std::shared_ptr<internal::Follower> follower_;
};

/// Copies all that is readable from a damaged store to a new one, and never writes to the source.
/// Of `options` it uses the budget and the I/O switches.
DELTALEAF_API Result<SalvageReport> salvage(const std::filesystem::path& store,
                                            const std::filesystem::path& copy,
                                            const Options& options = {},
                                            const Progress& progress = {});

}  // namespace deltaleaf
