#include "format/superblock.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {

/// The input is what differs from a valid superblock.
void fuzz(std::string_view input) {
  Superblock valid{.geometry = {kMaxPageSize, 4}, .device_blocks = 1000};
  valid.wal.runs = {{Address{100}, 64}};
  std::string block(kBlockSize, '\0');
  encode_superblock(valid, block);
  for (std::size_t i = 0; i < std::min(input.size(), kSuperblockSize - 8); ++i) {
    block[i] = static_cast<char>(block[i] ^ input[i]);
  }
  const Result<Superblock> decoded = decode_superblock(block);
  if (!decoded) return;

  const WalLayout& wal = decoded->wal;
  if (wal.start < wal.end()) {
    const Run run = wal.locate(wal.start);
    require(!run.empty() && number(run.end()) <= decoded->device_blocks,
            "the WAL is on the device");
  }
  std::string again(kBlockSize, '\0');
  encode_superblock(*decoded, again);
  require(block == again, "a superblock encodes to the bytes that it came from");
}

}  // namespace deltaleaf::internal
