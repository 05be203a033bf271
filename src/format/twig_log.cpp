#include "format/twig_log.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/errors.h"
#include "format/bloom_filter.h"
#include "format/extent.h"
#include "format/page.h"
#include "format/steps.h"

namespace deltaleaf::internal {
namespace {

// A lookup tries the filters of some fifty blocks, so each must be wrong only once in 300 times.
constexpr std::size_t kFilterBitsPerKey = 12;
constexpr std::size_t kEntryHeaderSize = 8;
// Filters do not compress, so rewriting a long summary block costs more than starting another. But
// lookups read them all, so each lists several blocks.
constexpr std::size_t kSummaryBytesWorthKeeping = 512;
constexpr std::size_t kEntriesPerSummaryBlock = 6;
constexpr std::size_t kLongTail = 1024;

void seal_summary_block(char* block, std::size_t bytes, TwigLogRef& log) {
  log.open_bytes = static_cast<std::uint16_t>(bytes);
  log.open_checksum = checksum32({block, bytes});
  std::fill(block + bytes, block + kBlockSize, 0);
}

Error damaged_summary(const NodeRef& twig, std::size_t index) {
  const bool is_open = index + 1 == twig.log.summary_blocks;
  return damage("twig log's summary",
                is_open ? open_summary_place(twig) : twig.summary_block(index),
                "fails its checksum");
}

}  // namespace

bool SummaryEntry::may_hold(std::string_view key, std::uint64_t hash) const {
  return (upper.empty() || compare(key, upper) < 0) && compare(lower, key) <= 0 &&
         bloom::may_hold(filter, hash);
}

bool SummaryReader::next(SummaryEntry& entry) {
  if (in_.at_end()) return false;
  entry.block.checksum = in_.fixed<std::uint32_t>();
  entry.block.bytes = in_.fixed<std::uint16_t>();
  entry.filter = in_.bytes(in_.fixed<std::uint16_t>());
  if (twig_.log.is_packed()) {
    place_piece(entry);
  } else {
    entry.block.address = twig_.delta_block(blocks_++);
    if (entry.block.bytes > kBlockSize) in_.fail();
  }
  if (blocks_ > twig_.log.delta_blocks || entry.filter.empty() || entry.block.bytes == 0)
    in_.fail();
  return in_.ok();
}

void SummaryReader::place_piece(SummaryEntry& entry) {
  entry.lower = upper_;
  entry.upper = upper_ = in_.bytes(in_.varint_up_to(kMaxStoredKeySize));
  entry.starts = {};
  if (entry.lower.empty()) {
    const std::size_t blocks = in_.fixed<std::uint8_t>();
    entry.starts = run_ = {in_.fixed<Address>(), blocks};
    if (run_.start == Address::none || number(run_.start) >= kMaxBlocks) in_.fail();
    blocks_ += blocks;
    offset_ = 0;
  }
  DeltaBlockRef& piece = entry.block;
  piece.address = run_.start + offset_ / kBlockSize;
  piece.offset = static_cast<std::uint16_t>(offset_ % kBlockSize);
  piece.compression = twig_.log.compression;
  offset_ += piece.bytes;
  if (offset_ > run_.blocks * kBlockSize || piece.bytes > kPieceHeaderSize + kMaxDeltaBlockWeight)
    in_.fail();
}

void align_open_summary(std::span<char> block, const TwigLogRef& log) {
  if (log.tail() == Address::none) return;
  std::memmove(block.data(), block.last(log.open_bytes).data(), log.open_bytes);
}

Result<std::string> open_summary(std::string_view blocks, const NodeRef& twig) {
  std::string entries;
  std::size_t length = twig.log.open_bytes;
  std::uint32_t checksum = twig.log.open_checksum;
  for (std::size_t i = twig.log.summary_blocks; i-- > 0;) {
    const std::size_t link = i == 0 ? 0 : kLogLinkSize;
    const std::string_view block = blocks.substr(i * kBlockSize, length);
    if (length < link || length > kBlockSize || checksum32(block) != checksum) {
      return damaged_summary(twig, i);
    }
    entries.insert(0, after(block, link));
    if (link != 0) {
      length = load<std::uint16_t>(block.data());
      checksum = load<std::uint32_t>(block.data() + sizeof(std::uint16_t));
    }
  }
  SummaryReader reader(entries, twig);
  for (SummaryEntry entry; reader.next(entry);) {
  }
  if (reader.is_complete() && entries.size() <= kMaxSummarySize) return entries;
  return damage("twig log's summary", twig.summary_block(0), "is malformed");
}

Status check_open_summary(std::string_view block, const NodeRef& twig) {
  if (checksum32(block.substr(0, twig.log.open_bytes)) == twig.log.open_checksum) return {};
  return damaged_summary(twig, twig.log.summary_blocks - 1U);
}

Result<std::string_view> open_delta_block(std::string_view blocks, const DeltaBlockRef& ref,
                                          std::span<char> scratch) {
  std::string_view records = blocks.substr(ref.offset, ref.bytes);
  if (checksum32(records) != ref.checksum) {
    return damage("twig log block", ref.address, "fails its checksum");
  }
  if (ref.is_packed()) {
    const std::optional<std::string_view> plain = open_pieces(ref.compression, records, scratch);
    if (!plain) return damage("twig log block", ref.address, "does not decompress");
    records = *plain;
  }
  PageReader::KeyBuffer key;
  std::size_t key_size = 0;
  std::size_t weight = 0;
  RecordReader reader(records);
  bool sound = !records.empty();
  for (CodedRecord delta; sound && reader.next(delta);) {
    const std::string_view replaced(key.data() + delta.shared, key_size - delta.shared);
    weight += delta.key_size() + delta.value.size() + kRecordOverhead;
    sound = (ref.is_packed() || !has_large_value({{}, delta.value, delta.kind})) &&
            compare(replaced, delta.rest) < 0;
    copy_bytes(key.data() + delta.shared, delta.rest);
    key_size = delta.key_size();
  }
  if (sound && reader.ok() && weight <= kMaxDeltaBlockWeight) return records;
  return damage("twig log block", ref.address, "holds deltas that are malformed or out of order");
}

void TwigLogRun::add(const Record& delta) {
  const std::size_t weight = writer_.prefix().size() + delta.weight();
  const bool is_packed = codec_ != Compression::none;
  const std::size_t capacity = is_packed ? kMaxDeltaBlockWeight : kBlockSize;
  if (open_.size() + writer_.size(delta) > capacity || weight_ + weight > kMaxDeltaBlockWeight) {
    if (is_packed) {
      end_block(std::string(writer_.prefix())
                    .append(delta.key.substr(0, common_prefix(last_key_, delta.key) + 1)));
    } else {
      finish();
    }
  }
  last_key_ = delta.key;
  const std::size_t end = open_.size();
  open_.reserve(capacity);
  open_.resize(end + writer_.size(delta));
  writer_.write(&open_[end], delta);
  weight_ += weight;
  PageReader::KeyBuffer key;
  hashes_.push_back(
      checksum64({key.data(), copy_bytes(copy_bytes(key.data(), writer_.prefix()), delta.key)}));
  ++deltas_;
  if (delta.kind == Kind::remove) ++removes_;
  for_each_large_value(delta,
                       [&](const LargeValueRef& value) { large_blocks_ += value.run().blocks; });
  if (const Time until = expiry_of(delta); until != kNever)
    last_expiry_ = std::max(last_expiry_, until);
}

void TwigLogRun::finish() {
  if (open_.empty()) return;
  end_block({});
  const std::size_t blocks = blocks_for(stretches_.back().size());
  blocks_ += blocks;
  if (std::exchange(is_in_run_, false)) {
    entries_[run_entries_.back()]
        .append(1, static_cast<char>(blocks))
        .append(sizeof(Address), '\0');
  }
}

void TwigLogRun::place(std::size_t run, Address address) {
  std::string& entry = entries_[run_entries_[run]];
  store(&entry[entry.size() - sizeof address], address);
}

void TwigLogRun::end_block(std::string_view upper) {
  const bool is_packed = codec_ != Compression::none;
  if (!is_in_run_) stretches_.emplace_back();
  if (is_packed && !std::exchange(is_in_run_, true)) run_entries_.push_back(entries_.size());
  std::pmr::string& stretch = stretches_.back();
  const std::size_t start = stretch.size();
  if (is_packed) {
    stretch.resize(start + kPieceHeaderSize + open_.size());
    stretch.resize(
        static_cast<std::size_t>(store_piece(codec_, open_, &stretch[start]) - stretch.data()));
  } else {
    stretch.swap(open_);
  }
  const std::string_view stored = after(stretch, start);
  const std::size_t filter_bytes = divide_up(hashes_.size() * kFilterBitsPerKey, 8);
  std::string& entry = entries_.emplace_back(kEntryHeaderSize + filter_bytes, '\0');
  char* filter = store(
      store(store(entry.data(), checksum32(stored)), static_cast<std::uint16_t>(stored.size())),
      static_cast<std::uint16_t>(filter_bytes));
  for (const std::uint64_t hash : hashes_) bloom::add({filter, filter_bytes}, hash);
  if (is_packed) {
    std::array<char, kMaxVarintSize> length{};
    entry.append(length.data(), store_varint(length.data(), upper.size())).append(upper);
  }
  open_.clear();
  hashes_.clear();
  total_weight_ += std::exchange(weight_, 0);
  writer_.restart();
}

bool TwigLogRun::has_tail_for(std::size_t bytes) const {
  return codec_ != Compression::none && blocks_ == 1 && stretches_[0].size() + bytes <= kBlockSize;
}

bool TwigLogRun::continues_summary(const TwigLogRef& log) const {
  // One in a tail has yet to reach its own place, even if it takes no more entries.
  if (log.tail() != Address::none) return true;
  // A block that has outgrown the ends of runs, and has gone to its own place, stays as it is.
  if (log.open_bytes >= kLongTail && has_tail_for(kLongTail) &&
      !has_tail_for(log.open_bytes + entries_.front().size())) {
    return false;
  }
  return !log.empty() && log.open_bytes + entries_.front().size() <= kBlockSize &&
         (log.is_packed() || log.open_bytes < kSummaryBytesWorthKeeping ||
          log.delta_blocks < kEntriesPerSummaryBlock * log.summary_blocks);
}

std::size_t TwigLogRun::new_summary_blocks(const TwigLogRef& log) const {
  std::size_t count = 0;
  std::size_t bytes = continues_summary(log) ? log.open_bytes : kBlockSize;
  for (const std::string& entry : entries_) {
    if (bytes + entry.size() > kBlockSize)
      bytes = log.summary_blocks + count++ == 0 ? 0 : kLogLinkSize;
    bytes += entry.size();
  }
  return count;
}

std::vector<std::span<char>> TwigLogRun::store_deltas(std::span<char> blocks) const {
  std::vector<std::span<char>> runs;
  for (const std::string_view stretch : stretches_) {
    const std::span<char> own = blocks.last(round_up(stretch.size(), kBlockSize));
    std::fill(copy_bytes(own.data(), stretch), own.data() + own.size(), 0);
    blocks = blocks.first(blocks.size() - own.size());
    if (codec_ != Compression::none) runs.push_back(own);
  }
  return runs;
}

TwigLogRef TwigLogRun::store_summary(TwigLogRef log, std::span<char> blocks) const {
  char* block = continues_summary(log) ? blocks.data() : nullptr;
  std::size_t bytes = log.open_bytes;
  for (const std::string& entry : entries_) {
    if (block == nullptr || bytes + entry.size() > kBlockSize) {
      if (block != nullptr) seal_summary_block(block, bytes, log);
      block = block == nullptr ? blocks.data() : block + kBlockSize;
      bytes = log.summary_blocks++ == 0 ? 0 : kLogLinkSize;
      if (bytes != 0) store(store(block, log.open_bytes), log.open_checksum);
    }
    copy_bytes(block + bytes, entry);
    bytes += entry.size();
  }
  if (block != nullptr) seal_summary_block(block, bytes, log);
  log.delta_blocks += static_cast<std::uint8_t>(blocks_);
  if (log.is_packed()) {
    const auto add = [](std::uint16_t& count, std::size_t more) {
      count = static_cast<std::uint16_t>(std::min<std::size_t>(count + more, UINT16_MAX));
    };
    const auto use = [](std::uint8_t& left, std::size_t used) {
      left -= static_cast<std::uint8_t>(std::min<std::size_t>(left, used));
    };
    use(log.runs_left, stretches_.size());
    use(log.blocks_left, blocks_);
    add(log.weight_kib, divide_up(total_weight_, kKiB));
    add(log.large_blocks, large_blocks_);
  }
  log.removes_left -= static_cast<std::uint16_t>(std::min<std::size_t>(log.removes_left, removes_));
  return log;
}

}  // namespace deltaleaf::internal
