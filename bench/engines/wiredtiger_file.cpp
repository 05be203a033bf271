#include "engines/wiredtiger_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "util/check.h"

namespace deltaleaf::bench {
namespace {

struct File : WT_FILE_HANDLE {
  std::string path;
  int descriptor = -1;
  std::shared_ptr<FileMeter> meter;
  bool direct = false;
  bool emulated = false;

  /// On the emulator, a direct file is only charged as one.
  [[nodiscard]] bool bypasses() const { return direct && !emulated; }
};

File& self(WT_FILE_HANDLE* handle) { return *static_cast<File*>(handle); }

void require(const File& file, int result) {
  if (result != 0) throw_errno(file.path);
}

// Repeats pread or pwrite until all the bytes have moved.
template <class Call, class Byte>
void transfer(Call call, const File& file, Byte* data, std::size_t size, wt_off_t offset) {
  while (size > 0) {
    const ssize_t moved = call(file.descriptor, data, size, offset);
    if (moved < 0 && errno == EINTR) continue;
    if (moved == 0) errno = EIO;
    if (moved <= 0) throw_errno(file.path);
    data += moved;
    offset += moved;
    size -= static_cast<std::size_t>(moved);
  }
}

void require_whole_blocks(const File& file, wt_off_t offset, std::size_t size) {
  if (!file.direct || (static_cast<std::size_t>(offset) | size) % kBlockSize == 0) return;
  throw std::system_error(EINVAL, std::generic_category(), file.path);
}

// O_DIRECT needs aligned memory, and WiredTiger's buffers are not.
std::byte* aligned_memory(std::size_t size) {
  struct alignas(kBlockSize) Block {
    std::array<std::byte, kBlockSize> bytes;
  };
  thread_local std::vector<Block> blocks(1);
  blocks.resize(std::max(blocks.size(), size / kBlockSize));
  return blocks.front().bytes.data();
}

int read_file(WT_FILE_HANDLE* handle, WT_SESSION* /*session*/, wt_off_t offset, std::size_t size,
              void* buffer) {
  return as_errno([&, &file = self(handle)] {
    require_whole_blocks(file, offset, size);
    std::byte* const data =
        file.bypasses() ? aligned_memory(size) : static_cast<std::byte*>(buffer);
    transfer(::pread, file, data, size, offset);
    if (data != buffer) std::memcpy(buffer, data, size);
    file.meter->read(static_cast<std::uint64_t>(offset), size);
  });
}

int write_file(WT_FILE_HANDLE* handle, WT_SESSION* /*session*/, wt_off_t offset, std::size_t size,
               const void* buffer) {
  return as_errno([&, &file = self(handle)] {
    require_whole_blocks(file, offset, size);
    const auto* data = static_cast<const std::byte*>(
        file.bypasses() ? std::memcpy(aligned_memory(size), buffer, size) : buffer);
    transfer(::pwrite, file, data, size, offset);
    if (file.direct) {
      file.meter->wrote_direct(static_cast<std::uint64_t>(offset), {data, size});
    } else {
      file.meter->wrote_buffered(static_cast<std::uint64_t>(offset), size);
    }
  });
}

int sync_file(WT_FILE_HANDLE* handle, WT_SESSION* /*session*/) {
  return as_errno([&file = self(handle)] {
    file.meter->synced();
    if (!file.emulated) require(file, ::fdatasync(file.descriptor));
  });
}

int size_file(WT_FILE_HANDLE* handle, WT_SESSION* /*session*/, wt_off_t* size) {
  struct stat status{};
  if (::fstat(self(handle).descriptor, &status) != 0) return errno;
  *size = status.st_size;
  return 0;
}

int truncate_file(WT_FILE_HANDLE* handle, WT_SESSION* /*session*/, wt_off_t size) {
  return as_errno([&, &file = self(handle)] {
    require(file, ::ftruncate(file.descriptor, size));
    file.meter->truncated(static_cast<std::uint64_t>(size));
  });
}

// WiredTiger preallocates its log, which makes each later sync cheaper.
int extend_file(WT_FILE_HANDLE* handle, WT_SESSION* /*session*/, wt_off_t size) {
  const File& file = self(handle);
  if (!file.emulated && ::fallocate(file.descriptor, 0, 0, size) == 0) return 0;
  return ::ftruncate(file.descriptor, size) == 0 ? 0 : errno;
}

// The directory is the job's alone.
int lock_file(WT_FILE_HANDLE* /*handle*/, WT_SESSION* /*session*/, bool /*lock*/) { return 0; }

int close_file(WT_FILE_HANDLE* handle, WT_SESSION* /*session*/) {
  const std::unique_ptr<File> file(&self(handle));
  const int result = as_errno([&file] { file->meter->closed(); });
  return ::close(file->descriptor) == 0 ? result : errno;
}

int open_mode(WT_FS_OPEN_FILE_TYPE type, std::uint32_t flags) {
  if (type == WT_FS_OPEN_FILE_TYPE_DIRECTORY) return O_RDONLY | O_CLOEXEC;
  int mode = O_CLOEXEC | ((flags & WT_FS_OPEN_READONLY) != 0 ? O_RDONLY : O_RDWR);
  if ((flags & WT_FS_OPEN_CREATE) == 0) return mode;
  return mode | O_CREAT | ((flags & WT_FS_OPEN_EXCLUSIVE) != 0 ? O_EXCL : 0);
}

}  // namespace

WT_FILE_HANDLE* open_wiredtiger_file(const char* path, WT_FS_OPEN_FILE_TYPE type,
                                     std::uint32_t flags, bool direct, Meter& meter) {
  auto file = std::make_unique<File>();
  file->path = path;
  file->meter = meter.file(path);
  file->emulated = meter.emulated();
  file->direct = direct;
  file->descriptor = ::open(path, open_mode(type, flags) | (file->bypasses() ? O_DIRECT : 0), 0644);
  if (file->descriptor < 0) throw_errno(path);
  if ((flags & WT_FS_OPEN_ACCESS_RAND) != 0) {
    ::posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_RANDOM);
  }

  file->name = file->path.data();
  file->fh_read = read_file;
  file->fh_write = write_file;
  file->fh_sync = sync_file;
  file->fh_size = size_file;
  file->fh_truncate = truncate_file;
  file->fh_extend = extend_file;
  file->fh_lock = lock_file;
  file->close = close_file;
  return file.release();
}

}  // namespace deltaleaf::bench
