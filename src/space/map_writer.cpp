#include "space/map_writer.h"

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kPagesPerBatch = 8;

}  // namespace

Status MapWriter::write(bool all) {
  DELTALEAF_TRY(with_map_([&](StoredMap& map) -> Status {
    place_ = map.place();
    root_ = map.root();
    if (all || map.is_unwritten()) touch({Address{0}, map.end()});
    // Pages that a shrink has emptied go too.
    for (std::uint64_t page = 0; all && page < root_.index.size() * kPagesPerMapIndex; ++page) {
      const Result<MapRef> ref = map.page_ref(page);
      DELTALEAF_TRY(ref);
      if (ref->exists()) waiting_.add({Address{page}, 1});
    }
    return {};
  }));
  for (const BlockSet* changed : {&changes_.added, &changes_.removed}) {
    changed->for_each_run([this](Run run) { touch(run); });
  }
  if (waiting_.empty()) return {};
  DELTALEAF_TRY(place_pages());

  const Buffer memory = Buffer::of_blocks(pool_, 1 + std::min(kPagesPerBatch, pages_.size()));
  for (const auto& [index, address] : index_blocks_) {
    DELTALEAF_TRY(write_index(index, address, memory.span()));
  }
  root_.own_blocks += own_.added.count() - own_.removed.count();
  const Buffer blocks = Buffer::of_blocks(pool_, place_.run().blocks);
  encode_map_root(root_, blocks.span());
  place_.checksum = checksum32({blocks.data(), place_.bytes});
  return disk_.write(place_.address, blocks.span(), Content::metadata);
}

void MapWriter::touch(Run blocks) {
  for (std::uint64_t page = number(blocks.start) / kBlocksPerMapPage;
       !blocks.empty() && page * kBlocksPerMapPage < number(blocks.end()); ++page) {
    if (!pages_.contains(page)) waiting_.add({Address{page}, 1});
  }
}

// The map has its own blocks as used, so to replace one changes up to two more pages.
Result<Address> MapWriter::replace(Run old, std::uint64_t blocks) {
  if (old.start != Address::none) {
    own_.removed.add(old);
    touch(old);
  }
  if (blocks == 0) return Address::none;
  Result<Address> fresh = allocate_(blocks);
  DELTALEAF_TRY(fresh);
  own_.added.add({*fresh, blocks});
  touch({*fresh, blocks});
  return fresh;
}

Status MapWriter::place_pages() {
  // The root's length must be known first, and the map's own blocks may make the device grow. One
  // more index block covers 21 GiB, which is far more than they take.
  root_.index.resize(std::max<std::size_t>(root_.index.size(),
                                           divide_up(disk_.block_count(), kBlocksPerMapIndex) + 1));
  const auto bytes = static_cast<std::uint32_t>(MapRoot::size_for(root_.index.size()));
  const Result<Address> address = replace(place_.run(), blocks_for(bytes));
  DELTALEAF_TRY(address);
  place_ = {*address, bytes};
  while (!waiting_.empty()) {
    const Address page = waiting_.next_run(Address{0}, Address{0}).start;
    waiting_.remove({page, 1});
    DELTALEAF_TRY(place_page(number(page)));
  }
  return {};
}

Status MapWriter::place_page(std::uint64_t page) {
  MapRef old;
  DELTALEAF_TRY(with_map_([&](StoredMap& map) {
    const Result<MapRef> ref = map.page_ref(page);
    if (ref) old = *ref;
    return ref.status();
  }));
  Address& address = pages_[page];
  const bool is_needed = old.used != 0 || page * kBlocksPerMapPage < disk_.block_count();
  const Result<Address> fresh = replace({old.address, 1}, is_needed ? 1 : 0);
  DELTALEAF_TRY(fresh);
  address = *fresh;

  const std::uint64_t index = page / kPagesPerMapIndex;
  if (index_blocks_.contains(index)) return {};
  if (index >= root_.index.size()) {
    return Error(ErrorCode::io, "the device grew too much while its free map was being written");
  }
  const Result<Address> block = replace({root_.index[index].address, 1}, 1);
  DELTALEAF_TRY(block);
  index_blocks_[index] = *block;
  return {};
}

Status MapWriter::write_index(std::uint64_t index, Address address, std::span<char> memory) {
  const auto first = pages_.lower_bound(index * kPagesPerMapIndex);
  const auto last = pages_.lower_bound((index + 1) * kPagesPerMapIndex);
  std::vector<std::pair<std::uint64_t, MapRef>> refs;
  for (const auto& [page, fresh] : std::ranges::subrange(first, last)) {
    const std::span<char> block = memory.subspan(queued_.size() * kBlockSize, kBlockSize);
    DELTALEAF_TRY(fill_page(page, block));
    MapRef& ref = refs.emplace_back(page, MapRef{}).second;
    if (fresh == Address::none) continue;
    ref = summarize_map_page(view_of(block), extent_blocks_);
    ref.address = fresh;
    DELTALEAF_TRY(queue(ref, block));
    if (queued_.size() == kPagesPerBatch) {
      DELTALEAF_TRY(write_queued());
    }
  }
  const std::span<char> block = memory.last(kBlockSize);
  DELTALEAF_TRY(with_map_([&](StoredMap& map) { return map.copy_index(index, block); }));
  for (const auto& [page, ref] : refs) {
    store(block.data() + page % kPagesPerMapIndex * sizeof ref, ref);
  }
  root_.index[index] = summarize_map_index(view_of(block));
  root_.index[index].address = address;
  DELTALEAF_TRY(queue(root_.index[index], block));
  return write_queued();
}

Status MapWriter::fill_page(std::uint64_t page, std::span<char> block) {
  DELTALEAF_TRY(with_map_([&](StoredMap& map) { return map.copy_page(page, block); }));
  const std::uint64_t base = page * kBlocksPerMapPage;
  const auto assign = [&](const BlockSet& blocks, bool value) {
    blocks.for_each_piece({Address{base}, kBlocksPerMapPage}, [&](Run run, bool is_member) {
      if (is_member) assign_bits(block, number(run.start) - base, number(run.end()) - base, value);
    });
  };
  assign(changes_.removed, false);
  assign(own_.removed, false);
  assign(changes_.added, true);
  assign(own_.added, true);
  return {};
}

Status MapWriter::queue(const MapRef& ref, std::span<const char> block) {
  queued_.push_back(write_of(ref.address, block));
  return with_map_([&](StoredMap& map) { return map.remember(ref, view_of(block)), Status{}; });
}

Status MapWriter::write_queued() {
  DELTALEAF_TRY(disk_.write(queued_));
  disk_.count(Content::metadata, queued_.size() * kBlockSize);
  queued_.clear();
  return {};
}

}  // namespace deltaleaf::internal
