#pragma once

#include <string_view>

#include "format/record.h"
#include "runtime/commit_driver.h"

namespace deltaleaf::internal {

Status check_sizes(std::string_view key, std::string_view value);

/// Turns a caller's changes into a Commit: it checks the limits, and writes the large values.
class Writer {
 public:
  Writer(const Storage& storage, CommitDriver& driver, Pacer& pacer, Checkpointer& checkpointer)
      : storage_(storage), driver_(driver), pacer_(pacer), checkpointer_(checkpointer) {}

  [[nodiscard]] std::size_t max_batch_size() const;
  /// What a change counts toward that limit.
  [[nodiscard]] std::size_t batch_share(std::string_view key, std::string_view value) const;
  [[nodiscard]] Error batch_too_large() const;
  [[nodiscard]] bool is_large(std::string_view value) const {
    return value.size() > storage_.geometry.max_inline_value();
  }

  // Of `terms`, these use the sync flag, the exclusion and the transaction's reads.

  Status write_one(Tree tree, const Record& change, Commit terms);
  /// The changes have stored keys, and values of any size. With `check_trees`, they are a caller's,
  /// and are held to the batch limit.
  Status write_changes(std::string_view changes, Commit terms, bool check_trees = true);

  /// The last tree that a bulk load made. The load may be undone, but its caller keeps the id.
  Published<std::uint32_t> last_loaded_tree;

 private:
  Result<LargeValueRef> store_large_value(std::string_view value);
  template <class ForEach>
  Status commit_with_large_values(Commit commit, ForEach for_each);

  const Storage& storage_;
  CommitDriver& driver_;
  Pacer& pacer_;
  Checkpointer& checkpointer_;
};

}  // namespace deltaleaf::internal
