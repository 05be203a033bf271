#include "format/codec.h"

#ifdef DELTALEAF_WITH_CODECS
#include <lz4.h>
#include <zstd.h>

#include <array>
#include <atomic>
#include <memory>
#include <new>

#include "base/bytes.h"
#endif

namespace deltaleaf {

std::string_view to_string(Compression compression) {
  switch (compression) {
    case Compression::none: return "none";
    case Compression::zstd: return "zstd";
    case Compression::lz4: return "lz4";
  }
  return "unknown";
}

}  // namespace deltaleaf

#ifdef DELTALEAF_WITH_CODECS

bool deltaleaf::is_available(Compression compression) { return compression <= Compression::lz4; }

namespace deltaleaf::internal {
namespace {

constexpr int kZstdLevel = 1;

// Lends zstd's contexts. There are only as many as were ever in use at one moment, however many
// threads and stores a program has. It takes no lock, so it still works in a forked child.
template <class Context, Context* (*kCreate)(), std::size_t (*kFree)(Context*)>
class Contexts {
 public:
  struct GiveBack {
    void operator()(Context* context) const {
      for (std::atomic<Context*>& place : idle_) {
        Context* vacant = nullptr;
        if (place.compare_exchange_strong(vacant, context)) return;
      }
      kFree(context);
    }
  };
  using Lease = std::unique_ptr<Context, GiveBack>;

  static Lease lease() {
    for (std::atomic<Context*>& place : idle_) {
      if (place.load(std::memory_order_relaxed) == nullptr) continue;
      if (Context* context = place.exchange(nullptr)) return Lease(context);
    }
    Lease fresh(kCreate());
    if (!fresh) throw std::bad_alloc();
    return fresh;
  }

 private:
  static inline std::array<std::atomic<Context*>, 64> idle_{};
};

using Encoders = Contexts<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>;
using Decoders = Contexts<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>;

}  // namespace

std::size_t compress(Compression codec, std::string_view plain, std::span<char> to) {
  if (codec == Compression::lz4) {
    return static_cast<std::size_t>(LZ4_compress_default(
        plain.data(), to.data(), static_cast<int>(plain.size()), static_cast<int>(to.size())));
  }
  const std::size_t size = ZSTD_compressCCtx(Encoders::lease().get(), to.data(), to.size(),
                                             plain.data(), plain.size(), kZstdLevel);
  return ZSTD_isError(size) != 0 ? 0 : size;
}

bool decompress(Compression codec, std::string_view stored, std::span<char> to) {
  if (codec == Compression::lz4) {
    const int size = static_cast<int>(to.size());
    return LZ4_decompress_safe(stored.data(), to.data(), static_cast<int>(stored.size()), size) ==
           size;
  }
  // Any other start would lead into zstd's decoders for its early formats.
  return ByteReader(stored).fixed<std::uint32_t>() == ZSTD_MAGICNUMBER &&
         ZSTD_decompressDCtx(Decoders::lease().get(), to.data(), to.size(), stored.data(),
                             stored.size()) == to.size();
}

}  // namespace deltaleaf::internal

#else

bool deltaleaf::is_available(Compression compression) { return compression == Compression::none; }

namespace deltaleaf::internal {

// A store that needs a codec does not open, so only damage leads here.
std::size_t compress(Compression, std::string_view, std::span<char>) { return 0; }
bool decompress(Compression, std::string_view, std::span<char>) { return false; }

}  // namespace deltaleaf::internal

#endif
