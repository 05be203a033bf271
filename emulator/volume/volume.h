#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "volume/file_tree.h"

namespace deltaleaf::emu {

struct VolumeOptions {
  /// Empty keeps the drive in memory.
  std::filesystem::path image;
  /// If unset, the image's own, or the default. An image that differs from a set one is refused.
  std::optional<Packing> packing;
  std::uint64_t physical_capacity = 0;
  /// An image does not keep the flash: its blocks are laid on a fresh one at each mount.
  FlashOptions flash;
};

/// A file system on an emulated drive. It knows nothing of FUSE, and one thread uses it.
class Volume {
 public:
  explicit Volume(const VolumeOptions& options);
  Volume(const Volume&) = delete;
  Volume& operator=(const Volume&) = delete;

  [[nodiscard]] const SharedDrive& drive() const { return drive_; }
  [[nodiscard]] const FileTree& tree() const { return tree_; }
  /// For a caller that changes nothing that the image keeps.
  FileTree& tree() { return tree_; }
  /// For one that does.
  FileTree& edit() {
    unsaved_ = true;
    return tree_;
  }

  /// Makes the image hold the present state. It charges nothing.
  void save();

 private:
  void load(const std::optional<Packing>& wanted);

  SharedDrive drive_;
  FileTree tree_;
  bool unsaved_ = false;
};

}  // namespace deltaleaf::emu
