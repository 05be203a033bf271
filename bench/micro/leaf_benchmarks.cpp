// The CPU cost of the things that are done to a leaf. The argument is the record size.

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "format/extent.h"
#include "format/page.h"
#include "memory/node.h"
#include "tree/node/leaf_decoder.h"

namespace deltaleaf::internal {
namespace {

constexpr Geometry kGeometry{.page_size = 32768, .log_blocks = 8};
constexpr std::size_t kBytesPerFlush = 512;

// A leaf that is three quarters full, with two flushes in each of its log blocks.
class Leaf {
 public:
  explicit Leaf(const benchmark::State& state)
      : value_(static_cast<std::size_t>(state.range(0)) - sizeof(std::uint64_t), 'v') {
    for (std::uint64_t i = 0; i < kGeometry.page_size / 8; ++i) {
      keys_.emplace_back(bytes_of(__builtin_bswap64(i)));
    }
    PageWriter page({bytes.data(), kGeometry.page_size}, {});
    while (page.share() < kGeometry.page_size * 3 / 4) page.add({keys_[records_++], value_});
    ref = page.finish(Address{1});
    for (std::size_t flush = 0; flush < 2 * std::size_t{kGeometry.log_blocks}; ++flush) {
      ref = append(ref, flush / 2, flush % 2 == 1);
    }
  }

  std::string_view any_key() { return keys_[scatter(++draws_) % records_]; }

  LeafRef append(const LeafRef& to, std::size_t block, bool continue_open) {
    LogAppender appender(
        to, std::span(bytes).subspan((to.page_blocks + block) * kBlockSize, kBlockSize),
        continue_open, {});
    for (std::size_t size = 0; size < kBytesPerFlush; size += value_.size() + 8) {
      appender.add({any_key(), value_});
    }
    return appender.finish();
  }

  std::string bytes = std::string(kGeometry.extent_blocks() * kBlockSize, '\0');
  LeafRef ref;

 private:
  std::string value_;
  std::vector<std::string> keys_;
  std::size_t records_ = 0;
  std::uint64_t draws_ = 0;
};

void node_search(benchmark::State& state) {
  Pool pool(kMiB);
  Leaf leaf(state);
  LeafDecoder decoder(pool);
  const Shared<const Node> node =
      Node::create(pool, {}, *decoder.decode(leaf.bytes, leaf.ref), false);
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(node->search(leaf.any_key()));
}

void page_decode(benchmark::State& state) {
  Pool pool(kMiB);
  const Leaf leaf(state);
  LeafRef without_log = leaf.ref;
  without_log.log_blocks = 0;
  LeafDecoder decoder(pool);
  for ([[maybe_unused]] auto round : state) {
    benchmark::DoNotOptimize(
        Node::create(pool, {}, *decoder.decode(leaf.bytes, without_log), false));
  }
}

void log_append(benchmark::State& state) {
  Leaf leaf(state);
  const std::string_view open_block =
      std::string_view(leaf.bytes).substr((leaf.ref.blocks_in_use() - 1) * kBlockSize, kBlockSize);
  for ([[maybe_unused]] auto round : state) {
    if (!check_open_block(open_block, leaf.ref)) state.SkipWithError("bad log block");
    benchmark::DoNotOptimize(leaf.append(leaf.ref, kGeometry.log_blocks - 1, true));
  }
}

void rebase(benchmark::State& state) {
  Pool pool(kMiB);
  const Leaf leaf(state);
  LeafDecoder decoder(pool);
  std::vector<char> fresh(kGeometry.page_size);
  for ([[maybe_unused]] auto round : state) {
    const Records records = *decoder.decode(leaf.bytes, leaf.ref);
    PageWriter page(fresh, {});
    for (std::size_t i = 0; i < records.size(); ++i) page.add(records[i]);
    benchmark::DoNotOptimize(page.finish(Address{1}));
  }
}

BENCHMARK(node_search)->Arg(16)->Arg(32)->Arg(128);
BENCHMARK(page_decode)->Arg(16)->Arg(32)->Arg(128);
BENCHMARK(log_append)->Arg(16)->Arg(32)->Arg(128);
BENCHMARK(rebase)->Arg(16)->Arg(32)->Arg(128);

}  // namespace
}  // namespace deltaleaf::internal
