#include <deltaleaf/db.h>
#include <gtest/gtest.h>

#include <deque>

#include "format/page.h"
#include "format/stored_key.h"
#include "space/superblocks.h"
#include "unit/parts.h"

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kLeavesPerTwig = 60;

std::string user_key(std::uint64_t twig) { return std::to_string(10'000'000 + twig); }

/// Writes the branches and the free map of a store of some size, but only its first twig and leaf.
/// One extent in 61 is free, all over the store.
class SparseStore : LowerLayers {
 public:
  explicit SparseStore(std::uint64_t bytes) : LowerLayers(0, {32768, 8}) {
    const std::uint64_t twigs = bytes / kBlockSize / (kLeavesPerTwig + 1) / kExtent;
    for (std::uint64_t i = 0; i < twigs; ++i) {
      const Address start = space.allocate_extents(kLeavesPerTwig + 1)->start;
      const internal::Run leaves{start + kExtent, kLeavesPerTwig * kExtent};
      space.add_to_tree({&leaves, 1}, Sequence::none);
      separators_.emplace_back(StoredKey(Tree{}, user_key(i)).view());
      nodes_.push_back(
          {separators_.back(), i == 0 ? write_twig(leaves.start) : NodeRef{leaves.start}});
    }
    TreeRoot root{.level = 0, .leaves = twigs * kLeavesPerTwig, .page_bytes = bytes / 3};
    while (nodes_.size() > 1) write_branches(++root.level);
    root.node = nodes_[0].ref;
    space.capture(root);
    const Space::WrittenMap map = space.write_map().value();
    const Superblock superblock{.generation = 2,
                                .geometry = storage.geometry,
                                .device_blocks = disk.block_count(),
                                .root = root,
                                .tree_blocks = map.tree_blocks,
                                .free_map = map.place};
    EXPECT_TRUE(write_superblock(disk, pool, superblock));
  }

  using LowerLayers::drive;

 private:
  static constexpr std::uint64_t kExtent = 16;

  template <class Ref>
  NodeRef write_node(unsigned level, std::span<const Entry<Ref>> entries) {
    const NodeRef ref = write_inner_node(storage, level, entries).value();
    const internal::Run block = ref.run();
    space.add_to_tree({&block, 1}, Sequence::none);
    return ref;
  }

  NodeRef write_twig(Address extent) {
    const Buffer page = Buffer::of_blocks(pool, 1);
    PageWriter writer(page.span(), {});
    EXPECT_TRUE(writer.add({separators_[0], "first"}));
    const Entry<LeafRef> leaf{{}, writer.finish(extent)};
    EXPECT_TRUE(disk.write(extent, page.span(), Content::page));
    return write_node<LeafRef>(0, {&leaf, 1});
  }

  void write_branches(unsigned level) {
    std::vector<Entry<NodeRef>> parents;
    for (const auto part : split_into_nodes<NodeRef>(nodes_)) {
      parents.push_back({part.front().separator, write_node(level, part)});
    }
    nodes_ = std::move(parents);
  }

  std::deque<std::string> separators_;
  std::vector<Entry<NodeRef>> nodes_;
};

struct Costs {
  std::uint64_t open = 0;
  std::uint64_t checkpoint = 0;
  std::uint64_t stats = 0;
  std::uint64_t peak_memory = 0;
};

// In bytes read and written.
Costs costs_at(std::uint64_t bytes) {
  const std::shared_ptr<EmulatedDrive> drive = SparseStore(bytes).drive;
  std::uint64_t seen = 0;
  const auto traffic = [&] {
    const EmulatorCounters counters = drive->counters();
    const std::uint64_t total = counters.host_bytes_read + counters.host_bytes_written;
    return total - std::exchange(seen, total);
  };
  traffic();
  Costs costs;
  // The reserve follows the data up to the budget, and is written once.
  Db db = Db::open(drive, {.reserve_size = kMiB, .flush_threads = 0}).value();
  EXPECT_EQ(db.get(user_key(0)).value(), "first");
  costs.open = traffic();
  for (int round = 0; round < 2; ++round) {
    traffic();
    EXPECT_TRUE(db.put(user_key(0) + "+", "second"));
    EXPECT_TRUE(db.checkpoint());
  }
  costs.checkpoint = traffic();
  EXPECT_GE(db.stats().space.live, bytes / 10 * 9);
  costs.stats = traffic();
  costs.peak_memory = db.stats().memory.peak;
  return costs;
}

TEST(Terabytes, CostLittleMoreThanGigabytes) {
  const Costs small = costs_at(4'000'000'000);
  const Costs large = costs_at(4'000'000'000'000);
  std::cout << "open " << large.open << " / " << small.open << ", checkpoint " << large.checkpoint
            << " / " << small.checkpoint << ", peak memory " << large.peak_memory << '\n';
  EXPECT_LE(large.open, 3 * small.open);
  EXPECT_LE(large.checkpoint, 3 * small.checkpoint);
  EXPECT_EQ(large.stats, 0);
  EXPECT_LE(large.peak_memory, Options{}.memory_budget / 8);
}

}  // namespace
}  // namespace deltaleaf::internal
