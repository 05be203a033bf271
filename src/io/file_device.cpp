#include "io/file_device.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "base/errors.h"
#include "base/fork_guard.h"
#include "io/blocking_io.h"
#include "io/file_space.h"
#include "io/file_system.h"
#include "io/locked_file.h"
#include "io/ring_pool.h"
#include "io/transfer.h"

namespace deltaleaf {
namespace internal {
namespace {

// Punching a hole the size of an extent takes as long as ten writes, and each later write into it
// allocates and fragments. Zeros are cheaper, and reach the drive without a `discard` mount.
constexpr std::uint64_t kMinHoleBlocks = 256;
constexpr std::uint64_t kTinyFileBlocks = 128;

iovec memory_of(const ReadRequest& request) {
  return {request.buffer.data(), request.buffer.size()};
}

iovec memory_of(const WriteRequest& request) {
  return {const_cast<std::byte*>(request.data.data()), request.data.size()};
}

std::vector<BlockRange> merge_ranges(std::span<const BlockRange> ranges) {
  std::vector<BlockRange> sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted, {}, &BlockRange::block);
  std::vector<BlockRange> merged;
  for (const BlockRange& range : sorted) {
    if (range.count == 0) continue;
    if (merged.empty() || merged.back().block + merged.back().count < range.block) {
      merged.push_back(range);
    } else {
      BlockRange& last = merged.back();
      last.count = std::max(last.count, range.block + range.count - last.block);
    }
  }
  return merged;
}

// A file's partial last block can be completed by writing it. A block device's cannot.
Result<std::uint64_t> blocks_of(const LockedFile& file) {
  const Result<std::uint64_t> length = file.length();
  DELTALEAF_TRY(length);
  return (*length + (file.is_block_device() ? 0 : kBlockSize - 1)) / kBlockSize;
}

class FileDevice final : public StoreFile {
 public:
  FileDevice(LockedFile file, std::uint64_t blocks, const FileOptions& options,
             std::shared_ptr<RingPool> rings)
      : file_(std::move(file)),
        marks_(file_.fd()),
        read_only_(options.read_only),
        blocks_(blocks),
        blocking_(file_, options.direct_io),
        rings_(rings && options.io_uring
                   ? std::move(rings)
                   : std::make_shared<RingPool>(file_.fd(), options.io_uring)) {}

  static Result<std::shared_ptr<FileDevice>> over(Result<LockedFile> file,
                                                  const FileOptions& options,
                                                  std::shared_ptr<RingPool> rings = {}) {
    DELTALEAF_TRY(file);
    const Result<std::uint64_t> blocks = blocks_of(*file);
    DELTALEAF_TRY(blocks);
    if (*blocks == 0 && !options.read_only) turn_off_copy_on_write(*file);
    return std::make_shared<FileDevice>(std::move(*file), *blocks, options, std::move(rings));
  }

  [[nodiscard]] const LockedFile& file() const override { return file_; }
  FileMarks& marks() override { return marks_; }

  Status measure_again() override {
    const Result<std::uint64_t> blocks = blocks_of(file_);
    if (blocks) blocks_ = *blocks;
    return blocks.status();
  }

  /// A program may open a device, become a daemon, and then open its store. So a forked child
  /// inherits the device and its lock, up to the first read or write.
  void pass_to_children_until_used() {
    file_.set_inherited(true);
    unused_ = true;
  }

  Status read(std::span<const ReadRequest> requests) override {
    return run(Direction::read, requests);
  }

  Status write(std::span<const WriteRequest> requests) override {
    return read_only_ ? refuse_change() : run(Direction::write, requests);
  }

  // If this fails in any way, the usual write says why.
  Status write_buffered(const WriteRequest& request) override {
    const std::size_t size = request.data.size();
    // A larger page would also cover blocks that are being written past the cache.
    static const bool kPageIsBlock = ::sysconf(_SC_PAGESIZE) == kBlockSize;
    if (read_only_ || !kPageIsBlock || !blocking_.direct() || !check_open() ||
        !check(request.block, size))
      return write({&request, 1});
    std::call_once(opening_buffered_, [this] {
      const std::string same_file = "/proc/self/fd/" + std::to_string(file_.fd());
      buffered_ = Descriptor::open(AT_FDCWD, same_file.c_str(), O_WRONLY);
    });
    const auto offset = static_cast<off_t>(request.block * kBlockSize);
    const ssize_t written = ::pwrite(buffered_.get(), request.data.data(), size, offset);
    return written == static_cast<ssize_t>(size) ? Status{} : write({&request, 1});
  }

  Status trim(std::span<const BlockRange> ranges) override {
    if (read_only_) return refuse_change();
    DELTALEAF_TRY(check_open());
    for (const BlockRange& range : ranges) {
      if (!holds(range)) return out_of_range(range);
    }
    for (const BlockRange& range : merge_ranges(ranges)) {
      if (!can_trim_) break;
      // In a tiny file, a few blocks are a large share.
      if (range.count < shortest_trim() && block_count() > kTinyFileBlocks) continue;
      const Result<bool> supported = release_blocks(file_, range);
      if (!supported) return supported.status();
      if (!*supported) can_trim_ = false;
    }
    return {};
  }

  Status flush() override {
    DELTALEAF_TRY(check_open());
    // Never retried (I8): a second call can succeed after the kernel has dropped the data.
    if (read_only_ || ::fdatasync(file_.fd()) == 0) return {};
    return posix_error(errno, "flush", file_.path());
  }

  [[nodiscard]] std::uint64_t block_count() const override { return blocks_; }

  Status resize(std::uint64_t blocks) override {
    if (read_only_) return refuse_change();
    DELTALEAF_TRY(check_open());
    if (file_.is_block_device()) return Device::resize(blocks);
    const std::lock_guard lock(resize_mutex_);
    Status resized = resize_file(file_, blocks);
    if (resized) blocks_ = blocks;
    return resized;
  }

  [[nodiscard]] std::uint64_t shortest_trim() const override {
    return file_.is_block_device() ? 1 : kMinHoleBlocks;
  }

  [[nodiscard]] std::string io_path() const override {
    return std::string(rings_->usable() ? "io_uring" : "pread/pwrite") +
           (blocking_.direct() ? ", O_DIRECT" : ", buffered");
  }

  [[nodiscard]] std::string file_system_note() const override { return file_system_note_; }

 private:
  template <class Request>
  Status run(Direction direction, std::span<const Request> requests) {
    DELTALEAF_TRY(check_open());
    if (unused_.load(std::memory_order_relaxed) && unused_.exchange(false)) {
      file_.set_inherited(false);
    }
    for (const Request& request : requests) {
      if (Status valid = check(request.block, memory_of(request).iov_len); !valid) return valid;
    }
    std::vector<FileSpan> batch;
    if (requests.size() > 1) batch.reserve(requests.size());
    for (const Request& request : requests) {
      const FileSpan span{request.block * kBlockSize, memory_of(request)};
      if (span.memory.iov_len == 0) continue;
      if (needs_bounce(span)) {
        if (Status moved = blocking_.bounce(direction, span); !moved) return moved;
      } else if (requests.size() == 1) {
        return blocking_.finish(direction, {span.offset, span.memory.iov_len, {&span.memory, 1}});
      } else {
        batch.push_back(span);
      }
    }
    return run_batch(direction, std::move(batch));
  }

  Status run_batch(Direction direction, std::vector<FileSpan> batch) {
    TransferPlan plan(std::move(batch));
    // A buffered write only copies to memory, and a ring would hand that to a worker thread.
    const bool waits_for_device = direction == Direction::read || blocking_.direct();
    if (plan.transfers().size() > 1 && waits_for_device)
      rings_->run(file_.fd(), direction, plan.transfers());
    for (const Transfer& transfer : plan.transfers()) {
      if (Status finished = blocking_.finish(direction, transfer); !finished) return finished;
    }
    return {};
  }

  [[nodiscard]] bool needs_bounce(const FileSpan& span) const {
    return reinterpret_cast<std::uintptr_t>(span.memory.iov_base) % kBlockSize != 0 &&
           blocking_.direct();
  }

  Status check_open() const {
    if (!fork_.in_child() || file_.is_open()) return {};
    return Error(ErrorCode::closed,
                 file_.path() + " was in use before this process forked: open it again");
  }

  Status check(std::uint64_t block, std::size_t bytes) const {
    if (bytes % kBlockSize != 0) {
      return Error(ErrorCode::invalid_argument, "a request of " + std::to_string(bytes) +
                                                    " bytes is not in whole 4096-byte blocks");
    }
    const BlockRange range{block, bytes / kBlockSize};
    return holds(range) ? Status() : out_of_range(range);
  }

  [[nodiscard]] bool holds(BlockRange range) const {
    const std::uint64_t blocks = block_count();
    return range.block <= blocks && range.count <= blocks - range.block;
  }

  Status out_of_range(BlockRange range) const {
    return Error(ErrorCode::invalid_argument, std::to_string(range.count) + " blocks at block " +
                                                  std::to_string(range.block) +
                                                  " pass the end of " + file_.path() +
                                                  ", which has " + std::to_string(block_count()));
  }

  Status refuse_change() const {
    return Error(ErrorCode::read_only, file_.path() + " is open read-only");
  }

  LockedFile file_;
  FileMarks marks_;
  const ForkGuard fork_;
  std::atomic<bool> unused_ = false;
  const bool read_only_;
  const std::string file_system_note_ = describe_small_writes(file_);
  std::atomic<std::uint64_t> blocks_;
  std::atomic<bool> can_trim_ = true;
  std::mutex resize_mutex_;
  BlockingIo blocking_;
  const std::shared_ptr<RingPool> rings_;
  std::once_flag opening_buffered_;
  Descriptor buffered_;
};

}  // namespace

Result<std::shared_ptr<Device>> make_file_device(LockedFile file, const FileOptions& options) {
  Result<std::shared_ptr<FileDevice>> device = FileDevice::over(std::move(file), options);
  DELTALEAF_TRY(device);
  return std::shared_ptr<Device>(std::move(*device));
}

Result<std::shared_ptr<StoreFile>> open_store_file(const std::filesystem::path& path,
                                                   const FileOptions& options,
                                                   std::shared_ptr<RingPool> rings) {
  Result<std::shared_ptr<FileDevice>> device =
      FileDevice::over(options.read_only ? LockedFile::open_unlocked(path.string())
                                         : LockedFile::open(path.string(), options),
                       options, std::move(rings));
  DELTALEAF_TRY(device);
  return std::shared_ptr<StoreFile>(std::move(*device));
}

}  // namespace internal

Result<std::shared_ptr<Device>> open_file_device(const std::filesystem::path& path,
                                                 const FileOptions& options) {
  Result<std::shared_ptr<internal::FileDevice>> device =
      internal::FileDevice::over(internal::LockedFile::open(path.string(), options), options);
  DELTALEAF_TRY(device);
  if (!options.read_only) {
    DELTALEAF_TRY(internal::refuse_beside_readers((*device)->file(), (*device)->marks()));
  }
  (*device)->pass_to_children_until_used();
  return std::shared_ptr<Device>(std::move(*device));
}

}  // namespace deltaleaf
