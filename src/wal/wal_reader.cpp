#include "wal/wal_reader.h"

#include "base/errors.h"
#include "format/changes.h"
#include "format/piece.h"

namespace deltaleaf::internal {
namespace {

// Far beyond any store's life, and far below what a superblock can record.
constexpr std::uint64_t kMaxFirstSequence = std::uint64_t{1} << 61;

Error lost_group(Address where) {
  return damage("WAL group", where,
                "was durable and is damaged; salvage copies the commits before it");
}

}  // namespace

Result<std::string_view> WalReader::blocks_at(WalPosition position, std::uint64_t count) {
  if (position < window_start_ || position + count > window_end_) {
    const std::uint64_t ahead = pool_.plan().transfer / kBlockSize;
    const std::uint64_t blocks = std::min(std::max(count, ahead), superblock_.wal.end() - position);
    if (window_.size() != blocks * kBlockSize) {
      window_ = {};
      window_ = Buffer::of_blocks(pool_, blocks);
    }
    window_end_ = window_start_ = position;
    for (std::uint64_t done = 0; done < blocks;) {
      const Run run = superblock_.wal.locate(position + done);
      const std::uint64_t piece = std::min(run.blocks, blocks - done);
      const Status read =
          disk_.read(run.start, window_.span().subspan(done * kBlockSize, piece * kBlockSize));
      if (!read) return with_context(read.error(), "cannot read the WAL");
      done += piece;
    }
    window_end_ = position + blocks;
  }
  return std::string_view(window_.data() + (position - window_start_) * kBlockSize,
                          count * kBlockSize);
}

Result<std::optional<WalHeader>> WalReader::header_at(WalPosition position) {
  const WalLayout& wal = superblock_.wal;
  const Result<std::string_view> block = blocks_at(position, 1);
  DELTALEAF_TRY(block);
  std::optional<WalHeader> header = decode_wal_header(*block, {superblock_.store_id, position});
  if (!header || header->blocks() > wal.end() - position) return std::nullopt;
  // What an earlier epoch left past its recovered end must never replay.
  const bool current =
      position >= wal.epoch_start ? header->epoch == wal.epoch : header->epoch < wal.epoch;
  return current ? header : std::nullopt;
}

// The ring comes first: a writer overwrites it only once its commits are in the WAL.
Status WalReader::read(const Visit& visit) {
  const Result<std::vector<RingBlock>> ring = read_ring();
  DELTALEAF_TRY(read_groups(superblock_.wal.end(), visit));
  if (end_ >= superblock_.wal.end()) return {};
  DELTALEAF_TRY(ring);
  return visit_ring(*ring, visit);
}

Status WalReader::read_again(WalPosition end, const Tail& tail, const Visit& visit) {
  DELTALEAF_TRY(read_groups(end, visit));
  if (end_ < end) return lost_group(superblock_.wal.locate(end_).start);
  if (tail.body.empty()) return {};
  return visit_commits({.first = tail.first}, tail.body, superblock_.wal.ring.start, visit);
}

Status WalReader::read_groups(WalPosition limit, const Visit& visit) {
  last_ = Sequence::none;
  for (end_ = superblock_.wal.start; end_ < limit;) {
    const Result<std::optional<WalHeader>> header = header_at(end_);
    DELTALEAF_TRY(header);
    if (!*header) break;
    const Result<std::string_view> group = blocks_at(end_, (*header)->blocks());
    DELTALEAF_TRY(group);
    const auto body = open_wal_body(*group, **header, {superblock_.store_id, end_});
    if (!body) break;
    DELTALEAF_TRY(visit_commits(**header, *body, superblock_.wal.locate(end_).start, visit));
    end_ += (*header)->blocks();
  }
  return {};
}

Result<std::vector<WalReader::RingBlock>> WalReader::read_ring() {
  const WalLayout& wal = superblock_.wal;
  std::vector<RingBlock> blocks;
  if (wal.ring.empty()) return blocks;
  const Buffer buffer = Buffer::of_blocks(pool_, pool_.plan().transfer / kBlockSize);
  for (std::uint64_t index = 0; index < wal.ring.blocks; ++index) {
    const std::size_t offset = index * kBlockSize % buffer.size();
    if (offset == 0) {
      const std::size_t bytes = std::min(buffer.size(), (wal.ring.blocks - index) * kBlockSize);
      const Status read = disk_.read(wal.ring.start + index, buffer.span().first(bytes));
      if (!read) return with_context(read.error(), "cannot read the WAL");
    }
    const std::string_view block(buffer.data() + offset, kBlockSize);
    const WalPlace place = ring_place(superblock_.store_id, index);
    const std::optional<WalHeader> header = decode_wal_header(block, place);
    if (!header || header->epoch != wal.epoch) continue;
    const std::optional<std::string_view> body = open_wal_body(block, *header, place);
    if (!body || body->size() <= sizeof(WalPosition)) continue;
    const auto position = load<WalPosition>(body->data());
    const bool may_count = index == 0 || (!blocks.empty() && blocks[0].position == position);
    blocks.push_back(
        {index, position, *header, std::string(may_count ? after(*body, sizeof position) : "")});
  }
  return blocks;
}

// A block that is not in doubt was written only once all before it, there and in the WAL, was
// durable.
Status WalReader::visit_ring(std::span<const RingBlock> blocks, const Visit& visit) {
  const WalLayout& wal = superblock_.wal;
  std::uint64_t expected = 0;
  for (const RingBlock& block : blocks) {
    if (block.position < end_) continue;
    const bool follows = block.position == end_ && block.index == expected &&
                         (block.index == 0 || block.header.first == last_ + 1);
    if (!follows && block.header.blocks_in_doubt != 0) continue;
    if (!follows) {
      damaged_ = block.position == end_ ? wal.ring.start + expected : wal.locate(end_).start;
      return {};
    }
    DELTALEAF_TRY(visit_commits(block.header, block.commits, wal.ring.start + expected++, visit));
    if (block.index == 0) tail_.first = block.header.first;
    tail_.body += block.commits;
  }
  return {};
}

Status WalReader::visit_commits(const WalHeader& header, std::string_view body, Address where,
                                const Visit& visit) {
  // A gap is no damage: a bulk load that is undone uses up sequences, and no checkpoint says so.
  if (header.first <= last_ || number(header.first) >= kMaxFirstSequence) {
    return damage("WAL group", where, "is out of sequence");
  }
  Buffer plain;
  if (header.is_packed) {
    const std::size_t size = plain_size_of(body).value_or(0);
    if (size != 0 && size <= 2 * kMaxCommitSize) plain = Buffer(pool_, size);
    std::span<char> room = plain.span();
    const auto commits = open_pieces(superblock_.geometry.compression, body, room);
    if (!commits) return damage("WAL group", where, "does not decompress");
    body = *commits;
  }
  last_ = header.first - 1;
  for (ByteReader in(body); !in.at_end();) {
    const std::string_view changes = read_wal_commit(in);
    if (!in.ok() || !changes_are_valid(changes, superblock_.geometry)) {
      return damage("WAL group", where, "is malformed");
    }
    last_ = last_ + 1;
    if (last_ > superblock_.complete) {
      DELTALEAF_TRY(visit(last_, changes));
    }
  }
  return {};
}

Status WalReader::check_end() {
  bool was_durable = end_ < superblock_.wal.durable;
  for (WalPosition at = end_ + 1; !was_durable && at < superblock_.wal.end(); ++at) {
    const Result<std::optional<WalHeader>> later = header_at(at);
    DELTALEAF_TRY(later);
    was_durable = *later && at - (*later)->blocks_in_doubt > end_;
  }
  if (!was_durable && damaged_ == Address::none) return {};
  return lost_group(was_durable ? superblock_.wal.locate(end_).start : damaged_);
}

Status WalReader::check_end_beside_writer() const {
  if (end_ >= superblock_.wal.durable) return {};
  return lost_group(superblock_.wal.locate(end_).start);
}

}  // namespace deltaleaf::internal
