#include "io/partial_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <string>

#include "base/errors.h"
#include "io/descriptor.h"
#include "io/file_device.h"
#include "io/path_kind.h"
#include "io/posix.h"
#include "io/temporary_name.h"

namespace deltaleaf::internal {

class PartialFile::State {
 public:
  explicit State(const std::filesystem::path& path) : path_(path), name_(path.filename()) {}

  Status create(const FileOptions& options) {
    DELTALEAF_TRY(check_new_path());
    const std::filesystem::path folder = std::filesystem::path(path_).parent_path();
    folder_ =
        Descriptor::open(AT_FDCWD, folder.empty() ? "." : folder.c_str(), O_PATH | O_DIRECTORY);
    if (!folder_) return failure(errno);
    if (!create_nameless(options.mode)) {
      temporary_.emplace(folder_.get(), name_);
      file_ = Descriptor::open(folder_.get(), temporary_->c_str(), O_RDWR | O_CREAT | O_EXCL,
                               options.mode);
      if (!file_) return failure(errno);
    }
    // This gives back what the umask took. A file system without permissions may refuse.
    ::fchmod(file_.get(), options.mode);

    Descriptor twin = Descriptor::made_by([&] { return ::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0); });
    if (!twin) return failure(errno);
    Result<LockedFile> locked = LockedFile::lock(std::move(twin), path_, false);
    DELTALEAF_TRY(locked);
    Result<std::shared_ptr<Device>> device = make_file_device(
        std::move(*locked), {.direct_io = options.direct_io, .io_uring = options.io_uring});
    DELTALEAF_TRY(device);
    device_ = std::move(*device);
    return {};
  }

  [[nodiscard]] const std::shared_ptr<Device>& device() const { return device_; }

  Status publish() {
    if (::fsync(file_.get()) != 0) return posix_error(errno, "flush", path_);
    if (!(temporary_ ? rename_temporary() : link_nameless())) return failure(errno);
    temporary_.reset();
    // The file's count of links has changed too.
    const int error = ::fsync(file_.get()) != 0 ? errno : sync_folder(folder_.get(), ".");
    if (error == 0) return {};
    ::unlinkat(folder_.get(), name_.c_str(), 0);
    return posix_error(error, "sync the directory of", path_);
  }

 private:
  Status check_new_path() const {
    if (path_.empty() || path_.find('\0') != std::string::npos) {
      return Error(ErrorCode::invalid_argument, "the copy's path is empty or holds a zero byte");
    }
    struct stat info{};
    if (::lstat(path_.c_str(), &info) == 0) return failure(EEXIST);
    if (errno != ENOENT) return failure(errno);
    return name_.empty() || is_among_device_nodes(path_) ? failure(ENOENT) : Status();
  }

  bool create_nameless(std::uint32_t mode) {
    file_ = Descriptor::open(folder_.get(), ".", O_RDWR | O_TMPFILE, mode);
    // Without privileges, only /proc can give such a file a name.
    return file_ && ::access(path_in_proc().c_str(), F_OK) == 0;
  }

  [[nodiscard]] std::string path_in_proc() const {
    return "/proc/self/fd/" + std::to_string(file_.get());
  }

  [[nodiscard]] bool link_nameless() const {
    return ::linkat(AT_FDCWD, path_in_proc().c_str(), folder_.get(), name_.c_str(),
                    AT_SYMLINK_FOLLOW) == 0;
  }

  [[nodiscard]] bool rename_temporary() const {
    const int folder = folder_.get();
    const char* from = temporary_->c_str();
    if (::renameat2(folder, from, folder, name_.c_str(), RENAME_NOREPLACE) == 0) return true;
    if (errno != EINVAL && errno != ENOSYS) return false;
    // Not every file system can refuse to replace, and some of those have no links either.
    if (::linkat(folder, from, folder, name_.c_str(), 0) == 0) return true;
    return errno != EEXIST && ::renameat(folder, from, folder, name_.c_str()) == 0;
  }

  [[nodiscard]] Error failure(int error_number) const {
    if (error_number != EEXIST) return posix_error(error_number, "create", path_);
    return {ErrorCode::invalid_argument, path_ + " exists; a copy needs a new path"};
  }

  std::string path_;
  std::string name_;
  Descriptor folder_;
  std::optional<TemporaryName> temporary_;
  Descriptor file_;
  std::shared_ptr<Device> device_;
};

Result<PartialFile> PartialFile::create(const std::filesystem::path& path,
                                        const FileOptions& options) {
  DELTALEAF_TRY(check_file_mode(options.mode));
  auto state = std::make_unique<State>(path);
  DELTALEAF_TRY(state->create(options));
  return PartialFile(std::move(state));
}

PartialFile::PartialFile(std::unique_ptr<State> state) : state_(std::move(state)) {}
PartialFile::PartialFile(PartialFile&&) noexcept = default;
PartialFile& PartialFile::operator=(PartialFile&&) noexcept = default;
PartialFile::~PartialFile() = default;

std::shared_ptr<Device> PartialFile::device() const { return state_->device(); }

Status PartialFile::publish() { return state_->publish(); }

Result<std::uint32_t> permissions_of(const std::filesystem::path& path) {
  struct stat info{};
  if (::stat(path.c_str(), &info) != 0) {
    const int error = errno;
    return posix_error(error, "read the permissions of", path.string());
  }
  return info.st_mode & ACCESSPERMS;
}

}  // namespace deltaleaf::internal
