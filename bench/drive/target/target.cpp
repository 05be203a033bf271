#include "drive/target/target.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <system_error>

#include "deltaleaf/device.h"
#include "deltaleaf/emulator.h"

namespace deltaleaf::bench::drive {
namespace {

[[noreturn]] void refuse(const std::string& device, const struct stat& info) {
  if (S_ISCHR(info.st_mode)) {
    // The library refuses it unopened, and names the namespaces if it is an NVMe controller.
    const Status opened = open_file_device(device, {.read_only = true}).status();
    if (!opened && opened.error().message().find("NVMe") != std::string::npos) {
      throw std::runtime_error(opened.error().message());
    }
  }
  throw std::runtime_error("the device must be emu, a directory or a block device, and " + device +
                           " is none of them");
}

Target on_disk(Target::Kind kind, const std::string& path, Result<Disk> disk) {
  if (disk) return {kind, path, std::move(*disk)};
  return {kind, path, std::nullopt,
          "no drive was found under " + path + ": " + disk.error().message()};
}

FlashOptions flash_of_mount(const std::filesystem::path& directory) {
  const auto report = nlohmann::json::parse(std::ifstream(directory / ".deltaleaf-emu.json"));
  const nlohmann::json flash = report.at("options").value("flash", nlohmann::json());
  if (flash.is_null()) return {};
  return {flash.at("size"), flash.at("spare_percent"), flash.at("erase_unit"),
          flash.at("mapping_unit")};
}

}  // namespace

Target find_target(const std::string& device) {
  if (device == "emu") return {Target::Kind::emulator, device};
  struct stat info{};
  if (::stat(device.c_str(), &info) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot use " + device + " as --device");
  }
  if (S_ISBLK(info.st_mode)) {
    return on_disk(Target::Kind::block_device, device, find_disk(info.st_rdev));
  }
  if (!S_ISDIR(info.st_mode)) refuse(device, info);
  if (read_mount_counters(device)) {
    return {.kind = Target::Kind::emulator_mount, .path = device, .flash = flash_of_mount(device)};
  }
  return on_disk(Target::Kind::directory, device, find_disk_under(device));
}

Usage file_system_usage(const std::string& directory) {
  const std::filesystem::space_info space = std::filesystem::space(directory);
  return {space.capacity - space.free, space.available};
}

void sync_file_system(const std::string& directory) {
  const int fd = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int error = fd >= 0 && ::syncfs(fd) == 0 ? 0 : errno;
  if (fd >= 0) ::close(fd);
  if (error != 0) throw std::system_error(error, std::generic_category(), "syncing " + directory);
}

}  // namespace deltaleaf::bench::drive
