#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tree/delta/pending_range.h"
#include "tree/node/nodes.h"

namespace deltaleaf::internal {

// A sorted table that never changes, in blocks that no checkpoint knows of. It holds what open
// snapshots need and memory cannot keep, and is gone after a crash, so it is no part of the format.
// Its rows are deltas, by key and then newest first. Range removals stand under the empty key.

struct ScratchRef {
  Address address = Address::none;
  std::uint32_t checksum = 0;
  /// The levels of index blocks, from this one down.
  std::uint32_t depth = 0;

  [[nodiscard]] bool exists() const { return address != Address::none; }
};

struct ScratchRow : DeltaBuffer::Delta {
  Turn turn{};
};

class ScratchWriter {
 public:
  explicit ScratchWriter(const Storage& storage) : storage_(storage) {}
  ScratchWriter(const ScratchWriter&) = delete;
  ScratchWriter& operator=(const ScratchWriter&) = delete;
  ~ScratchWriter();

  /// In order.
  Status add(const ScratchRow& row) { return add(0, row); }
  /// These come first, and have whole keys.
  Status add(const PendingRange& range);
  /// The table's blocks stay for as long as one of `snapshots` is open.
  Result<ScratchRef> finish(SequenceRange snapshots);

 private:
  /// The block that is being filled at one level.
  struct Level {
    std::string rows;
    std::vector<std::uint16_t> offsets;
  };

  Status add(std::size_t level, const ScratchRow& row);
  Result<ScratchRef> write_block(std::size_t level);
  Status close_block(std::size_t level);
  Status write_queued();

  const Storage& storage_;
  std::deque<Level> levels_;
  Buffer batch_;
  std::vector<WriteRequest> queued_;
  std::vector<Run> claimed_;
};

/// The rows that it gives last until its next call.
class ScratchReader {
 public:
  ScratchReader(const Storage& storage, ScratchRef root) : storage_(storage), root_(root) {}

  /// The newest row for `key` up to `sequence` and before `turn`, or else the first row of a later
  /// key.
  Result<std::optional<ScratchRow>> seek(std::string_view key, Sequence sequence,
                                         Turn turn = Turn::last);
  /// The last key below `key`.
  Result<std::optional<std::string>> key_before(std::string_view key);

  /// As those of a DeltaIndex.
  Result<std::optional<Record>> find(std::string_view key, Sequence sequence);
  Status gather(std::string_view key, Sequence sequence, StepStack& stack);
  /// They last as long as this does.
  Result<std::span<const PendingRange>> ranges();
  Status scan(std::string_view from, bool upward, Sequence sequence,
              const std::function<bool(const Record&, bool visible)>& visit);

 private:
  Result<std::string_view> block_at(const ScratchRef& ref);
  Result<std::optional<ScratchRow>> descend(std::string_view key, Sequence sequence, Turn turn,
                                            std::optional<std::string>* key_before);

  const Storage& storage_;
  const ScratchRef root_;
  // The block that was last used at each depth.
  std::vector<Shared<const Node>> path_;
  std::optional<std::vector<PendingRange>> ranges_;
  std::deque<std::string> range_keys_;
};

}  // namespace deltaleaf::internal
