#include "backup/restore_target.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/errors.h"
#include "io/descriptor.h"
#include "io/partial_file.h"
#include "io/posix.h"
#include "io/temporary_name.h"

namespace deltaleaf::internal {
namespace {

using FillDevice = std::function<Status(std::shared_ptr<Device>)>;

Status write_new_file(const std::filesystem::path& path, std::uint32_t mode,
                      const FillDevice& fill) {
  Result<PartialFile> file = PartialFile::create(path, {.mode = mode});
  DELTALEAF_TRY(file);
  DELTALEAF_TRY(fill(file->device()));
  return file->publish();
}

Status replace_file(const std::filesystem::path& given, const FillDevice& fill) {
  // A link stays, and leads to the restored store.
  std::error_code unresolved;
  const std::filesystem::path path = std::filesystem::canonical(given, unresolved);
  if (unresolved) return posix_error(unresolved.value(), "replace", given.string());
  struct stat old{};
  if (::stat(path.c_str(), &old) != 0) return posix_error(errno, "replace", path.native());
  if (!S_ISREG(old.st_mode)) {
    return Error(ErrorCode::invalid_argument,
                 given.string() + " is not a regular file, so a restore cannot replace it");
  }
  // A writer that kept the old file open would lose all that it commits from now on, and a reader
  // would never see the new one.
  const Result<std::shared_ptr<Device>> lock =
      open_file_device(given, {.create_if_missing = false, .direct_io = false, .io_uring = false});
  DELTALEAF_TRY(lock);

  const Descriptor folder =
      Descriptor::open(AT_FDCWD, path.parent_path().c_str(), O_PATH | O_DIRECTORY);
  if (!folder) return posix_error(errno, "replace", path.native());
  const TemporaryName name(folder.get(), path.filename());
  DELTALEAF_TRY(write_new_file(path.parent_path() / name.c_str(), old.st_mode & ACCESSPERMS, fill));
  const auto give_to = [&](uid_t owner) {
    return ::fchownat(folder.get(), name.c_str(), owner, old.st_gid, AT_SYMLINK_NOFOLLOW) == 0;
  };
  // Only root may give a file away, and others may still keep its group.
  if (!give_to(old.st_uid)) give_to(static_cast<uid_t>(-1));
  if (::renameat(folder.get(), name.c_str(), folder.get(), path.filename().c_str()) != 0) {
    return posix_error(errno, "replace", path.native());
  }
  const int error = sync_folder(folder.get(), ".");
  if (error == 0) return {};
  return with_context(posix_error(error, "sync the directory of", path.native()),
                      "the store was replaced, but a power cut may undo that");
}

}  // namespace

Status write_store_file(const std::filesystem::path& path, std::uint32_t mode, bool replace,
                        const FillDevice& fill) {
  struct stat info{};
  const bool has_zero = path.native().find('\0') != std::string::npos;
  if (has_zero || ::lstat(path.c_str(), &info) != 0) return write_new_file(path, mode, fill);
  if (replace) return replace_file(path, fill);
  return Error(ErrorCode::invalid_argument,
               path.string() + " exists; restore to a new path, or ask to replace it");
}

}  // namespace deltaleaf::internal
