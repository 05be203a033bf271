// Changes bytes of a whole crashed store, and then uses it. Any error is fine; a crash, a hang or a
// huge allocation is not.

#include <array>
#include <vector>

#include "deltaleaf/db.h"
#include "deltaleaf/emulator.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {
namespace {

constexpr Options kOptions{.memory_budget = kMinMemoryBudget,
                           .page_size = kBlockSize,
                           .log_blocks = 2,
                           .wal_size = 256 * kKiB,
                           .reserve_size = kBlockSize,
                           .flush_threads = 0,
                           .twig_logs = TwigLogs::always};

std::shared_ptr<EmulatedDrive> new_drive() {
  return *EmulatedDrive::create(
      {.packing = {.codec = Codec::none}, .physical_capacity = 64 * kMiB});
}

std::string read_block(Device& drive, std::uint64_t block) {
  std::string bytes(kBlockSize, '\0');
  const ReadRequest request{block, std::as_writable_bytes(std::span(bytes))};
  require(drive.read({&request, 1}).ok(), "the drive can be read");
  return bytes;
}

/// Keys and values are padded with dots, which the fuzzer leaves alone.
struct Original {
  explicit Original(Compression layout) {
    const auto live = new_drive();
    Options options = kOptions;
    options.compression = layout;
    Db db = *Db::open(live, options);
    const Tree tree = *db.create_tree("tree");
    for (std::size_t i = 0; i < 70; ++i) {
      const std::string key = char('a' + i % 3) + std::string(900, '.') + char('0' + i * 7 % 50);
      const Status status = i % 9 == 8 ? db.remove(key)
                                       : db.put(i % 5 == 0 ? tree : Tree{}, key,
                                                std::string(i % 16 == 3 ? 5000 : 900, '.'));
      require(status && (i % 4 != 0 || i > 60 || db.checkpoint()), "the original can be written");
    }
    drive = live->clone();
    for (std::uint64_t block = 0; block < drive->block_count(); ++block) {
      const std::string bytes = read_block(*drive, block);
      const std::size_t used = std::min(bytes.find_last_not_of('\0') + 1, bytes.size());
      const bool ballast = used > 4000 && bytes.find("....") == std::string::npos;
      for (std::size_t at = 0; at < used && !ballast; ++at) {
        if (bytes[at] != '.') targets.push_back(block * kBlockSize + at);
      }
    }
  }

  std::shared_ptr<EmulatedDrive> drive;
  std::vector<std::uint64_t> targets;
};

void flip(Device& drive, std::uint64_t offset, char bits) {
  std::string bytes = read_block(drive, offset / kBlockSize);
  bytes[offset % kBlockSize] = static_cast<char>(bytes[offset % kBlockSize] ^ bits);
  const WriteRequest request{offset / kBlockSize, std::as_bytes(std::span(bytes))};
  require(drive.write({&request, 1}).ok(), "the drive can be written");
}

void read_all(const Db& db) {
  Cursor cursor = db.cursor();
  for (cursor.first(); cursor.valid(); cursor.next()) {
    std::ignore = db.get(cursor.key());
    std::ignore = cursor.value();
  }
  for (cursor.last(); cursor.valid();) cursor.prev();
  std::ignore = db.inspect(Tree{}, "b");
  std::ignore = db.backup(new_drive());
}

}  // namespace

void fuzz(std::string_view input) {
  static const std::array kOriginals{Original(Compression::none), Original(Compression::zstd),
                                     Original(Compression::lz4)};
  const Original& original = kOriginals[input.size() % kOriginals.size()];
  const auto drive = original.drive->clone();
  for (ByteReader in(input.substr(0, 12)); !in.at_end();) {
    const std::uint64_t offset =
        original.targets[in.fixed<std::uint16_t>() % original.targets.size()];
    const char bits = in.fixed<char>();
    // The two superblocks change together, or the sound one would serve.
    const bool superblock = offset < kBlockSize || offset / kBlockSize == 64;
    flip(*drive, offset, bits);
    if (superblock) flip(*drive, offset ^ (64 * kBlockSize), bits);
  }

  Result<Db> db = Db::open(drive, kOptions);
  if (!db) return;
  read_all(*db);
  std::ignore = db->verify();
  for (const char* key : {"a", "b", "c", "d"}) std::ignore = db->put(key, std::string(900, '.'));
  std::ignore = db->checkpoint();
  std::ignore = db->remove_range({"a.", "b/"});
  std::ignore = db->drop_tree("tree");
  std::ignore = db->shrink();
}

}  // namespace deltaleaf::internal
