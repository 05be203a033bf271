#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "deltaleaf/export.h"
#include "deltaleaf/status.h"
#include "deltaleaf/tree.h"

namespace deltaleaf {

namespace internal {
struct Access;
}

/// Changes that Db::write applies in order, all or nothing. It copies its keys and values.
/// One that passes its limit makes the write fail.
class DELTALEAF_API WriteBatch {
 public:
  void put(std::string_view key, std::string_view value) { put(Tree{}, key, value); }
  void put(Tree tree, std::string_view key, std::string_view value);
  void remove(std::string_view key) { remove(Tree{}, key); }
  void remove(Tree tree, std::string_view key);

  void clear();
  /// The number of puts and removes.
  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }

 private:
  friend struct internal::Access;

  std::string changes_;
  std::size_t count_ = 0;
  Status refusal_;
};

}  // namespace deltaleaf
