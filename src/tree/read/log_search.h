#pragma once

#include <optional>
#include <vector>

#include "tree/read/descent.h"

namespace deltaleaf::internal {

/// Looks for one key in a twig's log: first in memory, and then in the blocks that the cache lacks.
class LogSearch {
 public:
  LogSearch(ReadPath& path, std::string_view key) : path_(path), key_(key) {}

  /// Under the descent's guard. It gives the newest delta in the cache, which the unread blocks
  /// may still outdate.
  std::optional<Record> in_cache(const Descent::Place& place);
  [[nodiscard]] bool has_unread_blocks() const { return !unread_.empty(); }
  /// The newest delta in those. It lasts as long as this does.
  Result<std::optional<Record>> on_device();

 private:
  Result<std::optional<Record>> search(std::span<const DeltaBlockRef> blocks);

  ReadPath& path_;
  std::string_view key_;
  // Those that may hold the key, oldest first.
  std::vector<DeltaBlockRef> unread_;
  Epochs::Guard blocks_;
  Shared<const Node> found_in_;
};

}  // namespace deltaleaf::internal
