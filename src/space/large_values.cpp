#include "space/large_values.h"

#include <algorithm>
#include <new>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

Status check_place(const Disk& disk, const LargeValueRef& ref) {
  if (number(ref.run().end()) <= disk.block_count()) return {};
  return damage("large value", ref.address(), "lies past the end: the store was cut short");
}

// Turns a value's blocks, as they come, into its parts.
class PartDecoder {
 public:
  PartDecoder(Pool& pool, const LargeValueRef& ref) : ref_(ref), left_(ref.size) {
    if (ref.codec() == Compression::none) return;
    piece_ = Buffer(pool, kPieceHeaderSize + std::min(left_, kLargeValuePart));
    part_ = Buffer(pool, std::min(left_, kLargeValuePart));
  }

  template <class Use>
  Status take(std::string_view blocks, Use use) {
    if (ref_.codec() == Compression::none) return give(blocks.substr(0, left_), use);
    while (!blocks.empty() && left_ != 0) {
      const std::string_view next = blocks.substr(0, wanted_ - gathered_);
      copy_bytes(piece_.data() + gathered_, next);
      blocks.remove_prefix(next.size());
      if ((gathered_ += next.size()) < wanted_) break;
      const std::string_view piece(piece_.data(), gathered_);
      if (gathered_ == kPieceHeaderSize) {
        const std::optional<PieceHeader> header = PieceHeader::decode(piece);
        if (!header || header->plain != std::min(left_, kLargeValuePart)) return damaged();
        wanted_ += header->stored;
        continue;
      }
      std::span<char> room = part_.span();
      const std::optional<std::string_view> part = open_pieces(ref_.codec(), piece, room);
      if (!part) return damaged();
      DELTALEAF_TRY(give(*part, use));
      gathered_ = 0;
      wanted_ = kPieceHeaderSize;
    }
    return {};
  }

  [[nodiscard]] Status finish() const {
    const bool is_whole = left_ == 0 && static_cast<std::uint32_t>(checksum_) == ref_.checksum;
    return is_whole ? Status{} : damaged();
  }

 private:
  template <class Use>
  Status give(std::string_view parts, Use use) {
    checksum_ = extend_value_checksum(checksum_, parts);
    left_ -= parts.size();
    return use(parts);
  }

  [[nodiscard]] Status damaged() const {
    return damage("large value", ref_.address(), "fails its checksum");
  }

  const LargeValueRef ref_;
  std::size_t left_;
  std::uint64_t checksum_ = 0;
  Buffer piece_;
  Buffer part_;
  std::size_t gathered_ = 0;
  std::size_t wanted_ = kPieceHeaderSize;
};

// Calls use(parts) for the value's bytes and then pass(index, blocks) for the blocks that held
// them. It fails at the end if the checksum does.
template <class Use, class Pass>
Status stream(Disk& disk, Pool& pool, const LargeValueRef& ref, Use use, Pass pass) {
  const Run run = ref.run();
  const std::uint64_t step =
      std::min(run.blocks, round_up(pool.plan().transfer, kLargeValuePart) / kBlockSize);
  const Buffer buffer = Buffer::of_blocks(pool, step);
  PartDecoder decoder(pool, ref);
  for (std::uint64_t done = 0; done < run.blocks; done += step) {
    const auto blocks = buffer.span().first(std::min(step, run.blocks - done) * kBlockSize);
    DELTALEAF_TRY(disk.read(run.start + done, blocks));
    DELTALEAF_TRY(decoder.take(view_of(blocks), use));
    DELTALEAF_TRY(pass(done, blocks));
  }
  return decoder.finish();
}

constexpr auto kIgnore = [](auto...) { return Status{}; };

// It needs no more room than the original has, which compressing it again would at first.
Result<LargeValueRef> copy_pieces(Disk& from, LargeValueRef ref, const LargeValueTarget& target) {
  const Result<Address> start = target.space.allocate(ref.run().blocks);
  DELTALEAF_TRY(start);
  const Run run{*start, ref.run().blocks};
  const Status copied = catch_bad_alloc([&] {
    return stream(from, target.pool, ref, kIgnore, [&](std::uint64_t at, std::span<char> blocks) {
      return target.disk.write(run.start + at, blocks, Content::large_value);
    });
  });
  if (!copied) target.space.discard(run);
  DELTALEAF_TRY(copied);
  ref.place = LargeValueRef::place_of(run, ref.codec());
  return ref;
}

}  // namespace

Result<LargeValueRef> write_large_value(const LargeValueTarget& target, std::string_view value) {
  return catch_bad_alloc([&]() -> Result<LargeValueRef> {
    LargeValueWriter writer(target, value.size());
    DELTALEAF_TRY(writer.add(value));
    return writer.finish();
  });
}

Status read_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref, std::string& value) {
  DELTALEAF_TRY(check_place(disk, ref));
  value.clear();
  try {
    // A size that its blocks cannot hold is not worth memory.
    constexpr std::size_t kBestRatio = 1024;
    value.reserve(std::min<std::size_t>(ref.size, kBestRatio * ref.run().blocks * kBlockSize));
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::out_of_memory,
                 "no memory for a value of " + std::to_string(ref.size) + " bytes");
  }
  Status read = stream(
      disk, pool, ref, [&](std::string_view parts) { return value.append(parts), Status{}; },
      kIgnore);
  if (!read) value.clear();
  return read;
}

Status check_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref) {
  return stream(disk, pool, ref, kIgnore, kIgnore);
}

Status stream_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref,
                          const std::function<Status(std::string_view)>& use) {
  DELTALEAF_TRY(check_place(disk, ref));
  return stream(disk, pool, ref, std::cref(use), kIgnore);
}

Result<LargeValueRef> copy_large_value(Disk& from, const LargeValueRef& ref,
                                       const LargeValueTarget& target) {
  DELTALEAF_TRY(check_place(from, ref));
  if (ref.codec() != Compression::none && ref.codec() == target.codec) {
    return copy_pieces(from, ref, target);
  }
  LargeValueWriter writer(target, ref.size);
  DELTALEAF_TRY(stream(
      from, target.pool, ref, [&](std::string_view parts) { return writer.add(parts); }, kIgnore));
  return writer.finish();
}

}  // namespace deltaleaf::internal
