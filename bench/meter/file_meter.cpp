#include "meter/file_meter.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "util/check.h"

namespace deltaleaf::bench {
namespace {

using Origin = SharedFlash::Origin;

std::uint64_t blocks_in(std::uint64_t bytes) { return divide_up(bytes, kBlockSize); }

}  // namespace

FileMeter::FileMeter(Ledger& ledger, std::string path)
    : ledger_(ledger),
      flash_start_(ledger.flash ? ledger.flash->place_file() : 0),
      path_(std::move(path)) {}

FileMeter::~FileMeter() {
  release(0, stored_sizes_.size());
  ledger_.map.shrink(layout_, 0);
  if (reader_ >= 0) ::close(reader_);
}

void FileMeter::wrote_direct(std::uint64_t offset, std::span<const std::byte> data) {
  charge_host(offset / kBlockSize, blocks_in(data.size()));
  if (!ledger_.drive) return;
  Costs costs;
  append_costs(data, costs);
  ledger_.physical_bytes_written += store(offset / kBlockSize, costs, Origin::written);
}

void FileMeter::wrote_buffered(std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return;
  std::uint64_t begin = offset / kBlockSize;
  std::uint64_t end = blocks_in(offset + size);
  const std::scoped_lock lock(mutex_);
  if (ledger_.drive) open_reader();
  auto run = dirty_.upper_bound(begin);
  if (run != dirty_.begin() && std::prev(run)->second >= begin) {
    --run;
    if (run->second >= end) return;
  }
  for (; run != dirty_.end() && run->first <= end; run = dirty_.erase(run)) {
    begin = std::min(begin, run->first);
    end = std::max(end, run->second);
  }
  dirty_.emplace(begin, end);
}

void FileMeter::synced() {
  charge_dirty();
  ++ledger_.flushes;
}

void FileMeter::closed() {
  const Counters charged = charge_dirty();
  ledger_.host_bytes_unsynced += charged.host_bytes_written;
  ledger_.physical_bytes_unsynced += charged.physical_bytes_written;
}

void FileMeter::read(std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return;
  ++ledger_.reads;
  ledger_.bytes_read += (blocks_in(offset + size) - offset / kBlockSize) * kBlockSize;
}

void FileMeter::trimmed(std::uint64_t offset, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  release(blocks_in(offset), (offset + size) / kBlockSize);
}

void FileMeter::punched(std::uint64_t offset, std::uint64_t size) {
  if (!ledger_.drive) return;
  const std::scoped_lock lock(mutex_);
  open_reader();
  // A range is punched whole or not at all, so its start tells. SEEK_HOLE could scan the file.
  const off_t data = ::lseek(reader_, static_cast<off_t>(offset), SEEK_DATA);
  if (data < 0 && errno != ENXIO) throw_errno("cannot find the holes in " + path_);
  const std::uint64_t hole_end = data < 0 ? UINT64_MAX : static_cast<std::uint64_t>(data);
  release(blocks_in(offset), std::min(offset + size, hole_end) / kBlockSize);
}

void FileMeter::truncated(std::uint64_t size) {
  const std::uint64_t kept = blocks_in(size);
  ledger_.map.shrink(layout_, size);
  const std::scoped_lock lock(mutex_);
  release(kept, stored_sizes_.size());
  dirty_.erase(dirty_.lower_bound(kept), dirty_.end());
  if (!dirty_.empty()) dirty_.rbegin()->second = std::min(dirty_.rbegin()->second, kept);
}

void FileMeter::renamed(std::string path) {
  const std::scoped_lock lock(mutex_);
  path_ = std::move(path);
}

void FileMeter::adopt() {
  ledger_.map.grow(layout_, std::filesystem::file_size(path_));
  if (!ledger_.drive) return;
  open_reader();
  // Holes were never written, or were trimmed, so they take no flash.
  for (off_t begin = 0; (begin = ::lseek(reader_, begin, SEEK_DATA)) >= 0;) {
    const off_t end = ::lseek(reader_, begin, SEEK_HOLE);
    if (end < 0) throw_errno("cannot find the holes in " + path_);
    const std::uint64_t block = static_cast<std::uint64_t>(begin) / kBlockSize;
    store(block, costs_in_file(block, blocks_in(static_cast<std::uint64_t>(end))), Origin::adopted);
    begin = end;
  }
}

void FileMeter::open_reader() {
  if (reader_ >= 0) return;
  reader_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (reader_ < 0) throw_errno("the meter cannot open " + path_);
}

Counters FileMeter::charge_dirty() {
  Runs runs;
  {
    const std::scoped_lock lock(mutex_);
    runs.swap(dirty_);
  }
  Counters charged;
  for (const auto& [begin, end] : runs) {
    charge_host(begin, end - begin);
    charged.host_bytes_written += (end - begin) * kBlockSize;
    if (!ledger_.drive) continue;
    charged.physical_bytes_written += store(begin, costs_in_file(begin, end), Origin::written);
  }
  ledger_.physical_bytes_written += charged.physical_bytes_written;
  return charged;
}

void FileMeter::charge_host(std::uint64_t block, std::uint64_t count) {
  ++ledger_.writes;
  ledger_.host_bytes_written += count * kBlockSize;
  ledger_.map.add_write(layout_, block * kBlockSize, count * kBlockSize);
  const std::uint64_t end = (block + count) * kBlockSize;
  for (std::uint64_t seen = high_water_; seen < end;) high_water_.compare_exchange_weak(seen, end);
}

void FileMeter::append_costs(std::span<const std::byte> data, Costs& costs) const {
  for (std::size_t at = 0; at < data.size(); at += kBlockSize) {
    const auto block = data.subspan(at, std::min(kBlockSize, data.size() - at));
    costs.push_back(static_cast<std::uint32_t>(ledger_.drive->cost(block)));
  }
}

FileMeter::Costs FileMeter::costs_in_file(std::uint64_t block, std::uint64_t end) const {
  constexpr std::uint64_t kBlocksAtOnce = 8;
  std::array<std::byte, kBlocksAtOnce * kBlockSize> buffer;
  Costs costs;
  for (; block < end; block += kBlocksAtOnce) {
    const std::size_t wanted = std::min(kBlocksAtOnce, end - block) * kBlockSize;
    const ssize_t got =
        ::pread(reader_, buffer.data(), wanted, static_cast<off_t>(block * kBlockSize));
    if (got < 0) throw_errno("the meter cannot read a file back");
    append_costs({buffer.data(), static_cast<std::size_t>(got)}, costs);
    if (std::cmp_less(got, wanted)) break;
  }
  return costs;
}

std::uint64_t FileMeter::store(std::uint64_t block, const Costs& costs, Origin origin) {
  const std::scoped_lock lock(mutex_);
  if (ledger_.flash) ledger_.flash->store(flash_start_ + block, costs, origin);
  if (block + costs.size() > stored_sizes_.size()) stored_sizes_.resize(block + costs.size());
  std::uint64_t total = 0;
  std::uint64_t replaced = 0;
  for (const std::uint32_t cost : costs) {
    total += cost;
    replaced += std::exchange(stored_sizes_[block++], static_cast<std::uint16_t>(cost));
  }
  ledger_.physical_space += total - replaced;
  return total;
}

void FileMeter::release(std::uint64_t block, std::uint64_t end) {
  end = std::min<std::uint64_t>(end, stored_sizes_.size());
  if (ledger_.flash && block < end) ledger_.flash->trim({flash_start_ + block, end - block});
  for (; block < end; ++block) ledger_.physical_space -= std::exchange(stored_sizes_[block], 0);
}

}  // namespace deltaleaf::bench
