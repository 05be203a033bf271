#pragma once

#include <string>
#include <string_view>

#include "format/steps.h"
#include "tree/read/descent.h"

namespace deltaleaf::internal {

/// Gathers all that one key's value depends on: its operands in every tier, and what they lie on.
class KeySteps {
 public:
  KeySteps(ReadPath& path, const Moment& moment, std::string_view key, StepStack& stack)
      : path_(path), moment_(moment), key_(key), stack_(stack) {}

  /// False if the moment has passed. `at_hand` is a leaf that may be the key's, or null. The large
  /// values that the steps name stay for as long as this does.
  Result<bool> gather(const Node* at_hand = nullptr);

  /// Spares later reads the key's pending operands: all that it came to is `value`.
  void remember(std::string_view value, Time until);

 private:
  void note_place(const Descent::Place& place, const Node* at_hand);
  Status gather_logged();
  Status gather_stored();

  ReadPath& path_;
  const Moment& moment_;
  const std::string_view key_;
  StepStack& stack_;
  Epochs::Guard blocks_;
  std::size_t pending_ = 0;
  // The blocks of the twig's log that may hold the key, oldest first.
  std::vector<DeltaBlockRef> logged_;
  LeafRef leaf_ref_;
  Shared<const Node> leaf_;
};

}  // namespace deltaleaf::internal
