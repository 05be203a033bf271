#include "drive/target/topology.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <regex>
#include <set>
#include <sstream>
#include <stdexcept>

#include "drive/nvme/identity.h"
#include "drive/text.h"

namespace deltaleaf::bench::drive {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLayers = 16;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return to_ascii(line);
}

/// The devices right under one: its disk if it is a partition, else those that it maps onto.
std::set<fs::path> layer_below(const fs::path& device) {
  if (fs::exists(device / "partition")) return {device.parent_path()};
  std::set<fs::path> below;
  std::error_code none;
  for (const fs::path& entry : fs::directory_iterator(device / "slaves", none)) {
    below.insert(fs::canonical(entry));
  }
  return below;
}

std::string join_names(const std::set<fs::path>& devices) {
  std::string names;
  for (const fs::path& device : devices) {
    names += (names.empty() ? "" : " + ") + device.filename().string();
  }
  return names;
}

/// The kernel writes spaces and the like as three octal digits after a backslash.
std::string unescape(const std::string& field) {
  std::string text;
  for (std::size_t i = 0; i < field.size(); ++i) {
    const bool escaped = field[i] == '\\' && i + 3 < field.size();
    text += escaped ? static_cast<char>(std::stoi(field.substr(i + 1, 3), nullptr, 8)) : field[i];
    if (escaped) i += 3;
  }
  return text;
}

std::vector<fs::path> nvme_paths_of(const std::string& name, const fs::path& sysfs_root) {
  std::smatch parts;
  if (!std::regex_match(name, parts, std::regex(R"((nvme\d+)(n\d+))"))) return {};
  const std::regex path_name(parts.str(1) + R"(c\d+)" + parts.str(2));
  std::vector<fs::path> paths;
  std::error_code none;
  for (const fs::path& entry : fs::directory_iterator(sysfs_root / "class/block", none)) {
    if (std::regex_match(entry.filename().string(), path_name)) paths.push_back(entry);
  }
  return paths;
}

std::uint64_t bytes_written_to(const fs::path& device) {
  constexpr int kSectorsWrittenField = 7;
  std::istringstream fields(first_line(device / "stat"));
  std::uint64_t sectors = 0;
  for (int field = 0; field < kSectorsWrittenField; ++field) fields >> sectors;
  if (!fields) throw std::runtime_error("cannot read " + (device / "stat").string());
  return sectors * 512;  // Whatever the device's own sector size.
}

}  // namespace

std::string Disk::attribute(const std::string& name) const { return first_line(sysfs / name); }

std::uint64_t Disk::number(const std::string& name) const {
  return std::strtoull(attribute(name).c_str(), nullptr, 0);
}

std::uint64_t Disk::bytes_written() const {
  if (paths.empty()) return bytes_written_to(sysfs);
  // Every kernel counts on the paths, and only newer ones on the disk too.
  std::uint64_t total = 0;
  for (const fs::path& path : paths) total += bytes_written_to(path);
  return total;
}

std::uint16_t Disk::pci_device() const {
  // A multipath disk's own `device` is its subsystem, which is on no bus.
  const Disk on_controller{.sysfs = paths.empty() ? sysfs : paths.front()};
  return static_cast<std::uint16_t>(on_controller.number("device/device/device"));
}

bool Disk::speaks_nvme() const {
  // ScaleFlux's own driver takes the same commands, under another name than nvme.
  return fs::exists(sysfs / "nsid") || fs::exists(sysfs / "sfx_smart_features") ||
         is_scaleflux(static_cast<std::uint16_t>(number("device/vendor")));
}

Result<Disk> find_disk(dev_t device, const fs::path& sysfs_root) {
  const std::string number = std::to_string(major(device)) + ":" + std::to_string(minor(device));
  std::error_code missing;
  std::set<fs::path> layer{fs::canonical(sysfs_root / "dev/block" / number, missing)};
  if (missing) return Error(ErrorCode::not_found, "sysfs does not list block device " + number);

  Disk disk{.stack = join_names(layer)};
  std::set<fs::path> drives;
  for (int depth = 0; depth < kMaxLayers && !layer.empty(); ++depth) {
    std::set<fs::path> next;
    for (const fs::path& member : layer) {
      disk.encrypted |= first_line(member / "dm/uuid").starts_with("CRYPT-");
      std::set<fs::path> below = layer_below(member);
      if (below.empty()) drives.insert(member);
      next.merge(below);
    }
    if (!next.empty()) disk.stack += " on " + join_names(next);
    layer = std::move(next);
  }
  if (drives.size() != 1) {
    return Error(ErrorCode::not_found, "it spans several drives (" + disk.stack + ")");
  }
  disk.sysfs = *drives.begin();
  disk.node = "/dev/" + disk.sysfs.filename().string();
  std::ranges::replace(disk.node, '!', '/');
  disk.paths = nvme_paths_of(disk.sysfs.filename().string(), sysfs_root);
  return disk;
}

Result<Disk> find_disk_under(const fs::path& directory) {
  struct stat info{};
  if (::stat(directory.c_str(), &info) == 0 && major(info.st_dev) != 0) {
    return find_disk(info.st_dev);
  }
  // Btrfs hides its device behind a made-up number, as do file systems that have none.
  std::ifstream mountinfo("/proc/self/mountinfo");
  const std::optional<Mount> mount = find_mount(mountinfo, fs::canonical(directory));
  if (!mount) return Error(ErrorCode::not_found, "/proc/self/mountinfo does not list its mount");
  if (::stat(mount->source.c_str(), &info) == 0 && S_ISBLK(info.st_mode)) {
    return find_disk(info.st_rdev);
  }
  return Error(ErrorCode::not_found,
               "it is on " + to_ascii(mount->type) + ", which shows no block device under it");
}

std::optional<Mount> find_mount(std::istream& mountinfo, const std::string& path) {
  constexpr int kMountPointField = 5;
  std::optional<Mount> found;
  std::size_t longest = 0;
  for (std::string line; std::getline(mountinfo, line);) {
    std::istringstream fields(line);
    std::string point;
    for (int field = 0; field < kMountPointField; ++field) fields >> point;
    point = point == "/" ? "/" : unescape(point) + "/";
    if (!(path + "/").starts_with(point) || point.size() < longest) continue;
    for (std::string option; fields >> option && option != "-";) {
    }
    Mount mount;
    if (!(fields >> mount.type >> mount.source)) continue;
    found = Mount{mount.type, unescape(mount.source)};
    longest = point.size();
  }
  return found;
}

}  // namespace deltaleaf::bench::drive
