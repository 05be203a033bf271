#include "meter/meter.h"

#include <sys/stat.h>

#include "util/check.h"

namespace deltaleaf::bench {

namespace fs = std::filesystem;

Meter::Meter(const std::optional<Packing>& packing, const FlashOptions& flash) {
  if (packing) ledger_.drive = checked(BlockMeter::create(*packing));
  if (flash.size == 0) return;
  if (!packing) throw std::invalid_argument("a flash layer needs the emulator as the device");
  ledger_.flash.emplace(flash);
}

std::shared_ptr<FileMeter> Meter::file(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<FileMeter>& file = files_[path.lexically_normal()];
  if (!file) file = std::make_shared<FileMeter>(ledger_, path.string());
  return file;
}

void Meter::removed(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  files_.erase(path.lexically_normal());
}

void Meter::renamed(const fs::path& from, const fs::path& to) {
  const std::scoped_lock lock(mutex_);
  auto moved = files_.extract(from.lexically_normal());
  if (moved.empty()) return;
  moved.mapped()->renamed(to.string());
  files_[to.lexically_normal()] = std::move(moved.mapped());
}

void Meter::adopt(const fs::path& directory) {
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (entry.is_regular_file()) file(entry.path())->adopt();
  }
}

Counters Meter::counters() const {
  return {ledger_.host_bytes_written,
          ledger_.physical_bytes_written,
          ledger_.writes,
          ledger_.bytes_read,
          ledger_.reads,
          ledger_.flushes,
          ledger_.host_bytes_unsynced,
          ledger_.physical_bytes_unsynced,
          ledger_.flash ? ledger_.flash->bytes_written() : 0,
          ledger_.flash ? ledger_.flash->erases() : 0};
}

std::optional<std::string> Meter::flash_overflow() const {
  return ledger_.flash ? ledger_.flash->overflow() : std::nullopt;
}

Space Meter::space(const fs::path& place) {
  constexpr std::uint64_t kStatBlock = 512;
  Space space{.physical = ledger_.physical_space};
  if (!fs::is_directory(place)) {
    space.logical = space.allocated = file(place)->high_water();
    return space;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(place)) {
    struct stat status{};
    // The engine may have removed the file since it was listed.
    if (::stat(entry.path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    space.logical += static_cast<std::uint64_t>(status.st_size);
    space.allocated += static_cast<std::uint64_t>(status.st_blocks) * kStatBlock;
  }
  return space;
}

}  // namespace deltaleaf::bench
