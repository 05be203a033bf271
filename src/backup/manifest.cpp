#include "backup/manifest.h"

#include "base/errors.h"

namespace deltaleaf::internal {

Result<BackupSummary> walk_manifest(const BackupFolder& folder, std::uint64_t id,
                                    const std::function<Status(const BackupPart&)>& visit) {
  const Result<std::unique_ptr<FrameReader>> opened = folder.read_manifest(id);
  DELTALEAF_TRY(opened);
  FrameReader& in = **opened;
  const Result<BackupHead> head = read_backup_head(in);
  DELTALEAF_TRY(head);
  if (head->id != id) {
    return Error(ErrorCode::corruption, in.name() + " belongs to another backup");
  }
  BackupInfo info{.id = id, .made_at = point_of(head->time)};
  for (BackupPartReader parts(in, id);;) {
    const Result<std::optional<BackupPart>> part = parts.next();
    DELTALEAF_TRY(part);
    if (!*part) break;
    for (const BackupFileRef& file : (*part)->files()) {
      info.bytes += file.bytes;
      if (file.backup == id) info.added_bytes += file.bytes;
    }
    DELTALEAF_TRY(visit ? visit(**part) : Status{});
  }
  info.bytes += in.offset();
  info.added_bytes += in.offset();
  return BackupSummary{*head, std::move(info)};
}

Result<std::vector<BackupInfo>> list_folder(const std::filesystem::path& path) {
  const Result<BackupFolder> folder = BackupFolder::open(path, BackupFolder::Use::read);
  DELTALEAF_TRY(folder);
  const Result<BackupFolder::Contents> contents = folder->contents();
  DELTALEAF_TRY(contents);
  std::vector<BackupInfo> list;
  for (const std::uint64_t id : contents->backups) {
    const Result<BackupSummary> backup = walk_manifest(*folder, id);
    if (!backup && backup.error().code() != ErrorCode::corruption) return backup.status();
    list.push_back(backup ? backup->info
                          : BackupInfo{.id = id, .damage = backup.error().message()});
  }
  return list;
}

}  // namespace deltaleaf::internal
