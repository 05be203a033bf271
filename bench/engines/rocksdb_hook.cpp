#include "engines/rocksdb_hook.h"

#include <exception>
#include <utility>

namespace deltaleaf::bench {
namespace {

using rocksdb::DataVerificationInfo;
using rocksdb::FileOptions;
using rocksdb::FSRandomAccessFile;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

// Tells the meter of a call that worked. No exception may cross RocksDB.
template <class Report>
IOStatus reported(IOStatus status, Report report) {
  try {
    if (status.ok()) report();
    return status;
  } catch (const std::exception& error) {
    return IOStatus::IOError(error.what());
  }
}

class MeteredWriter final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  MeteredWriter(std::unique_ptr<FSWritableFile> file, std::shared_ptr<FileMeter> meter,
                bool emulated, std::uint64_t end)
      : FSWritableFileOwnerWrapper(std::move(file)),
        meter_(std::move(meter)),
        emulated_(emulated),
        end_(end) {}
  ~MeteredWriter() override {
    reported(IOStatus::OK(), [this] { meter_->closed(); }).PermitUncheckedError();
  }

  IOStatus Append(const Slice& data, const IOOptions& io, IODebugContext* debug) override {
    return reported(target()->Append(data, io, debug), [&] { wrote(end_, data); });
  }
  IOStatus Append(const Slice& data, const IOOptions& io, const DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, io, debug);
  }
  IOStatus PositionedAppend(const Slice& data, std::uint64_t offset, const IOOptions& io,
                            IODebugContext* debug) override {
    return reported(target()->PositionedAppend(data, offset, io, debug),
                    [&] { wrote(offset, data); });
  }
  IOStatus PositionedAppend(const Slice& data, std::uint64_t offset, const IOOptions& io,
                            const DataVerificationInfo& /*checksum*/,
                            IODebugContext* debug) override {
    return PositionedAppend(data, offset, io, debug);
  }
  IOStatus Truncate(std::uint64_t size, const IOOptions& io, IODebugContext* debug) override {
    return reported(target()->Truncate(size, io, debug), [&] { meter_->truncated(end_ = size); });
  }
  IOStatus Sync(const IOOptions& io, IODebugContext* debug) override {
    return synced(emulated_ ? IOStatus::OK() : target()->Sync(io, debug));
  }
  IOStatus Fsync(const IOOptions& io, IODebugContext* debug) override {
    return synced(emulated_ ? IOStatus::OK() : target()->Fsync(io, debug));
  }
  IOStatus Close(const IOOptions& io, IODebugContext* debug) override {
    return reported(target()->Close(io, debug), [this] { meter_->closed(); });
  }

 private:
  void wrote(std::uint64_t offset, const Slice& data) {
    if (use_direct_io()) {
      meter_->wrote_direct(offset, std::as_bytes(std::span(data.data(), data.size())));
    } else {
      meter_->wrote_buffered(offset, data.size());
    }
    end_ = offset + data.size();
  }
  IOStatus synced(IOStatus status) {
    return reported(std::move(status), [this] { meter_->synced(); });
  }

  std::shared_ptr<FileMeter> meter_;
  bool emulated_;
  std::uint64_t end_;
};

class MeteredReader final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  MeteredReader(std::unique_ptr<FSRandomAccessFile> file, std::shared_ptr<FileMeter> meter,
                bool emulated)
      : FSRandomAccessFileOwnerWrapper(std::move(file)),
        meter_(std::move(meter)),
        emulated_(emulated) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions& io, Slice* result,
                char* scratch, IODebugContext* debug) const override {
    return reported(target()->Read(offset, size, io, result, scratch, debug),
                    [&] { meter_->read(offset, result->size()); });
  }
  IOStatus MultiRead(rocksdb::FSReadRequest* requests, std::size_t count, const IOOptions& io,
                     IODebugContext* debug) override {
    for (std::size_t i = 0; i < count; ++i) meter_->read(requests[i].offset, requests[i].len);
    return target()->MultiRead(requests, count, io, debug);
  }
  // Refused, RocksDB reads ahead by itself, in the large reads that it would send to a drive.
  IOStatus Prefetch(std::uint64_t offset, std::size_t size, const IOOptions& io,
                    IODebugContext* debug) override {
    return emulated_ ? IOStatus::NotSupported() : target()->Prefetch(offset, size, io, debug);
  }

 private:
  std::shared_ptr<FileMeter> meter_;
  bool emulated_;
};

class MeteredFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit MeteredFileSystem(Meter& meter)
      : FileSystemWrapper(rocksdb::FileSystem::Default()), meter_(meter) {}

  [[nodiscard]] const char* Name() const override { return "MeteredFileSystem"; }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override {
    return reported(target()->NewWritableFile(path, options, file, debug), [&] {
      meter_.file(path)->truncated(0);
      wrap(path, *file, 0);
    });
  }
  IOStatus ReopenWritableFile(const std::string& path, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file,
                              IODebugContext* debug) override {
    return reported(target()->ReopenWritableFile(path, options, file, debug),
                    [&] { wrap(path, *file, std::filesystem::file_size(path)); });
  }
  IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                             const FileOptions& options, std::unique_ptr<FSWritableFile>* file,
                             IODebugContext* debug) override {
    return reported(target()->ReuseWritableFile(path, old_path, options, file, debug), [&] {
      meter_.renamed(old_path, path);
      wrap(path, *file, 0);
    });
  }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<FSRandomAccessFile>* file,
                               IODebugContext* debug) override {
    return reported(target()->NewRandomAccessFile(path, options, file, debug), [&] {
      *file =
          std::make_unique<MeteredReader>(std::move(*file), meter_.file(path), meter_.emulated());
    });
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions& io,
                      IODebugContext* debug) override {
    return reported(target()->DeleteFile(path, io, debug), [&] { meter_.removed(path); });
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& io,
                      IODebugContext* debug) override {
    return reported(target()->RenameFile(from, to, io, debug), [&] { meter_.renamed(from, to); });
  }

 private:
  void wrap(const std::string& path, std::unique_ptr<FSWritableFile>& file, std::uint64_t end) {
    file =
        std::make_unique<MeteredWriter>(std::move(file), meter_.file(path), meter_.emulated(), end);
  }

  Meter& meter_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> make_rocksdb_file_system(Meter& meter) {
  return std::make_shared<MeteredFileSystem>(meter);
}

}  // namespace deltaleaf::bench
