#include "io/path_kind.h"

#include <sys/sysmacros.h>

#include <algorithm>
#include <system_error>

#include "io/descriptor.h"

namespace deltaleaf::internal {
namespace {

namespace fs = std::filesystem;

std::string describe_character_device(dev_t number) {
  const fs::path sysfs =
      "/sys/dev/char/" + std::to_string(major(number)) + ":" + std::to_string(minor(number));
  std::error_code ignored;
  if (fs::read_symlink(sysfs / "subsystem", ignored).filename() != "nvme") {
    return "a character device: give a regular file or a block device";
  }
  std::string names;
  for (const std::string& name : nvme_namespaces(sysfs)) {
    names += (names.empty() ? "" : ", ") + name;
  }
  if (names.empty()) return "an NVMe controller with no namespace: create and attach one";
  return "an NVMe controller: give one of its namespaces (" + names + ")";
}

std::string describe(const struct stat& info) {
  if (S_ISCHR(info.st_mode)) return describe_character_device(info.st_rdev);
  if (S_ISDIR(info.st_mode)) return "a directory: a store is one file, so name a file inside it";
  const std::string kind = S_ISFIFO(info.st_mode) ? "a FIFO" : "a socket";
  return kind + ": give a regular file or a block device";
}

}  // namespace

Status check_path_kind(const std::string& path, const struct stat& info) {
  if (S_ISREG(info.st_mode) || S_ISBLK(info.st_mode)) return {};
  return Error(ErrorCode::invalid_argument, path + " is " + describe(info));
}

bool is_among_device_nodes(const fs::path& path) {
  std::error_code ignored;
  const fs::path parent = fs::canonical(fs::absolute(path, ignored).parent_path(), ignored);
  struct stat folder{};
  struct stat devices{};
  return (parent.string() + "/").starts_with("/dev/") && ::stat(parent.c_str(), &folder) == 0 &&
         ::stat("/dev", &devices) == 0 && folder.st_dev == devices.st_dev;
}

std::vector<std::string> nvme_namespaces(const fs::path& controller) {
  const OpeningScope scope;
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(controller, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    const std::size_t last_n = name.rfind('n');
    if (!name.starts_with("nvme") || last_n == 0) continue;
    // With multipath the entry is nvme0c1n1, one hidden path to the device nvme0n1.
    if (const std::size_t path = name.find('c'); path < last_n) name.erase(path, last_n - path);
    names.push_back("/dev/" + name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace deltaleaf::internal
