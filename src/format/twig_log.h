#pragma once

#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltaleaf/status.h"
#include "format/child_ref.h"
#include "format/record.h"

// A twig's log is blocks of deltas, each sorted and written once, and a summary that has the
// checksum and a Bloom filter of each. It holds no large values.
//
// In a packed log a "block" of deltas is one piece. Those of a flush form a sorted run without
// gaps, in device blocks of its own. The log owns those, and the large values that it names.

namespace deltaleaf::internal {

inline constexpr std::size_t kMaxTwigLogRoom = 255;
/// A summary's entries fit one node in memory.
inline constexpr std::size_t kMaxSummarySize = 60 * kKiB;
inline constexpr std::size_t kMostSummaryBlocks = 12;
static_assert((kMostSummaryBlocks + 1) * kBlockSize <= kMaxSummarySize);

/// Long keys that share most of their bytes take far more in memory than on the device.
inline constexpr std::size_t kMaxDeltaBlockWeight = 4 * kBlockSize;

struct DeltaBlockRef {
  Address address = Address::none;
  std::uint32_t checksum = 0;
  std::uint16_t bytes = 0;
  /// Where a piece starts in the block at `address`.
  std::uint16_t offset = 0;
  Compression compression = Compression::none;

  [[nodiscard]] bool is_packed() const { return compression != Compression::none; }
  [[nodiscard]] Run run() const { return {address, blocks_for(std::size_t{offset} + bytes)}; }
};

struct SummaryEntry {
  DeltaBlockRef block;
  std::string_view filter;
  /// Its keys are from `lower` on, and below `upper` unless that is empty.
  std::string_view lower;
  std::string_view upper;
  /// The blocks of the packed run that it starts, if it does.
  Run starts;

  /// `hash` is checksum64() of the stored key.
  [[nodiscard]] bool may_hold(std::string_view key, std::uint64_t hash) const;
  /// Whether it may have keys from `from` on and below `to`, which is empty for no bound.
  [[nodiscard]] bool overlaps(std::string_view from, std::string_view to) const {
    return (upper.empty() || from < upper) && (to.empty() || lower < to);
  }
};

/// Walks a summary's entries, oldest first.
class SummaryReader {
 public:
  SummaryReader(std::string_view entries, const NodeRef& twig) : in_(entries), twig_(twig) {}

  /// False at the end, and at a malformed entry.
  bool next(SummaryEntry& entry);
  /// Whether it has read just the entries that the twig's reference counts.
  [[nodiscard]] bool is_complete() const {
    return in_.ok() && blocks_ == twig_.log.delta_blocks && upper_.empty();
  }

 private:
  void place_piece(SummaryEntry& entry);

  ByteReader in_;
  const NodeRef& twig_;
  // The log's blocks so far, with all of the run that it is in.
  std::size_t blocks_ = 0;
  // That run, and where its last piece ended, as a place and as a key.
  Run run_;
  std::size_t offset_ = 0;
  std::string_view upper_;
};

/// Where the open summary block's bytes lie, and what makes them start the block that was read.
inline Address open_summary_place(const NodeRef& twig) {
  const Address tail = twig.log.tail();
  return tail != Address::none ? tail : twig.summary_block(twig.log.summary_blocks - 1U);
}
void align_open_summary(std::span<char> block, const TwigLogRef& log);

/// The checked entries of a summary, which `blocks` start with.
Result<std::string> open_summary(std::string_view blocks, const NodeRef& twig);
/// Checks an open summary block that was read in order to append to it.
Status check_open_summary(std::string_view block, const NodeRef& twig);
/// The records of a block of deltas, checked to be in order and of kinds that the log may hold.
/// `blocks` are those of its run(). A piece is decoded into `scratch`, of kMaxDeltaBlockWeight.
Result<std::string_view> open_delta_block(std::string_view blocks, const DeltaBlockRef& ref,
                                          std::span<char> scratch = {});

/// Encodes one sorted run of deltas for the end of a twig's log.
class TwigLogRun {
 public:
  /// The keys that it is given lack `prefix`, and each stays in place until the next has come.
  /// `memory` holds the encoded deltas.
  explicit TwigLogRun(std::string_view prefix, Compression codec = Compression::none,
                      std::pmr::memory_resource* memory = std::pmr::new_delete_resource())
      : writer_(prefix), codec_(codec), open_(memory), stretches_(memory) {}

  void add(const Record& delta);
  /// Call it after the last delta. Any that are added later are newer, in an order of their own.
  void finish();

  [[nodiscard]] std::size_t blocks() const { return blocks_; }
  [[nodiscard]] std::size_t large_blocks() const { return large_blocks_; }
  [[nodiscard]] std::size_t deltas() const { return deltas_; }
  [[nodiscard]] std::size_t removes() const { return removes_; }
  /// When all of its deltas that expire have done so.
  [[nodiscard]] SweepTime sweep_at() const {
    return last_expiry_ == 0 ? kNoSweep : sweep_time_of(last_expiry_);
  }

  /// Whether its entries go on in the log's open summary block, which must then be read.
  [[nodiscard]] bool continues_summary(const TwigLogRef& log) const;
  /// The summary blocks that it adds to the log's.
  [[nodiscard]] std::size_t new_summary_blocks(const TwigLogRef& log) const;

  /// Whether it is one packed block, with room for so many bytes at its end.
  [[nodiscard]] bool has_tail_for(std::size_t bytes) const;

  /// Fills blocks() blocks, in the order that they have on the device. It returns those of each
  /// packed run.
  std::vector<std::span<char>> store_deltas(std::span<char> blocks) const;
  /// Tells the summary where the packed run with this index lies.
  void place(std::size_t run, Address address);
  /// Fills the summary's blocks, and returns the new reference. If it continues the summary, the
  /// first of `blocks` is the open one, whose referenced bytes stay as they are (I1).
  [[nodiscard]] TwigLogRef store_summary(TwigLogRef log, std::span<char> blocks) const;

 private:
  /// `upper` parts its keys from those that follow in the run.
  void end_block(std::string_view upper);

  RecordWriter writer_;
  Compression codec_;
  std::pmr::string open_;
  std::string_view last_key_;
  std::size_t weight_ = 0;
  std::vector<std::uint64_t> hashes_;
  // Each starts on a block of the device: one block of deltas, or all of a packed run.
  std::pmr::vector<std::pmr::string> stretches_;
  // The entry of each packed run's first piece.
  std::vector<std::size_t> run_entries_;
  bool is_in_run_ = false;
  std::size_t blocks_ = 0;
  std::size_t total_weight_ = 0;
  std::size_t large_blocks_ = 0;
  std::vector<std::string> entries_;
  std::size_t deltas_ = 0;
  std::size_t removes_ = 0;
  Time last_expiry_ = 0;
};

}  // namespace deltaleaf::internal
