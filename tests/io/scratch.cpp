#include "scratch.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

namespace deltaleaf::io_test {
namespace {

namespace fs = std::filesystem;

bool make_file_system(const std::string& type, const std::string& device) {
  const std::string program = "mkfs." + type;
  std::vector<const char*> words{program.c_str(), "-q"};
  if (type == "ext4") words.insert(words.end(), {"-b", "4096", "-m0"});
  words.insert(words.end(), {device.c_str(), nullptr});
  pid_t child = 0;
  int status = 0;
  return ::posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char**>(words.data()),
                        environ) == 0 &&
         ::waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

ScratchDirectory::ScratchDirectory() {
  std::string name = fs::temp_directory_path() / "deltaleaf-io-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  path_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

LoopDevice::LoopDevice(std::uint64_t bytes, std::uint32_t sector_size) {
  write_file(backing_file(), "");
  fs::resize_file(backing_file(), bytes);
  const int control = ::open("/dev/loop-control", O_RDWR | O_CLOEXEC);
  if (control < 0) return;
  const int backing = ::open(backing_file().c_str(), O_RDWR | O_CLOEXEC);
  loop_config config{.fd = static_cast<std::uint32_t>(backing), .block_size = sector_size};
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
  // Another test may take the free device first, which makes the attachment fail.
  for (int attempt = 0; attempt < 20 && path_.empty(); ++attempt) {
    const std::string path = "/dev/loop" + std::to_string(::ioctl(control, LOOP_CTL_GET_FREE));
    const int fd = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (fd < 0) continue;
    if (::ioctl(fd, LOOP_CONFIGURE, &config) == 0) {
      path_ = path;
      fd_ = fd;
    } else {
      ::close(fd);
    }
  }
  ::close(backing);
  ::close(control);
}

LoopDevice::~LoopDevice() {
  if (fd_ >= 0) ::close(fd_);
}

MountedFileSystem::MountedFileSystem(const LoopDevice& device, const std::string& type)
    : mounted_(device && make_file_system(type, device.path()) &&
               ::mount(device.path().c_str(), path().c_str(), type.c_str(), 0, nullptr) == 0) {}

MountedFileSystem::~MountedFileSystem() {
  if (mounted_) ::umount2(path().c_str(), MNT_DETACH);
}

std::string read_file(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

void write_file(const fs::path& path, const std::string& contents) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
}

}  // namespace deltaleaf::io_test
