#include "tree/node/twig_log_reader.h"

#include "base/errors.h"
#include "format/piece.h"
#include "format/steps.h"

namespace deltaleaf::internal {
namespace {

// With this much, a log of the usual length takes four requests at most.
constexpr std::size_t kLeastBlocksPerRead = 16;

// The blocks from the first's place on the device down to the last's.
std::size_t blocks_spanned(const DeltaBlockRef& first, const DeltaBlockRef& last) {
  return number(first.address) - number(last.address) + 1;
}

// Lays out the blocks of some pieces in one buffer. Those that are adjacent on the device are so
// there too, and share a request.
class PieceBatch {
 public:
  explicit PieceBatch(std::span<char> buffer) : buffer_(buffer) {}

  /// False if the buffer has no room for it.
  bool add(Run piece) {
    const bool shares_a_block = !runs_.empty() && piece.start + 1 == runs_.back().end();
    const std::uint64_t more = piece.blocks - (shares_a_block ? 1 : 0);
    if ((blocks_ + more) * kBlockSize > buffer_.size()) return false;
    blocks_ += more;
    if (shares_a_block) {
      runs_.back().blocks += more;
    } else {
      runs_.push_back(piece);
    }
    return true;
  }

  Status read(Disk& disk) {
    std::ranges::sort(runs_, {}, &Run::start);
    std::vector<ReadRequest> requests;
    std::size_t used = 0;
    for (std::size_t first = 0, end = 0; first < runs_.size(); first = end) {
      std::size_t bytes = 0;
      do {
        bytes += runs_[end].blocks * kBlockSize;
        ++end;
      } while (end < runs_.size() && runs_[end].start == runs_[end - 1].end());
      requests.push_back(read_of(runs_[first].start, buffer_.subspan(used, bytes)));
      used += bytes;
    }
    return disk.read(requests);
  }

  /// After read().
  [[nodiscard]] std::string_view blocks_of(Run piece) const {
    std::uint64_t before = 0;
    for (const Run& run : runs_) {
      if (run.start <= piece.start && piece.end() <= run.end()) {
        before += number(piece.start) - number(run.start);
        break;
      }
      before += run.blocks;
    }
    return view_of(buffer_).substr(before * kBlockSize, piece.blocks * kBlockSize);
  }

 private:
  std::span<char> buffer_;
  std::vector<Run> runs_;
  std::uint64_t blocks_ = 0;
};

Status read_pieces(const Storage& storage, std::span<const DeltaBlockRef> pieces,
                   std::span<char> buffer, const DeltaBlockVisit& visit) {
  const std::size_t longest =
      std::ranges::max(pieces, {}, [](const auto& piece) { return piece.run().blocks; })
          .run()
          .blocks;
  Buffer larger;
  if (longest * kBlockSize > buffer.size()) {
    larger = Buffer::of_blocks(storage.pool, longest);
    buffer = larger.span();
  }
  const Buffer scratch(storage.pool, kMaxDeltaBlockWeight);
  for (std::size_t first = 0, end = 0; first < pieces.size(); first = end) {
    PieceBatch batch(buffer);
    while (end < pieces.size() && batch.add(pieces[end].run())) ++end;
    DELTALEAF_TRY(batch.read(storage.disk));
    for (std::size_t i = first; i < end; ++i) {
      const std::string_view blocks = batch.blocks_of(pieces[i].run());
      const Result<std::string_view> records = open_delta_block(blocks, pieces[i], scratch.span());
      DELTALEAF_TRY(records);
      DELTALEAF_TRY(visit(i, *records, blocks.substr(pieces[i].offset, pieces[i].bytes)));
    }
  }
  return {};
}

// What one request, or for pieces one batch, would need to read them all.
std::size_t blocks_to_read(std::span<const DeltaBlockRef> blocks) {
  if (!blocks.front().is_packed()) return blocks_spanned(blocks.front(), blocks.back());
  std::size_t count = 0;
  for (const DeltaBlockRef& piece : blocks) count += piece.run().blocks;
  return count;
}

}  // namespace

Result<LoggedTwig> read_logged_twig(const Storage& storage, const NodeRef& ref) {
  const std::size_t blocks = std::size_t{1} + ref.log.summary_blocks;
  storage.cache.make_room((blocks + 6) * kBlockSize);
  const Buffer buffer = Buffer::of_blocks(storage.pool, blocks);
  if (const Address tail = ref.log.tail(); tail == Address::none) {
    DELTALEAF_TRY(storage.disk.read(ref.address, buffer.span()));
  } else {
    const std::span<char> open = buffer.span().last(kBlockSize);
    const std::array requests{read_of(ref.address, buffer.span().first((blocks - 1) * kBlockSize)),
                              read_of(tail, open)};
    DELTALEAF_TRY(storage.disk.read(requests));
    align_open_summary(open, ref.log);
  }
  const std::string_view bytes = view_of(buffer.span());
  Result<Shared<const Node>> twig = open_inner_node(storage, bytes.substr(0, kBlockSize), ref, 0);
  DELTALEAF_TRY(twig);
  const Result<std::string> entries = open_summary(after(bytes, kBlockSize), ref);
  DELTALEAF_TRY(entries);
  const Record record{{}, *entries};
  RecordsBuilder builder(storage.pool);
  RecordsBuilder::Draft draft = builder.start(record.weight());
  static_cast<void>(draft.add({}, record));
  return LoggedTwig{std::move(*twig),
                    Node::create(storage.pool, NodeId::of_summary(ref), draft.finish(), false)};
}

std::vector<DeltaBlockRef> delta_blocks_of(const Node& summary, const NodeRef& twig) {
  std::vector<DeltaBlockRef> blocks;
  blocks.reserve(twig.log.delta_blocks);
  SummaryReader reader(summary_entries(summary), twig);
  for (SummaryEntry entry; reader.next(entry);) blocks.push_back(entry.block);
  return blocks;
}

std::vector<Run> packed_runs_of(const Node& summary, const NodeRef& twig) {
  std::vector<Run> runs;
  SummaryReader reader(summary_entries(summary), twig);
  for (SummaryEntry entry; reader.next(entry);) {
    if (!entry.starts.empty()) runs.push_back(entry.starts);
  }
  return runs;
}

Status read_delta_blocks(const Storage& storage, std::span<const DeltaBlockRef> blocks,
                         std::span<char> buffer, const DeltaBlockVisit& visit) {
  if (!blocks.empty() && blocks[0].is_packed()) return read_pieces(storage, blocks, buffer, visit);
  for (std::size_t first = 0, end = 0; first < blocks.size(); first = end) {
    while (end < blocks.size() &&
           blocks_spanned(blocks[first], blocks[end]) * kBlockSize <= buffer.size()) {
      ++end;
    }
    const DeltaBlockRef& lowest = blocks[end - 1];
    DELTALEAF_TRY(storage.disk.read(
        lowest.address, buffer.first(blocks_spanned(blocks[first], lowest) * kBlockSize)));
    for (std::size_t i = first; i < end; ++i) {
      const std::string_view block =
          view_of(buffer).substr((blocks_spanned(blocks[i], lowest) - 1) * kBlockSize, kBlockSize);
      const Result<std::string_view> records = open_delta_block(block, blocks[i]);
      DELTALEAF_TRY(records);
      DELTALEAF_TRY(visit(i, *records, block));
    }
  }
  return {};
}

Status for_each_logged_large_value(
    const Storage& storage, const NodeRef& twig,
    const std::function<Status(std::string_view, const LargeValueRef&)>& visit) {
  if (twig.log.large_blocks == 0) return {};
  const Result<LoggedTwig> read = read_logged_twig(storage, twig);
  DELTALEAF_TRY(read);
  const Buffer buffer = Buffer::of_blocks(storage.pool, kLeastBlocksPerRead);
  const auto search = [&](std::size_t, std::string_view records, std::string_view) {
    Status status;
    KeyedRecordReader reader(records);
    for (Record delta; reader.next(delta);) {
      for_each_large_value(delta, [&](const LargeValueRef& value) {
        if (status) status = visit(delta.key, value);
      });
    }
    return status;
  };
  return read_delta_blocks(storage, delta_blocks_of(*read->summary, twig), buffer.span(), search);
}

Result<std::vector<Shared<const Node>>> load_delta_blocks(const Storage& storage,
                                                          std::span<const DeltaBlockRef> blocks,
                                                          bool at_once) {
  const std::size_t per_read =
      std::min(blocks_to_read(blocks),
               at_once ? kMaxTwigLogRoom
                       : std::max(kLeastBlocksPerRead, storage.pool.plan().transfer / kBlockSize));
  const std::size_t decoded = blocks[0].is_packed() ? 2 * blocks_to_read(blocks) : blocks.size();
  storage.cache.make_room((per_read + decoded) * kBlockSize + kMaxDeltaBlockWeight);
  const Buffer buffer = Buffer::of_blocks(storage.pool, per_read);
  RecordsBuilder builder(storage.pool);
  std::vector<Shared<const Node>> nodes;
  nodes.reserve(blocks.size());
  const auto decode = [&](std::size_t index, std::string_view records, std::string_view) {
    RecordsBuilder::Draft draft = builder.start(kMaxDeltaBlockWeight);
    KeyedRecordReader reader(records);
    for (Record delta; reader.next(delta);) static_cast<void>(draft.add({}, delta));
    nodes.push_back(Node::create(storage.pool, NodeId::of(blocks[index]), draft.finish(), false,
                                 at_once ? Stay::brief : Stay::lasting));
    return Status{};
  };
  DELTALEAF_TRY(read_delta_blocks(storage, blocks, buffer.span(), decode));
  return nodes;
}

}  // namespace deltaleaf::internal
