#include "volume/image.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>

#include "volume/wire.h"

namespace deltaleaf::emu {
namespace {

constexpr std::string_view kMagic = "deltaleaf-emu image";
constexpr std::uint64_t kVersion = 1;
constexpr std::size_t kHeaderSize = 512;  // One sector, so that it is written whole or not at all.
constexpr std::uint64_t kFirstSlot = 4096;
// After an unmount, the last owner may still be saving.
constexpr int kLockAttempts = 100;
constexpr std::chrono::milliseconds kLockPause{20};

std::uint32_t checksum_of(std::span<const std::byte> bytes) {
  return static_cast<std::uint32_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace

Image::Image(std::filesystem::path path) : path_(std::move(path)), free_space_(kFirstSlot) {
  if (!persistent()) {
    file_ = FileDescriptor(checked(::memfd_create("deltaleaf-emu", MFD_CLOEXEC), "memfd_create"));
    return;
  }
  open_and_lock();
  if (file_size() == 0) {
    write_header({});
  } else {
    read_header();
  }
}

void Image::open_and_lock() {
  if (exists(path_) && !is_regular_file(path_)) {
    throw std::runtime_error("the image " + path_.string() + " is not a regular file");
  }
  file_ = FileDescriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (file_.get() < 0) fail_to("open");
  for (int attempt = 1; ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0; ++attempt) {
    if (errno != EWOULDBLOCK) fail_to("lock");
    if (attempt == kLockAttempts) {
      throw std::runtime_error("the image " + path_.string() + " is in use by another mount");
    }
    std::this_thread::sleep_for(kLockPause);
  }
}

void Image::read_header() {
  std::array<std::byte, kHeaderSize> sector{};
  if (::pread(file_.get(), sector.data(), sector.size(), 0) < 0) fail_to("read");
  if (std::memcmp(&sector[1], kMagic.data(), kMagic.size()) != 0) {
    throw std::runtime_error(path_.string() + " is not a deltaleaf-emu image; name a new file");
  }
  WireReader header(sector);
  header.text();
  if (header.number() != kVersion) {
    throw std::runtime_error(path_.string() + " was made by another release of deltaleaf-emu");
  }
  catalog_.slot.offset = header.number();
  catalog_.slot.size = header.number();
  catalog_.checksum = header.number<std::uint32_t>();
}

void Image::write_header(const Stored& catalog) {
  WireWriter header;
  header.text(kMagic);
  for (const std::uint64_t field :
       {kVersion, catalog.slot.offset, catalog.slot.size, std::uint64_t{catalog.checksum}}) {
    header.number(field);
  }
  std::array<std::byte, kHeaderSize> sector{};
  std::ranges::copy(header.bytes(), sector.begin());
  write_at(0, sector);
}

std::uint64_t Image::free_bytes() const {
  if (!persistent()) {
    const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) *
                        static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    return memory - std::min(memory, free_space_.end());
  }
  struct statvfs disk{};
  if (::fstatvfs(file_.get(), &disk) != 0) fail_to("examine");
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

std::vector<std::byte> Image::read_catalog() const {
  const Slot slot = catalog_.slot;
  if (slot.offset == 0 && slot.size == 0 && catalog_.checksum == 0) return {};
  const std::uint64_t size = file_size();
  if (slot.size == 0 || slot.offset > size || slot.size > size - slot.offset) {
    throw DamagedImage("its catalog is missing");
  }
  std::vector<std::byte> catalog(slot.size);
  load(catalog_, catalog);
  return catalog;
}

void Image::adopt(std::vector<Slot> slots) {
  slots.push_back(catalog_.slot);
  std::ranges::sort(slots, {}, &Slot::offset);
  for (const Slot slot : slots) {
    if (!free_space_.claim(slot)) throw DamagedImage("two blocks share their bytes");
  }
  if (!slots.empty() && slots.back().offset + slots.back().size > file_size()) {
    throw DamagedImage("it is cut short");
  }
}

void Image::save(std::span<const std::byte> catalog) {
  const Stored stored = store(catalog);
  // From here the header may name either catalog, so the slots of both stay until this succeeds.
  ++generation_;
  held_for_last_save_.push_back(std::exchange(catalog_, stored).slot);
  flush();
  write_header(stored);
  flush();
  for (const Slot slot : std::exchange(held_for_last_save_, {})) free_space_.release(slot);
  if (::ftruncate(file_.get(), static_cast<off_t>(free_space_.end())) != 0) fail_to("shorten");
}

Stored Image::store(std::span<const std::byte> bytes) {
  if (bytes.empty()) return {};
  const Slot slot = free_space_.allocate(bytes.size());
  try {
    write_at(slot.offset, bytes);
  } catch (...) {
    free_space_.release(slot);
    throw;
  }
  return {slot, checksum_of(bytes), generation_};
}

std::span<const std::byte> Image::load(const Stored& stored, std::span<std::byte> buffer) const {
  const std::span<std::byte> bytes = buffer.first(stored.slot.size);
  if (bytes.empty()) return bytes;
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pread(file_.get(), &bytes[done], bytes.size() - done,
                                  static_cast<off_t>(stored.slot.offset + done));
    if (count < 0) fail_to("read");
    if (count == 0) throw DamagedImage("it is cut short");
    done += static_cast<std::size_t>(count);
  }
  if (checksum_of(bytes) != stored.checksum) throw DamagedImage("a checksum does not match");
  return bytes;
}

void Image::release(const Stored& stored) {
  if (stored.slot.size == 0) return;
  if (stored.generation == generation_) {
    free_space_.release(stored.slot);
  } else {
    held_for_last_save_.push_back(stored.slot);
  }
}

void Image::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        ::pwrite(file_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0) fail_to("write");
    done += static_cast<std::size_t>(count);
  }
}

void Image::flush() {
  // The kernel reports a lost write once, and a second flush would seem to succeed.
  if (flush_failed_) fail(EIO, "an earlier flush of the image " + path_.string() + " failed");
  flush_failed_ = ::fdatasync(file_.get()) != 0;
  if (flush_failed_) fail_to("flush");
}

std::uint64_t Image::file_size() const {
  struct stat status{};
  if (::fstat(file_.get(), &status) != 0) fail_to("examine");
  return static_cast<std::uint64_t>(status.st_size);
}

void Image::fail_to(const char* action) const {
  const int code = errno;
  fail(code, std::string("cannot ") + action + " the image " + path_.string());
}

}  // namespace deltaleaf::emu
