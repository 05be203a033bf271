#include "drive/codec.h"

#define ZLIB_CONST
#include <pthread.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <string>

namespace deltaleaf::emu {
namespace {

constexpr int kMaxZstdLevel = 19;
constexpr int kRawDeflateWindow = -13;  // Negative: no zlib header or checksum, as in a drive.
constexpr int kDeflateMemoryLevel = 8;
constexpr Block kZeros{};

// Both libraries want room for their worst case, even when the result is small.
using Output = std::array<std::byte, 2 * kBlockSize>;

// With valid options and ample output, a codec can fail only for lack of memory.
void require_memory(bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
}

class ZlibStreams {
 public:
  ZlibStreams() = default;
  ZlibStreams(const ZlibStreams&) = delete;
  ZlibStreams& operator=(const ZlibStreams&) = delete;
  ~ZlibStreams() {
    deflateEnd(&deflater_);
    inflateEnd(&inflater_);
  }

  std::size_t compress(int level, BlockView block, Output& output) {
    if (level != level_) {
      deflateEnd(&deflater_);
      level_ = 0;
      require_memory(deflateInit2(&deflater_, level, Z_DEFLATED, kRawDeflateWindow,
                                  kDeflateMemoryLevel, Z_DEFAULT_STRATEGY) == Z_OK);
      level_ = level;
    }
    deflateReset(&deflater_);
    aim(deflater_, block, output);
    require_memory(deflate(&deflater_, Z_FINISH) == Z_STREAM_END);
    return deflater_.total_out;
  }

  bool decompress(std::span<const std::byte> payload, BlockBuffer block) {
    if (inflateReset(&inflater_) != Z_OK) {
      require_memory(inflateInit2(&inflater_, kRawDeflateWindow) == Z_OK);
    }
    aim(inflater_, payload, block);
    return inflate(&inflater_, Z_FINISH) == Z_STREAM_END && inflater_.total_out == kBlockSize;
  }

 private:
  static void aim(z_stream& stream, std::span<const std::byte> from, std::span<std::byte> to) {
    stream.next_in = reinterpret_cast<const Bytef*>(from.data());
    stream.avail_in = static_cast<uInt>(from.size());
    stream.next_out = reinterpret_cast<Bytef*>(to.data());
    stream.avail_out = static_cast<uInt>(to.size());
  }

  z_stream deflater_{};
  z_stream inflater_{};
  int level_ = 0;
};

class ZstdContexts {
 public:
  std::size_t compress(int level, BlockView block, Output& output) {
    if (!compressor_) compressor_.reset(ZSTD_createCCtx());
    require_memory(compressor_ != nullptr);
    const std::size_t size = ZSTD_compressCCtx(compressor_.get(), output.data(), output.size(),
                                               block.data(), block.size(), level);
    require_memory(ZSTD_isError(size) == 0);
    return size;
  }

  bool decompress(std::span<const std::byte> payload, BlockBuffer block) {
    if (!decompressor_) decompressor_.reset(ZSTD_createDCtx());
    require_memory(decompressor_ != nullptr);
    return ZSTD_decompressDCtx(decompressor_.get(), block.data(), block.size(), payload.data(),
                               payload.size()) == kBlockSize;
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_{nullptr, ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor_{nullptr, ZSTD_freeDCtx};
};

/// One for each thread, shared by all drives, so that making a drive costs nothing.
struct Workspace {
  ZstdContexts zstd;
  ZlibStreams zlib;
  Output output{};
  Packing zeros_packing;
  std::uint32_t zeros_cost = 0;
};

/// Not a thread_local, which would be gone when a static or thread-local destructor closes a store.
Workspace& workspace() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    const auto release = [](void* held) { delete static_cast<Workspace*>(held); };
    require_memory(::pthread_key_create(&made, release) == 0);
    return made;
  }();
  if (void* held = ::pthread_getspecific(key)) return *static_cast<Workspace*>(held);
  auto fresh = std::make_unique<Workspace>();
  require_memory(::pthread_setspecific(key, fresh.get()) == 0);
  return *fresh.release();
}

std::uint32_t cost_of(const Packing& packing, std::size_t compressed_size) {
  const std::size_t size = std::max<std::size_t>(compressed_size, packing.min_stored_size);
  const std::size_t rounded = (size + packing.rounding - 1) / packing.rounding * packing.rounding;
  return static_cast<std::uint32_t>(std::min(rounded, kBlockSize)) + packing.block_overhead;
}

Compressed run_codec(const Packing& packing, BlockView block, Workspace& space) {
  std::size_t size = kBlockSize;
  if (packing.codec == Codec::zstd) size = space.zstd.compress(packing.level, block, space.output);
  if (packing.codec == Codec::deflate) {
    size = space.zlib.compress(packing.level, block, space.output);
  }
  if (size >= kBlockSize) return {block, cost_of(packing, kBlockSize)};
  return {std::span(space.output).first(size), cost_of(packing, size)};
}

Status check_range(const std::string& name, std::int64_t value, std::int64_t least,
                   std::int64_t most) {
  if (value >= least && value <= most) return {};
  return Error(ErrorCode::invalid_argument,
               "the emulator's " + name + " is " + std::to_string(value) + "; it must be from " +
                   std::to_string(least) + " to " + std::to_string(most));
}

}  // namespace

Status check_packing(const Packing& packing) {
  const int max_level = packing.codec == Codec::deflate ? Z_BEST_COMPRESSION : kMaxZstdLevel;
  for (const Status& status :
       {check_range("codec", static_cast<int>(packing.codec), 0, static_cast<int>(Codec::none)),
        check_range("level", packing.level, 1, max_level),
        check_range("minimum stored size", packing.min_stored_size, 0, kBlockSize),
        check_range("rounding", packing.rounding, 1, kBlockSize),
        check_range("block overhead", packing.block_overhead, 0, kBlockSize)}) {
    if (!status) return status;
  }
  return {};
}

Compressed compress(const Packing& packing, BlockView block) {
  Workspace& space = workspace();
  if (std::memcmp(block.data(), kZeros.data(), kBlockSize) != 0) {
    return run_codec(packing, block, space);
  }
  if (space.zeros_cost == 0 || space.zeros_packing != packing) {
    space.zeros_cost = run_codec(packing, kZeros, space).cost;
    space.zeros_packing = packing;
  }
  return {{}, space.zeros_cost};
}

bool decompress(Codec codec, std::span<const std::byte> payload, BlockBuffer block) {
  if (payload.empty()) payload = kZeros;
  if (payload.size() == kBlockSize) {
    std::memcpy(block.data(), payload.data(), kBlockSize);
    return true;
  }
  if (codec == Codec::zstd) return workspace().zstd.decompress(payload, block);
  return codec == Codec::deflate && workspace().zlib.decompress(payload, block);
}

}  // namespace deltaleaf::emu
