#pragma once

#include <utility>

#include "deltaleaf/db.h"

namespace deltaleaf::internal {

/// What get() gives, from what get_into() does.
template <class Source>
Result<std::optional<std::string>> get_from(Source& source, Tree tree, std::string_view key) {
  std::string value;
  const Result<bool> found = source.get_into(tree, key, value);
  if (!found) return found.status();
  return *found ? std::optional(std::move(value)) : std::nullopt;
}

/// The library's way into the private parts of the public classes.
struct Access {
  template <class Public, class State>
  static Public make(State state) {
    return Public(std::move(state));
  }

  static std::string_view changes(const WriteBatch& batch) { return batch.changes_; }
  static const Status& refusal(const WriteBatch& batch) { return batch.refusal_; }
  /// Null for a snapshot of a Db that was moved from.
  static const View* view(const Snapshot& snapshot) { return snapshot.view_.get(); }
};

}  // namespace deltaleaf::internal
