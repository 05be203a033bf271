#pragma once

#include "base/key_sort.h"
#include "format/extent.h"
#include "memory/pool.h"
#include "memory/records.h"

namespace deltaleaf::internal {

/// Folds a leaf's log into its page's records, in memory that it keeps from one leaf to the next.
class LeafDecoder {
 public:
  explicit LeafDecoder(Pool& pool) : pool_(pool), builder_(pool), deltas_(pool) {}

  /// Checks a part of an extent. The image lasts as long as `bytes`, and until the next call.
  Result<ExtentImage> open(std::string_view bytes, const ExtentPart& part);
  /// The records last until the next call, or the next use of builder().
  Result<Records> decode(const ExtentImage& image, const LeafRef& ref);
  /// Checks the extent's bytes first.
  Result<Records> decode(std::string_view extent, const LeafRef& ref);

  RecordsBuilder& builder() { return builder_; }

 private:
  struct LogDelta {
    const char* value;
    std::uint16_t value_size;
    std::uint16_t key_offset;
    std::uint16_t key_size;
    Kind kind;
  };

  bool read_log(const ExtentImage& image, std::size_t weight);
  std::span<const SortEntry> sort_log();
  void stack_open_deltas(std::span<const SortEntry> order);
  std::optional<Records> merge(std::span<const std::string_view> page,
                               std::span<const SortEntry> log, std::size_t weight);
  [[nodiscard]] Record delta(std::size_t item) const {
    const LogDelta& d = deltas_[item];
    return {{keys_.data() + d.key_offset, d.key_size}, {d.value, d.value_size}, d.kind};
  }

  Pool& pool_;
  RecordsBuilder builder_;
  PoolVector<LogDelta> deltas_;
  Buffer unpacked_;
  Buffer keys_;
  Buffer order_;
  bool has_steps_ = false;
  // The steps of the keys that have several deltas in the log.
  std::string stacked_;
  StepStack stack_;
};

}  // namespace deltaleaf::internal
