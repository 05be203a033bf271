#pragma once

#include <memory>
#include <string_view>

#include "deltaleaf/expiry.h"
#include "deltaleaf/export.h"
#include "deltaleaf/status.h"
#include "deltaleaf/tree.h"

namespace deltaleaf {

namespace internal {
struct Access;
class BulkLoad;
}  // namespace internal

/// Puts any amount of data into a store, all or nothing, within the budget and past the WAL.
/// Sorted keys fill their leaves and are written once. Other orders work too, more slowly; a
/// repeated or existing key takes the last value.
///
/// No reader sees any of it before commit(), and destroying it without that undoes it. Other
/// threads' writes wait, and its own thread's get ErrorCode::locked. But once it has created a
/// tree, they all go on for as long as it has put nothing to a tree that was there before.
class DELTALEAF_API BulkLoader {
 public:
  BulkLoader(BulkLoader&& other) noexcept;
  BulkLoader& operator=(BulkLoader&& other) noexcept;
  ~BulkLoader();

  /// Opens the tree, or creates it as part of the load.
  Result<Tree> create_tree(std::string_view name);
  Status put(std::string_view key, std::string_view value) { return put(Tree{}, key, value); }
  Status put(Tree tree, std::string_view key, std::string_view value);
  /// A time to live runs from this call on.
  Status put(std::string_view key, std::string_view value, const Expiry& expiry) {
    return put(Tree{}, key, value, expiry);
  }
  Status put(Tree tree, std::string_view key, std::string_view value, const Expiry& expiry);

  /// Makes the load visible and durable with one checkpoint, and ends it. It fails with
  /// ErrorCode::conflict if someone else has created one of its trees meanwhile.
  Status commit();

 private:
  friend struct internal::Access;
  explicit BulkLoader(std::unique_ptr<internal::BulkLoad> load);

  std::unique_ptr<internal::BulkLoad> load_;
};

}  // namespace deltaleaf
