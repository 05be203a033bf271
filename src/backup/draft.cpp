#include "backup/draft.h"

#include <unistd.h>

#include <chrono>
#include <functional>

#include "base/errors.h"
#include "io/posix.h"

namespace deltaleaf::internal {
namespace {

std::string in_draft(const std::string& name) { return BackupFolder::kUnfinished + ("/" + name); }

}  // namespace

std::uint64_t new_backup_seed(const BackupHead& head) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return scatter(scatter(head.store_id + head.id) + static_cast<std::uint64_t>(now));
}

BackupDraft::File::File(BackupDraft& draft, BackupFileRef::Holds holds)
    : draft_(draft),
      ref_(draft.next_file(holds)),
      name_(in_draft(BackupFolder::name_of(ref_))),
      frames_(std::bind_front(&File::append, this), ref_.seed, draft.head_.geometry.compression) {}

BackupDraft::File::File(BackupDraft& draft)
    : draft_(draft),
      name_(in_draft(BackupFolder::kManifest)),
      frames_(std::bind_front(&File::append, this), draft.seed_, draft.head_.geometry.compression) {
}

// One that cannot be removed now is named by no manifest, so a prune removes it.
BackupDraft::File::~File() {
  if (fd_) static_cast<void>(catch_bad_alloc([&] { return draft_.folder_.remove_file(name_); }));
}

Status BackupDraft::File::append(std::string_view bytes) {
  if (!fd_) {
    Result<Descriptor> created = draft_.folder_.create_file(name_, draft_.head_.file_mode);
    DELTALEAF_TRY(created);
    fd_ = std::move(*created);
  }
  while (!bytes.empty()) {
    const ssize_t count =
        retry_interrupted([&] { return ::write(fd_.get(), bytes.data(), bytes.size()); });
    if (count <= 0) {
      const int error = count == 0 ? EIO : errno;
      return posix_error(error, "write", draft_.folder_.path_of(name_));
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<BackupFileRef> BackupDraft::File::finish() {
  if (::fsync(fd_.get()) != 0) {
    const int error = errno;
    return posix_error(error, "flush", draft_.folder_.path_of(name_));
  }
  fd_ = {};
  ref_.bytes = frames_.offset();
  draft_.bytes_ += ref_.bytes;
  return ref_;
}

BackupDraft::~BackupDraft() {
  static_cast<void>(catch_bad_alloc([&] { return folder_.remove_unfinished(); }));
}

Status BackupDraft::begin() {
  DELTALEAF_TRY(folder_.remove_unfinished());
  return folder_.create_subfolder(BackupFolder::kUnfinished, head_.file_mode);
}

Status BackupDraft::commit() {
  const std::string name = BackupFolder::subfolder_of(head_.id);
  DELTALEAF_TRY(folder_.sync(BackupFolder::kUnfinished));
  DELTALEAF_TRY(folder_.rename(BackupFolder::kUnfinished, name));
  Status synced = catch_bad_alloc([&] { return folder_.sync("."); });
  if (!synced) static_cast<void>(folder_.rename(name, BackupFolder::kUnfinished));
  return synced;
}

BackupFileRef BackupDraft::next_file(BackupFileRef::Holds holds) {
  ++files_;
  return {.holds = holds, .backup = head_.id, .number = files_, .seed = scatter(seed_ + files_)};
}

}  // namespace deltaleaf::internal
