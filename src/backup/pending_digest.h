#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tree/read/descent.h"

namespace deltaleaf::internal {

/// Of a key's steps as a StepStack has them, in whichever tier they lie.
inline std::uint64_t digest_of_steps(std::string_view steps) { return checksum64(steps); }

/// Sums up the pending deltas that one moment sees in a range of one segment's keys.
class PendingDigest {
 public:
  PendingDigest(const Storage& storage, const Moment& moment, std::string lower, std::string upper)
      : storage_(storage), moment_(moment), lower_(std::move(lower)), upper_(std::move(upper)) {}

  /// Under the descent's guard.
  void add(const Segment& segment);
  /// For deltas that a flush has moved to the device.
  Status add(ScratchRef table);

  /// It is 0 for none.
  [[nodiscard]] std::uint64_t digest() const { return is_empty_ ? 0 : sum_ | 1; }
  /// The digest of each key's steps. It is empty if they are many, or if a range was removed.
  std::map<std::string, std::uint64_t, std::less<>>& keys() { return keys_; }

 private:
  template <class Scan, class Gather>
  Status add_keys(std::string_view prefix, Scan scan, Gather gather);
  void add_stacked(const std::string& key);
  void add_range(std::string_view begin, std::string_view end);
  void stop_listing();

  const Storage& storage_;
  const Moment& moment_;
  const std::string lower_;
  const std::string upper_;
  StepStack stack_;
  bool is_empty_ = true;
  std::uint64_t sum_ = 0;
  bool is_listing_ = true;
  std::size_t listed_bytes_ = 0;
  std::map<std::string, std::uint64_t, std::less<>> keys_;
};

}  // namespace deltaleaf::internal
