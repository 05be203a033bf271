#include "tree/history/scratch_table.h"

#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// A block holds the number of its rows, the offset of each, and the rows. An index block has a row
// for each child, with the child's last key and sequence, and its reference as the value.
using Offset = std::uint16_t;

struct [[gnu::packed]] RowHeader {
  Sequence sequence;
  Turn turn;
  std::uint16_t key_size;
  std::uint16_t value_size;
  Kind kind;
};
static_assert(2 * sizeof(Offset) + sizeof(RowHeader) + kMaxStoredKeySize + kMaxInlineValueSize <=
              kBlockSize);

constexpr std::size_t kBlocksPerWrite = 16;
// Tells these blocks from every node in the cache.
constexpr std::uint32_t kCacheMark = 0x5C7A7C4B;

ScratchRow row_at(const char* row) {
  const auto header = load<RowHeader>(row);
  const char* key = row + sizeof header;
  const Record record{
      {key, header.key_size}, {key + header.key_size, header.value_size}, header.kind};
  return {{record, header.sequence}, header.turn};
}

ScratchRow row_of(std::string_view block, std::size_t index) {
  return row_at(block.data() + load<Offset>(block.data() + (index + 1) * sizeof(Offset)));
}

std::size_t rows_before(std::string_view block, std::string_view key, Sequence sequence,
                        Turn turn) {
  std::size_t low = 0;
  for (std::size_t high = load<Offset>(block.data()); low < high;) {
    const std::size_t middle = (low + high) / 2;
    const ScratchRow row = row_of(block, middle);
    const int order = compare(row.record.key, key);
    if (order != 0 ? order < 0 : row.sequence > sequence || row.turn >= turn) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

ScratchWriter::~ScratchWriter() {
  static_cast<void>(catch_bad_alloc([&] {
    storage_.space.discard(claimed_);
    return Status{};
  }));
}

Status ScratchWriter::add(std::size_t level, const ScratchRow& row) {
  if (level == levels_.size()) levels_.emplace_back();
  Level& open = levels_[level];
  const Record& record = row.record;
  const std::size_t size = sizeof(RowHeader) + record.key.size() + record.value.size();
  if ((open.offsets.size() + 2) * sizeof(Offset) + open.rows.size() + size > kBlockSize) {
    DELTALEAF_TRY(close_block(level));
  }
  const RowHeader header{row.sequence, row.turn, static_cast<std::uint16_t>(record.key.size()),
                         static_cast<std::uint16_t>(record.value.size()), record.kind};
  open.offsets.push_back(static_cast<Offset>(open.rows.size()));
  open.rows.append(bytes_of(header)).append(record.key).append(record.value);
  return {};
}

Status ScratchWriter::add(const PendingRange& range) {
  std::string keys(bytes_of(static_cast<Offset>(range.begin.size())));
  return add(0, {{{{}, keys.append(range.begin).append(range.end)}, range.sequence}, range.turn});
}

Status ScratchWriter::close_block(std::size_t level) {
  const Result<ScratchRef> ref = write_block(level);
  DELTALEAF_TRY(ref);
  Level& closed = levels_[level];
  const ScratchRow last = row_at(closed.rows.data() + closed.offsets.back());
  DELTALEAF_TRY(add(level + 1, {{{last.record.key, bytes_of(*ref)}, last.sequence}, last.turn}));
  closed.rows.clear();
  closed.offsets.clear();
  return {};
}

Result<ScratchRef> ScratchWriter::write_block(std::size_t level) {
  if (batch_.size() == 0) {
    batch_ = Buffer::of_blocks(
        storage_.pool, std::min(kBlocksPerWrite, storage_.pool.plan().transfer / kBlockSize));
  }
  if (queued_.size() * kBlockSize == batch_.size()) {
    DELTALEAF_TRY(write_queued());
  }
  const Level& open = levels_[level];
  const std::span<char> block = batch_.span().subspan(queued_.size() * kBlockSize, kBlockSize);
  const std::size_t first_row = (open.offsets.size() + 1) * sizeof(Offset);
  char* to = store(block.data(), static_cast<Offset>(open.offsets.size()));
  for (const Offset offset : open.offsets) to = store(to, static_cast<Offset>(first_row + offset));
  std::fill(copy_bytes(to, open.rows), block.data() + kBlockSize, 0);

  const Result<Address> address = storage_.space.allocate(1);
  DELTALEAF_TRY(address);
  if (claimed_.empty() || claimed_.back().end() != *address) claimed_.push_back({*address, 0});
  ++claimed_.back().blocks;
  queued_.push_back(write_of(*address, block));
  return ScratchRef{*address, checksum32(view_of(block)), static_cast<std::uint32_t>(level)};
}

Status ScratchWriter::write_queued() {
  DELTALEAF_TRY(storage_.disk.write(queued_));
  storage_.disk.count(Content::metadata, queued_.size() * kBlockSize);
  queued_.clear();
  return {};
}

Result<ScratchRef> ScratchWriter::finish(SequenceRange snapshots) {
  if (levels_.empty()) return ScratchRef{};
  for (std::size_t level = 0; level + 1 < levels_.size(); ++level) {
    DELTALEAF_TRY(close_block(level));
  }
  Result<ScratchRef> root = write_block(levels_.size() - 1);
  DELTALEAF_TRY(root);
  DELTALEAF_TRY(write_queued());
  storage_.space.keep_for_snapshots(std::exchange(claimed_, {}), snapshots);
  return root;
}

// The cache keeps a block as a node with one record.
Result<std::string_view> ScratchReader::block_at(const ScratchRef& ref) {
  path_.resize(root_.depth + 1);
  const NodeId id{ref.address, ref.checksum, kCacheMark};
  Shared<const Node>& node = path_[ref.depth];
  if (!node || node->id() != id) {
    const Epochs::Guard memory = storage_.reclaimer.protect_memory();
    node = Shared<const Node>(storage_.cache.find(id));
  }
  if (!node) {
    storage_.cache.make_room(5 * kBlockSize);
    const Buffer block = Buffer::of_blocks(storage_.pool, 1);
    DELTALEAF_TRY(storage_.disk.read(ref.address, block.span()));
    const Record record{{}, view_of(block.span())};
    if (checksum32(record.value) != ref.checksum) {
      return damage("snapshot's data", ref.address, "fails its checksum");
    }
    RecordsBuilder builder(storage_.pool);
    RecordsBuilder::Draft draft = builder.start(record.weight());
    static_cast<void>(draft.add({}, record));
    node = Node::create(storage_.pool, id, draft.finish(), false);
    storage_.cache.insert(node);
  }
  return node->records()[0].value;
}

Result<std::optional<ScratchRow>> ScratchReader::descend(std::string_view key, Sequence sequence,
                                                         Turn turn,
                                                         std::optional<std::string>* key_before) {
  for (ScratchRef ref = root_; ref.exists();) {
    const Result<std::string_view> block = block_at(ref);
    DELTALEAF_TRY(block);
    const std::size_t index = rows_before(*block, key, sequence, turn);
    if (key_before != nullptr && index != 0) *key_before = row_of(*block, index - 1).record.key;
    if (index == load<Offset>(block->data())) break;
    const ScratchRow row = row_of(*block, index);
    if (ref.depth == 0) return row;
    ref = load<ScratchRef>(row.record.value.data());
  }
  return std::nullopt;
}

Result<std::optional<ScratchRow>> ScratchReader::seek(std::string_view key, Sequence sequence,
                                                      Turn turn) {
  return descend(key, sequence, turn, nullptr);
}

Result<std::optional<std::string>> ScratchReader::key_before(std::string_view key) {
  std::optional<std::string> before;
  DELTALEAF_TRY(descend(key, Sequence::newest, Turn::last, &before));
  return before;
}

Result<std::span<const PendingRange>> ScratchReader::ranges() {
  if (ranges_) return *ranges_;
  std::vector<PendingRange> ranges;
  while (true) {
    const Result<std::optional<ScratchRow>> row =
        seek({}, Sequence::newest, ranges.empty() ? Turn::last : ranges.back().turn);
    DELTALEAF_TRY(row);
    if (!*row || !(*row)->record.key.empty()) break;
    const std::string_view value = range_keys_.emplace_back((*row)->record.value);
    const std::size_t begin_size = load<Offset>(value.data());
    const std::string_view keys = after(value, sizeof(Offset));
    ranges.push_back(
        {keys.substr(0, begin_size), after(keys, begin_size), (*row)->sequence, (*row)->turn});
  }
  std::ranges::reverse(ranges);
  return ranges_.emplace(std::move(ranges));
}

Result<std::optional<Record>> ScratchReader::find(std::string_view key, Sequence sequence) {
  const Result<std::span<const PendingRange>> removed = ranges();
  DELTALEAF_TRY(removed);
  const Result<std::optional<ScratchRow>> row = seek(key, sequence);
  DELTALEAF_TRY(row);
  if (*row && (*row)->record.key == key) {
    return under_ranges(*removed, (*row)->record, (*row)->turn, sequence);
  }
  if (newest_range_over(*removed, key, sequence) == nullptr) return std::nullopt;
  return Record{key, {}, Kind::remove};
}

Status ScratchReader::gather(std::string_view key, Sequence sequence, StepStack& stack) {
  const Result<std::span<const PendingRange>> removed = ranges();
  DELTALEAF_TRY(removed);
  const PendingRange* range = newest_range_over(*removed, key, sequence);
  for (Turn turn = Turn::last;;) {
    const Result<std::optional<ScratchRow>> row = seek(key, sequence, turn);
    DELTALEAF_TRY(row);
    if (!*row || (*row)->record.key != key) break;
    turn = (*row)->turn;
    if (range != nullptr && range->turn > turn) break;
    if (!stack.put_under((*row)->record)) return {};
  }
  if (range != nullptr) stack.put_under({key, {}, Kind::remove});
  return {};
}

Status ScratchReader::scan(std::string_view from, bool upward, Sequence sequence,
                           const std::function<bool(const Record&, bool)>& visit) {
  for (std::string key(from.empty() ? std::string_view("\0", 1) : from);;) {
    if (upward) {
      const Result<std::optional<ScratchRow>> next = seek(key, Sequence::newest);
      if (!next || !*next) return next.status();
      key = (*next)->record.key;
    } else {
      Result<std::optional<std::string>> previous = key_before(key);
      if (!previous || !*previous || (*previous)->empty()) return previous.status();
      key = std::move(**previous);
    }
    const Result<std::optional<Record>> delta = find(key, sequence);
    DELTALEAF_TRY(delta);
    if (!visit(delta->value_or(Record{key, {}}), delta->has_value())) return {};
    if (upward) key += '\0';
  }
}

}  // namespace deltaleaf::internal
