#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/asked_expiry.h"
#include "format/long_keys.h"
#include "runtime/commit_driver.h"
#include "runtime/tree_settings.h"

namespace deltaleaf::internal {

Status check_sizes(std::string_view key, std::string_view value, std::size_t max_key_size);

/// Turns a caller's changes into a Commit: it checks the limits, works out when records expire, and
/// writes the large values.
class Writer {
 public:
  enum class Source : std::uint8_t {
    /// They are held to the batch limit, and their trees must exist.
    caller,
    /// A part of a caller's larger change, which has been looked into as a whole.
    part,
    /// They are in the form that the tree has, and a large value is in this store already.
    store,
  };

  /// What a caller's changes come to.
  struct Shape {
    /// Whether they are within the limit of one commit.
    bool fits = true;
    bool needs_rewriting = false;
    bool has_long_bounds = false;
    bool removes_long_keys = false;
    /// How many twigs' ends their ranges pass.
    std::size_t twigs = 0;
    /// The named ones.
    std::vector<Tree> trees;
  };

  Writer(const CheckpointParts& parts, CommitDriver& driver, Pacer& pacer,
         Checkpointer& checkpointer, TreeSettings& settings)
      : storage_(parts.tree.storage()),
        long_keys_(storage_.geometry),
        tree_(parts.tree),
        clock_(parts.timeline.clock()),
        driver_(driver),
        pacer_(pacer),
        checkpointer_(checkpointer),
        settings_(settings) {}

  [[nodiscard]] std::size_t max_batch_size() const;
  /// The most twigs that the ranges of one commit may have.
  [[nodiscard]] std::size_t max_range_twigs() const;

  [[nodiscard]] bool is_large(std::string_view value) const {
    return value.size() > storage_.geometry.max_inline_value();
  }

  /// Whether a user's key is stored in pieces, and whether the tree could not take it as a bound.
  [[nodiscard]] bool is_long(std::string_view key) const {
    return key.size() > long_keys_.longest_plain();
  }
  [[nodiscard]] bool is_long_bound(std::string_view key) const {
    return is_long(key) || key.size() > kMaxKeySize;
  }
  Status check_sizes(std::string_view key, std::string_view value) const {
    return internal::check_sizes(key, value, storage_.geometry.max_key_size);
  }

  // Of `terms`, these use the sync flag, the exclusion and the transaction's reads.

  /// A put that asks for no expiry, or a remove of a key that is not long.
  Status write_one(Tree tree, const Record& change, Commit terms);
  /// A put or an operand, with the expiry that was asked for.
  Status write_step(Tree tree, std::string_view key, Step step, Commit terms);

  /// The changes have whole keys, and values of any size. It fills in the rest of `terms`, and
  /// admits a caller's operands.
  Result<Shape> survey(std::string_view changes, Commit& terms, Source source);
  /// `expiry` has what is asked for where a change does not ask.
  Status write_surveyed(std::string_view changes, const Shape& shape, Commit terms,
                        const Step& expiry);
  Status write_changes(std::string_view changes, Commit terms, Source source,
                       const Step& expiry = {});

  /// The last tree that a bulk load made. The load may be undone, but its caller keeps the id.
  Published<std::uint32_t> last_loaded_tree;

 private:
  class Rewritten;

  Status survey_step(const UserKey& user, const Step& step, Commit& terms, Source source);
  void decide_expiry(Tree tree, Step& step, const Step& expiry);
  Result<LargeValueRef> store_large_value(std::string_view value);
  Status add_step(Rewritten& to, std::string_view whole_key, Step step);
  template <class Fill>
  Status commit_rewritten(Commit commit, Fill fill);

  const Storage& storage_;
  const LongKeys long_keys_;
  LiveTree& tree_;
  StoreClock& clock_;
  CommitDriver& driver_;
  Pacer& pacer_;
  Checkpointer& checkpointer_;
  TreeSettings& settings_;
};

}  // namespace deltaleaf::internal
