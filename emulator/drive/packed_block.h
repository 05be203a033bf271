#pragma once

#include <cassert>
#include <cstdint>
#include <cstring>
#include <memory>

#include "drive/codec.h"

namespace deltaleaf::emu {

/// A block's stored form. It never changes, so copies share it, and a reader can decompress it
/// outside any lock. The default one is an unwritten block.
class PackedBlock {
 public:
  PackedBlock() = default;
  PackedBlock(const Packing& packing, BlockView block) : PackedBlock(compress(packing, block)) {}
  explicit PackedBlock(const Compressed& compressed)
      : size_(static_cast<std::uint32_t>(compressed.payload.size())), cost_(compressed.cost) {
    if (size_ == 0) return;
    payload_ = std::make_shared_for_overwrite<Bytes>(size_);
    std::memcpy(payload_.get(), compressed.payload.data(), size_);
  }

  void unpack(Codec codec, BlockBuffer block) const {
    [[maybe_unused]] const bool intact = decompress(codec, {payload_.get(), size_}, block);
    assert(intact);
  }

  [[nodiscard]] std::uint32_t cost() const { return cost_; }
  /// A trimmed block takes no space, though it may read as garbage.
  [[nodiscard]] bool takes_space() const { return cost_ != 0; }
  [[nodiscard]] bool unwritten() const { return cost_ == 0 && size_ == 0; }

 private:
  using Bytes = std::byte[];  // NOLINT(modernize-avoid-c-arrays): one allocation, sized at run time

  std::shared_ptr<Bytes> payload_;
  std::uint32_t size_ = 0;
  std::uint32_t cost_ = 0;
};

}  // namespace deltaleaf::emu
