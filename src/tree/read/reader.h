#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tree/read/read_path.h"

namespace deltaleaf::internal {

class LogSearch;

/// Looks up single keys. A read of cached data takes no lock but its own segment's index's.
class Reader {
 public:
  enum class Found : std::uint8_t {
    no,
    yes,
    /// The leaves or the clock are already past a moment that is not a snapshot's.
    too_late,
  };

  explicit Reader(ReadPath& path) : path_(path), storage_(path.storage) {}

  [[nodiscard]] ReadPath& path() const { return path_; }

  Result<Found> get(const Moment& moment, std::string_view key, std::string& value);

  // These need a snapshot's moment.

  Result<std::vector<std::optional<std::string>>> multi_get(const Moment& moment,
                                                            std::span<const std::string> keys);
  /// The value of a record that a TreeCursor has shown. It may point into `value`.
  Status read_value(const Moment& moment, const Record& record, std::string& value);

  struct LeafPlace {
    LeafRef ref;
    /// Empty for the last leaf.
    std::string upper;
    /// While it lives, the leaf's blocks are not reused.
    Epochs::Guard blocks;
    /// Set if the twig's log holds deltas.
    NodeRef logged_twig;
    std::string lower;
  };
  /// Finds the leaf that `key` belongs to, without reading it.
  Result<LeafPlace> find_leaf(const Moment& moment, std::string_view key);
  /// Brings that leaf into the cache. Null if there is none.
  Result<Shared<const Node>> load_leaf(const Moment& moment, std::string_view key);

 private:
  struct Lookup;

  Result<Found> look_up(const Moment& moment, std::string_view key, std::string& value,
                        Lookup& rest);
  Result<Found> apply_stored_delta(ScratchRef deltas, const Moment& moment, std::string_view key,
                                   Found found, std::string& value, Lookup& rest);
  Result<Found> apply_logged_delta(LogSearch& log, std::string_view key, Found found,
                                   std::string& value, Lookup& rest);
  Result<Found> finish_value(const Moment& moment, std::string_view key, std::string& value,
                             Lookup& rest);
  Result<Found> get_merged(const Moment& moment, std::string_view key, std::string& value);
  /// `steps` may point into `value`.
  Result<Found> fold(const Moment& moment, std::string_view key, std::string_view steps,
                     std::string& value);

  ReadPath& path_;
  const Storage& storage_;
};

}  // namespace deltaleaf::internal
