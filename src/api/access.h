#pragma once

#include <utility>

#include "deltaleaf/db.h"

namespace deltaleaf::internal {

/// The library's way into the private parts of the public classes.
struct Access {
  template <class Public, class State>
  static Public make(State state) {
    return Public(std::move(state));
  }

  static std::string_view changes(const WriteBatch& batch) { return batch.changes_; }
  static const Status& refusal(const WriteBatch& batch) { return batch.refusal_; }
};

}  // namespace deltaleaf::internal
