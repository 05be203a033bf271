#include <algorithm>
#include <cctype>

#include "deltaleaf/emulator.h"
#include "drive/codec.h"

namespace deltaleaf {

std::string_view to_string(Codec codec) {
  switch (codec) {
    case Codec::zstd: return "zstd";
    case Codec::deflate: return "deflate";
    case Codec::none: return "none";
  }
  return "unknown";
}

Result<Codec> parse_codec(std::string_view name) {
  const auto same_letter = [](unsigned char given, char lower) {
    return std::tolower(given) == lower;
  };
  for (const Codec codec : {Codec::zstd, Codec::deflate, Codec::none}) {
    if (std::ranges::equal(name, to_string(codec), same_letter)) return codec;
  }
  return Error(ErrorCode::invalid_argument,
               "there is no codec '" + std::string(name) + "'; choose zstd, deflate or none");
}

Result<BlockMeter> BlockMeter::create(const Packing& packing) {
  if (Status status = emu::check_packing(packing); !status) return status;
  return BlockMeter(packing);
}

std::uint64_t BlockMeter::cost(std::span<const std::byte> data) const {
  std::uint64_t total = 0;
  for (; data.size() >= kBlockSize; data = data.subspan(kBlockSize)) {
    total += emu::compress(packing_, data.first<kBlockSize>()).cost;
  }
  if (data.empty()) return total;
  emu::Block padded{};
  std::ranges::copy(data, padded.begin());
  return total + emu::compress(packing_, padded).cost;
}

}  // namespace deltaleaf
