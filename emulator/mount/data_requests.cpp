// Requests about the contents of files. There are none for locks: the kernel keeps them itself.

#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "drive/mount_counters.h"
#include "mount/report.h"
#include "mount/request.h"

namespace deltaleaf::emu {
namespace {

// The handle of a regular file says only whether closing it charges the file's buffered writes.
constexpr std::uint64_t kReadOnlyHandle = 0;
constexpr std::uint64_t kWritableHandle = 1;

void open_existing(Server& server, fuse_req_t request, fuse_ino_t id, fuse_file_info* info) {
  open_file(server, server.volume.tree().node(id), *info);
  fuse_reply_open(request, info);
}

void read_file(Server& server, fuse_req_t request, fuse_ino_t id, std::size_t size, off_t offset,
               fuse_file_info* info) {
  const auto position = static_cast<std::uint64_t>(offset);
  if (is_hidden_file(id)) {
    const std::string_view text = server.texts.at(info->fh);
    const std::string_view part = text.substr(std::min<std::uint64_t>(position, text.size()), size);
    fuse_reply_buf(request, part.data(), part.size());
    return;
  }
  if (server.read_buffer.size() < size) server.read_buffer.resize(size);
  const std::span<std::byte> buffer = std::span(server.read_buffer).first(size);
  const std::size_t done = server.volume.tree().node(id).data.read(position, buffer);
  fuse_reply_buf(request, reinterpret_cast<const char*>(buffer.data()), done);
}

void write_file(Server& server, fuse_req_t request, fuse_ino_t id, const char* bytes,
                std::size_t size, off_t offset, fuse_file_info* info) {
  Node& file = server.volume.edit().node(id);
  const bool from_mapping = info->writepage != 0;
  const bool direct = !from_mapping && (info->flags & O_DIRECT) != 0;
  const std::size_t done = file.data.write(static_cast<std::uint64_t>(offset),
                                           std::as_bytes(std::span(bytes, size)), direct);
  file.touch();
  // Nobody would retry the rest of a mapping's pages, so their loss must be an error.
  if (from_mapping && done < size) fail(ENOSPC);
  fuse_reply_write(request, done);
}

void close_file(Server& server, fuse_req_t request, fuse_ino_t id, fuse_file_info* info) {
  if (info->fh == kWritableHandle && !server.volume.tree().node(id).data.write_back()) fail(ENOSPC);
  fuse_reply_err(request, 0);
}

/// Comes after the last close and the last munmap, which may have written more.
void release_file(Server& server, fuse_req_t request, fuse_ino_t id, fuse_file_info* info) {
  if (is_hidden_file(id)) server.texts.erase(info->fh);
  close_file(server, request, id, info);
}

void sync_file(Server& server, fuse_req_t request, fuse_ino_t id, int /*data_only*/,
               fuse_file_info* /*info*/) {
  if (is_hidden_file(id)) {
    // FUSE passes no sync() or syncfs() on, so this stands in for them.
    server.volume.tree().write_back();
    server.volume.save();
  } else {
    server.volume.tree().node(id).data.sync();
  }
  fuse_reply_err(request, 0);
}

/// Reserves nothing: on a compressing drive, neither do zeros.
void allocate(Server& server, fuse_req_t request, fuse_ino_t id, int mode, off_t offset,
              off_t length, fuse_file_info* /*info*/) {
  constexpr int kZeroing = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE;
  if ((mode & ~(kZeroing | FALLOC_FL_KEEP_SIZE)) != 0) fail(EOPNOTSUPP);
  Node& file = server.volume.edit().node(id);
  const auto begin = static_cast<std::uint64_t>(offset);
  const auto count = static_cast<std::uint64_t>(length);
  if ((mode & FALLOC_FL_KEEP_SIZE) == 0 && begin + count > file.data.size()) {
    file.data.resize(begin + count);
  }
  if ((mode & kZeroing) != 0) file.data.punch_hole(begin, count);
  file.touch();
  fuse_reply_err(request, 0);
}

/// In physical bytes, since those are what runs out.
void describe_space(Server& server, fuse_req_t request, fuse_ino_t /*id*/) {
  constexpr std::uint64_t kSpareNodes = std::uint64_t{1} << 31;
  const SharedDrive& drive = server.volume.drive();
  const std::uint64_t used = drive.totals.physical_space;
  std::uint64_t free = drive.image.free_bytes();
  if (const std::uint64_t capacity = drive.capacity(); capacity != 0) {
    free = std::min(free, capacity - std::min(used, capacity));
  }
  struct statvfs space{};
  space.f_bsize = space.f_frsize = kBlockSize;
  space.f_blocks = (used + free) / kBlockSize;
  space.f_bfree = space.f_bavail = free / kBlockSize;
  space.f_files = kSpareNodes + server.volume.tree().nodes().size();
  space.f_ffree = space.f_favail = kSpareNodes;
  space.f_namemax = kMaxNameLength;
  fuse_reply_statfs(request, &space);
}

}  // namespace

void open_file(Server& server, const Node& file, fuse_file_info& info) {
  const bool writable = (info.flags & O_ACCMODE) != O_RDONLY;
  if (!is_hidden_file(file.id)) {
    // FUSE's own direct_io stays off: it breaks shared mappings, and O_DIRECT works without it.
    info.fh = writable ? kWritableHandle : kReadOnlyHandle;
    info.keep_cache = 1;
    return;
  }
  if (writable) fail(EACCES);
  info.fh = kWritableHandle + server.next_handle++;
  info.direct_io = 1;
  server.texts[info.fh] = file.id == kTotalsFileId ? format_totals(server.volume.drive().totals)
                                                   : json_report(server.volume);
}

void add_data_requests(fuse_lowlevel_ops& operations) {
  operations.open = Callback<open_existing>::call;
  operations.read = Callback<read_file>::call;
  operations.write = Callback<write_file>::call;
  operations.flush = Callback<close_file>::call;
  operations.release = Callback<release_file>::call;
  operations.fsync = Callback<sync_file>::call;
  operations.fallocate = Callback<allocate>::call;
  operations.statfs = Callback<describe_space>::call;
}

}  // namespace deltaleaf::emu
