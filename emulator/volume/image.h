#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "volume/free_space.h"
#include "volume/posix.h"

namespace deltaleaf::emu {

/// Bytes kept in the image. They are never overwritten in place.
struct Stored {
  Slot slot;
  std::uint32_t checksum = 0;
  /// The number of the save that will first hold them, or 0 if they were loaded.
  std::uint32_t generation = 0;
};

/// The file that holds compressed blocks: a header that names the catalog, then slots.
/// What the saved catalog refers to stays until the next save, so the file is always whole.
class Image {
 public:
  /// Opens, or makes, and locks the file. With an empty path it lives in memory.
  explicit Image(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool persistent() const { return !path_.empty(); }
  /// The room left in the memory, or on the disk, that holds the image.
  [[nodiscard]] std::uint64_t free_bytes() const;

  /// Empty for a new image.
  [[nodiscard]] std::vector<std::byte> read_catalog() const;
  /// Says which slots the catalog refers to. Call it once, before the first store().
  void adopt(std::vector<Slot> slots);
  void save(std::span<const std::byte> catalog);

  Stored store(std::span<const std::byte> bytes);
  /// Fills the start of `buffer`, and returns that part. Damage is EIO.
  std::span<const std::byte> load(const Stored& stored, std::span<std::byte> buffer) const;
  void release(const Stored& stored);

 private:
  void open_and_lock();
  void read_header();
  void write_header(const Stored& catalog);
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);
  void flush();
  [[nodiscard]] std::uint64_t file_size() const;
  [[noreturn]] void fail_to(const char* action) const;

  std::filesystem::path path_;
  FileDescriptor file_;
  FreeSpace free_space_;
  Stored catalog_;
  std::uint32_t generation_ = 1;
  std::vector<Slot> held_for_last_save_;
  bool flush_failed_ = false;
};

}  // namespace deltaleaf::emu
