#include "backup/incremental.h"

#include "backup/layer_policy.h"
#include "backup/manifest.h"
#include "backup/part_cutter.h"
#include "backup/patcher.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

// Decides for each part of the last backup whether it stays, gets a layer, or is written anew.
class IncrementalBackup {
 public:
  IncrementalBackup(const StoreMoment& store, const BackupFolder& folder, const BackupHead& head,
                    const Progress& progress)
      : store_(store),
        folder_(folder),
        head_(head),
        meter_(progress, store.estimate_bytes()),
        draft_(folder, head),
        manifest_(draft_),
        cutter_(draft_, store, manifest_.frames(), meter_),
        info_{.id = head.id, .made_at = point_of(head.time)},
        turn_(head.id) {}

  Result<BackupInfo> run(const std::vector<std::uint64_t>& earlier, const BackupOptions& options) {
    const Result<std::optional<BackupHead>> last = find_last(earlier);
    DELTALEAF_TRY(last);
    if (*last && (*last)->store_id != head_.store_id && !options.adopt) {
      return Error(ErrorCode::invalid_argument,
                   folder_.path() +
                       " has the backups of another store, and a restored copy counts as one; use "
                       "a new folder, or adopt this one");
    }
    DELTALEAF_TRY(draft_.begin());
    DELTALEAF_TRY(write_backup_head(manifest_.frames(), head_));
    if (*last && !options.full) {
      trusts_marks_ = may_trust_marks_of(**last);
      DELTALEAF_TRY(walk_manifest(folder_, (*last)->id,
                                  [&](const BackupPart& part) { return update(part); }));
    } else {
      DELTALEAF_TRY(cutter_.add_range({}, std::string(kEndOfKeys)));
    }
    DELTALEAF_TRY(cutter_.end_part());
    DELTALEAF_TRY(manifest_.frames().write(FrameType::end, {}));
    DELTALEAF_TRY(manifest_.finish());
    meter_.finish();
    DELTALEAF_TRY(draft_.commit());
    info_.added_bytes = draft_.bytes();
    info_.bytes += draft_.bytes();
    return std::move(info_);
  }

 private:
  // The newest backup whose manifest is whole.
  Result<std::optional<BackupHead>> find_last(const std::vector<std::uint64_t>& earlier) {
    for (std::size_t i = earlier.size(); i-- > 0;) {
      const Result<BackupSummary> backup = walk_manifest(folder_, earlier[i]);
      if (backup) return backup->head;
      DELTALEAF_TRY(note_damage(backup.status()));
    }
    return std::nullopt;
  }

  // If the clock has gone back, a leaf that is the same may show records that had expired.
  [[nodiscard]] bool may_trust_marks_of(const BackupHead& last) const {
    const bool has_expiry = store_.engine().maintenance().tree.rules.features().expiring_trees != 0;
    return last.store_id == head_.store_id && (last.time <= head_.time || !has_expiry);
  }

  // Damage in the store passes here too, and then stops the part from being written anew.
  Status note_damage(const Status& status) {
    if (!failed_with(status, ErrorCode::corruption)) return status;
    if (info_.damage.empty()) info_.damage = status.error().message();
    return {};
  }

  Status update(const BackupPart& old) {
    DELTALEAF_TRY(store_.engine().state().check_open());
    const Result<std::optional<BackupPart>> kept = carry_over(old, turn_++);
    DELTALEAF_TRY(note_damage(kept.status()));
    if (!kept || !*kept) return cutter_.add_range(old.lower, old.upper);
    DELTALEAF_TRY(cutter_.end_part());
    for (const BackupFileRef& file : (*kept)->files()) {
      if (file.backup != head_.id) info_.bytes += file.bytes;
    }
    meter_.add(old.layers.front().weight);
    return write_backup_part(manifest_.frames(), **kept);
  }

  // Nothing if the part is to be written anew.
  Result<std::optional<BackupPart>> carry_over(BackupPart part, std::uint64_t turn) {
    // An empty part costs nothing to write, and so can join a neighbour.
    if (part.layers.front().weight == 0) return std::nullopt;
    for (const BackupFileRef& file : part.files()) {
      DELTALEAF_TRY(folder_.check_present(file));
    }
    const Result<std::uint64_t> digest =
        digest_range(store_.engine().reader().path(), store_.moment(), part.lower, part.upper);
    DELTALEAF_TRY(digest);
    if (trusts_marks_ && *digest == part.digest) return part;
    const std::size_t layers = layers_to_keep(part, turn);
    if (layers == 0) return std::nullopt;
    const bool keeps_all = layers == part.layers.size();
    part.layers.resize(layers);
    part.digest = *digest;
    return PartPatcher(draft_, store_, std::move(part)).run(trusts_marks_ && keeps_all);
  }

  const StoreMoment& store_;
  const BackupFolder& folder_;
  const BackupHead head_;
  ProgressMeter meter_;
  BackupDraft draft_;
  BackupDraft::File manifest_;
  PartCutter cutter_;
  BackupInfo info_;
  std::uint64_t turn_;
  bool trusts_marks_ = false;
};

}  // namespace

Result<BackupInfo> add_to_folder(const StoreMoment& store, const std::filesystem::path& path,
                                 const BackupOptions& options, const Progress& progress) {
  BackupHead head = store.head();
  const Result<BackupFolder> folder =
      BackupFolder::open(path, BackupFolder::Use::add, head.file_mode);
  DELTALEAF_TRY(folder);
  const Result<BackupFolder::Contents> contents = folder->contents();
  DELTALEAF_TRY(contents);
  head.id = contents->last_id() + 1;
  return IncrementalBackup(store, *folder, head, progress).run(contents->backups, options);
}

}  // namespace deltaleaf::internal
