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
/// While it is open, readers see the store as it was, and other threads' writes wait. The thread
/// that opened it gets ErrorCode::locked instead. Destroying it without commit() undoes it.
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

  /// Makes the load visible and durable with one checkpoint, and ends it.
  Status commit();

 private:
  friend struct internal::Access;
  explicit BulkLoader(std::unique_ptr<internal::BulkLoad> load);

  std::unique_ptr<internal::BulkLoad> load_;
};

}  // namespace deltaleaf
