#include "backup/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/errors.h"
#include "io/posix.h"

namespace deltaleaf::internal {
namespace {

// It is empty. It marks the folder as ours, and carries the locks.
constexpr const char* kLockFile = "deltaleaf-backups";
// Whoever changes the folder locks the first byte. Readers share the second, and a prune takes it.
constexpr off_t kChangingByte = 0;
constexpr off_t kReadingByte = 1;

constexpr std::array<std::string_view, 3> kEndings{".keys", ".values", ".marks"};
constexpr std::size_t kIdDigits = 6;
constexpr std::uint64_t kMostId = std::uint64_t{1} << 62;

// Whoever may read the files may enter their folder.
std::uint32_t folder_mode_for(std::uint32_t file_mode) {
  return S_IRWXU | (file_mode & 0666) | (file_mode & 0444) >> 2;
}

std::optional<std::uint64_t> leading_number(std::string_view name) {
  std::uint64_t value = 0;
  const auto parsed = std::from_chars(name.data(), name.data() + name.size(), value);
  return parsed.ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::string full_name_of(const BackupFileRef& file) {
  return BackupFolder::subfolder_of(file.backup) + "/" + BackupFolder::name_of(file);
}

int set_lock(int fd, int type, off_t start, off_t length) {
  struct flock range{};
  range.l_type = static_cast<short>(type);
  range.l_start = start;
  range.l_len = length;
  return ::fcntl(fd, F_OFD_SETLK, &range);
}

}  // namespace

std::uint64_t BackupFolder::Contents::last_id() const {
  return std::max(backups.empty() ? 0 : backups.back(), pruned.empty() ? 0 : pruned.back());
}

BackupFolder::BackupFolder(std::string path) : path_(std::move(path)), opener_(::getpid()) {}

// A child that has not yet called exec may share the lock, so closing alone would not end it.
BackupFolder::~BackupFolder() {
  if (lock_file_ && ::getpid() == opener_) set_lock(lock_file_.get(), F_UNLCK, 0, 0);
}

Result<BackupFolder> BackupFolder::open(const std::filesystem::path& path, Use use,
                                        std::uint32_t file_mode) {
  BackupFolder folder(path.string());
  if (path.empty() || folder.path_.find('\0') != std::string::npos) {
    return Error(ErrorCode::invalid_argument, "the folder's path is empty or holds a zero byte");
  }
  DELTALEAF_TRY(use == Use::add ? folder.create_if_missing(file_mode) : Status{});
  folder.folder_ = Descriptor::open(AT_FDCWD, path.c_str(), O_RDONLY | O_DIRECTORY);
  if (!folder.folder_) {
    if (errno != ENOTDIR) return posix_error(errno, "open", folder.path_);
    return Error(ErrorCode::invalid_argument, folder.path_ + " is not a folder");
  }
  DELTALEAF_TRY(folder.open_lock_file(use, file_mode));
  DELTALEAF_TRY(folder.lock(use));
  return folder;
}

Status BackupFolder::create_if_missing(std::uint32_t file_mode) const {
  if (::mkdir(path_.c_str(), folder_mode_for(file_mode)) != 0) {
    return errno == EEXIST ? Status{} : posix_error(errno, "create", path_);
  }
  // A file system without permissions may refuse.
  ::chmod(path_.c_str(), folder_mode_for(file_mode));
  const int error = sync_folder(AT_FDCWD, path_of("..").c_str());
  return error == 0 ? Status{} : posix_error(error, "sync the directory of", path_);
}

Status BackupFolder::open_lock_file(Use use, std::uint32_t file_mode) {
  const int flags = (use == Use::read ? O_RDONLY : O_RDWR) | O_NONBLOCK;
  lock_file_ = Descriptor::open(folder_.get(), kLockFile, flags);
  if (lock_file_) return {};
  if (errno != ENOENT) return posix_error(errno, "open", path_of(kLockFile));
  // Nothing changes a folder that lacks it, so the backups there can still be restored.
  if (use == Use::read) return {};
  const Error foreign(ErrorCode::invalid_argument,
                      path_ + " is no folder of backups, as it has no file " + kLockFile +
                          (use == Use::add ? "; a new one must be empty" : ""));
  if (use == Use::prune) return foreign;
  bool is_empty = true;
  DELTALEAF_TRY(for_each_name(".", [&](const std::string& name) {
    is_empty &= name == "lost+found";
    return Status{};
  }));
  // If it is not empty, another backup may just have begun in it.
  const std::uint32_t mode = (file_mode & 0666) | S_IRUSR | S_IWUSR;
  lock_file_ = Descriptor::open(folder_.get(), kLockFile, flags | (is_empty ? O_CREAT : 0), mode);
  if (!lock_file_) return is_empty ? posix_error(errno, "create", path_of(kLockFile)) : foreign;
  ::fchmod(lock_file_.get(), mode);
  return sync(".");
}

Status BackupFolder::lock(Use use) const {
  const auto take = [&](int type, off_t byte, const char* holder) -> Status {
    if (!lock_file_ || set_lock(lock_file_.get(), type, byte, 1) == 0) return {};
    if (errno != EAGAIN && errno != EACCES) return posix_error(errno, "lock", path_of(kLockFile));
    return Error(ErrorCode::locked, path_ + " is in use: " + holder + "; try again later");
  };
  if (use == Use::read) return take(F_RDLCK, kReadingByte, "it is being pruned");
  DELTALEAF_TRY(take(F_WRLCK, kChangingByte, "a backup or a prune is under way"));
  return use == Use::add ? Status{} : take(F_WRLCK, kReadingByte, "a backup is being read");
}

std::string BackupFolder::subfolder_of(std::uint64_t id) {
  const std::string digits = std::to_string(id);
  return std::string(kIdDigits - std::min(kIdDigits, digits.size()), '0') + digits;
}

std::string BackupFolder::name_of(const BackupFileRef& file) {
  return std::to_string(file.number).append(kEndings.at(static_cast<std::size_t>(file.holds)));
}

std::optional<std::uint64_t> BackupFolder::number_in(std::string_view name) {
  const std::optional<std::uint64_t> found = leading_number(name);
  const bool is_ours = found && std::ranges::any_of(kEndings, [&](std::string_view ending) {
                         return name == std::to_string(*found).append(ending);
                       });
  return is_ours ? found : std::nullopt;
}

std::string BackupFolder::path_of(const std::string& name) const {
  return name == "." ? path_ : path_ + (path_.ends_with('/') ? "" : "/") + name;
}

Result<BackupFolder::Contents> BackupFolder::contents() const {
  Contents found;
  DELTALEAF_TRY(for_each_name(".", [&](const std::string& name) -> Status {
    const std::uint64_t id = leading_number(name).value_or(0);
    if (id == 0 || id > kMostId || name != subfolder_of(id)) return {};
    struct stat info{};
    const bool is_pruned = ::fstatat(folder_.get(), (name + "/" + kPruned).c_str(), &info, 0) == 0;
    if (!is_pruned && errno != ENOENT) return posix_error(errno, "read", path_of(name));
    (is_pruned ? found.pruned : found.backups).push_back(id);
    return {};
  }));
  std::ranges::sort(found.backups);
  std::ranges::sort(found.pruned);
  if (!lock_file_ && found.backups.empty()) {
    return Error(ErrorCode::not_found, path_ + " is no folder of backups");
  }
  return found;
}

Result<std::uint64_t> BackupFolder::choose(std::uint64_t id) const {
  const Result<Contents> found = contents();
  DELTALEAF_TRY(found);
  const std::vector<std::uint64_t>& ids = found->backups;
  if (ids.empty()) return Error(ErrorCode::not_found, path_ + " holds no backup");
  if (id == 0 || std::ranges::binary_search(ids, id)) return id == 0 ? ids.back() : id;
  return Error(ErrorCode::not_found, path_ + " holds no backup " + std::to_string(id) +
                                         "; its oldest is " + std::to_string(ids.front()) +
                                         ", and its newest " + std::to_string(ids.back()));
}

Status BackupFolder::check_present(const BackupFileRef& file) const {
  return check_present(full_name_of(file), &file);
}

Status BackupFolder::check_present(const std::string& name, const BackupFileRef* file) const {
  struct stat info{};
  if (::fstatat(folder_.get(), name.c_str(), &info, 0) != 0) {
    if (errno != ENOENT) return posix_error(errno, "open", path_of(name));
    return Error(ErrorCode::corruption, path_of(name) + " is missing");
  }
  if (!S_ISREG(info.st_mode)) return Error(ErrorCode::corruption, path_of(name) + " is not a file");
  if (file == nullptr || file->bytes == static_cast<std::uint64_t>(info.st_size)) return {};
  return Error(ErrorCode::corruption, path_of(name) + " is damaged: it has " +
                                          std::to_string(info.st_size) +
                                          " bytes, and should have " + std::to_string(file->bytes));
}

Result<std::unique_ptr<FrameReader>> BackupFolder::read(const BackupFileRef& file) const {
  return read(full_name_of(file), &file);
}

Result<std::unique_ptr<FrameReader>> BackupFolder::read_manifest(std::uint64_t id) const {
  return read(subfolder_of(id) + "/" + kManifest, nullptr);
}

Result<std::unique_ptr<FrameReader>> BackupFolder::read(const std::string& name,
                                                        const BackupFileRef* file) const {
  DELTALEAF_TRY(check_present(name, file));
  const std::string path = path_of(name);
  Descriptor opened = Descriptor::open(folder_.get(), name.c_str(), O_RDONLY);
  if (!opened) return posix_error(errno, "open", path);
  auto source = [path, fd = std::make_shared<Descriptor>(std::move(opened))](
                    std::uint64_t offset, std::span<char> to) -> Result<std::size_t> {
    const ssize_t count = retry_interrupted(
        [&] { return ::pread(fd->get(), to.data(), to.size(), static_cast<off_t>(offset)); });
    if (count < 0) return posix_error(errno, "read", path);
    return static_cast<std::size_t>(count);
  };
  return std::make_unique<FrameReader>(std::move(source), path,
                                       file != nullptr ? std::optional(file->seed) : std::nullopt);
}

Status BackupFolder::for_each_name(const std::string& subfolder,
                                   const std::function<Status(const std::string&)>& visit) const {
  Descriptor opened = Descriptor::open(folder_.get(), subfolder.c_str(), O_RDONLY | O_DIRECTORY);
  const std::unique_ptr<DIR, int (*)(DIR*)> names(opened ? ::fdopendir(opened.get()) : nullptr,
                                                  ::closedir);
  if (!names) return posix_error(errno, "list", path_of(subfolder));
  opened.disown();
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(names.get());
    if (entry == nullptr) {
      return errno == 0 ? Status{} : posix_error(errno, "list", path_of(subfolder));
    }
    const std::string name = entry->d_name;
    DELTALEAF_TRY(name == "." || name == ".." ? Status{} : visit(name));
  }
}

Result<Descriptor> BackupFolder::create_file(const std::string& name, std::uint32_t mode) const {
  Descriptor file =
      Descriptor::open(folder_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode & 0666);
  if (!file) return posix_error(errno, "create", path_of(name));
  ::fchmod(file.get(), mode & 0666);
  return file;
}

Status BackupFolder::create_subfolder(const std::string& name, std::uint32_t file_mode) const {
  if (::mkdirat(folder_.get(), name.c_str(), folder_mode_for(file_mode)) != 0) {
    return posix_error(errno, "create", path_of(name));
  }
  ::fchmodat(folder_.get(), name.c_str(), folder_mode_for(file_mode), 0);
  return {};
}

Status BackupFolder::rename(const std::string& from, const std::string& to) const {
  if (::renameat(folder_.get(), from.c_str(), folder_.get(), to.c_str()) == 0) return {};
  return posix_error(errno, "rename", path_of(from));
}

Status BackupFolder::sync(const std::string& subfolder) const {
  const int error = sync_folder(folder_.get(), subfolder.c_str());
  return error == 0 ? Status{} : posix_error(error, "sync", path_of(subfolder));
}

Result<std::uint64_t> BackupFolder::remove_file(const std::string& name) const {
  struct stat info{};
  if (::fstatat(folder_.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
      ::unlinkat(folder_.get(), name.c_str(), 0) == 0) {
    return static_cast<std::uint64_t>(info.st_size);
  }
  if (errno == ENOENT) return std::uint64_t{0};
  return posix_error(errno, "remove", path_of(name));
}

Result<std::uint64_t> BackupFolder::remove_unfinished() const {
  std::uint64_t freed = 0;
  struct stat info{};
  if (::fstatat(folder_.get(), kUnfinished, &info, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno == ENOENT) return freed;
    return posix_error(errno, "remove", path_of(kUnfinished));
  }
  // A link is not followed, since what it leads to is not ours.
  if (!S_ISDIR(info.st_mode)) return remove_file(kUnfinished);
  DELTALEAF_TRY(for_each_name(kUnfinished, [&](const std::string& name) {
    const Result<std::uint64_t> bytes = remove_file(kUnfinished + ("/" + name));
    if (bytes) freed += *bytes;
    return bytes.status();
  }));
  if (::unlinkat(folder_.get(), kUnfinished, AT_REMOVEDIR) == 0) return freed;
  return posix_error(errno, "remove", path_of(kUnfinished));
}

}  // namespace deltaleaf::internal
