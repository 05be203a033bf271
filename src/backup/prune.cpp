#include "backup/prune.h"

#include <span>

#include "backup/manifest.h"
#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

// A backup is durably marked as pruned before any of its files goes. So wherever this is cut off,
// each backup that is listed is whole, and the next prune does the rest.
class Pruner {
 public:
  explicit Pruner(const BackupFolder& folder) : folder_(folder) {}

  /// With `checks_files`, it fails unless all that they need is there.
  Status keep(std::span<const std::uint64_t> ids, bool checks_files) {
    const auto note = [&](const BackupPart& part) -> Status {
      for (const BackupFileRef& file : part.files()) {
        DELTALEAF_TRY(checks_files && !needed_.has(file) ? folder_.check_present(file) : Status{});
        needed_.add(file);
      }
      return {};
    };
    for (const std::uint64_t id : ids) {
      const Result<BackupSummary> backup = walk_manifest(folder_, id, note);
      if (backup) continue;
      return with_context(backup.error(),
                          "nothing was pruned, since backup " + std::to_string(id) + " would stay");
    }
    return {};
  }

  Status mark_pruned(std::span<const std::uint64_t> ids) const {
    for (const std::uint64_t id : ids) {
      // It is empty, so its mode gives nothing away.
      DELTALEAF_TRY(folder_.create_file(in_subfolder(id, BackupFolder::kPruned), 0444));
    }
    return {};
  }

  /// Removes the files of pruned backups that no kept one needs.
  Result<std::uint64_t> sweep() {
    const Result<BackupFolder::Contents> contents = folder_.contents();
    DELTALEAF_TRY(contents);
    for (const std::uint64_t id : contents->pruned) {
      DELTALEAF_TRY(folder_.sync(BackupFolder::subfolder_of(id)));
    }
    DELTALEAF_TRY(count(folder_.remove_unfinished()));
    for (const std::uint64_t id : contents->pruned) {
      const Result<bool> is_empty = remove_unneeded(id);
      DELTALEAF_TRY(is_empty);
      // The last subfolder stays, so that its id is not given out again.
      DELTALEAF_TRY(*is_empty && id != contents->last_id() ? remove_subfolder(id) : Status{});
    }
    return freed_;
  }

 private:
  static std::string in_subfolder(std::uint64_t id, const std::string& name) {
    return BackupFolder::subfolder_of(id) + "/" + name;
  }

  // Returns whether only the mark is left. A file that no backup wrote stays.
  Result<bool> remove_unneeded(std::uint64_t id) {
    bool is_empty = true;
    const auto visit = [&](const std::string& name) {
      const std::optional<std::uint64_t> number = BackupFolder::number_in(name);
      if (number ? !needed_.has({.backup = id, .number = *number})
                 : name == BackupFolder::kManifest) {
        return count(folder_.remove_file(in_subfolder(id, name)));
      }
      is_empty &= name == BackupFolder::kPruned;
      return Status{};
    };
    DELTALEAF_TRY(folder_.for_each_name(BackupFolder::subfolder_of(id), visit));
    return is_empty;
  }

  // Under its own name and without its mark, it would look like a backup that is damaged.
  Status remove_subfolder(std::uint64_t id) {
    DELTALEAF_TRY(folder_.rename(BackupFolder::subfolder_of(id), BackupFolder::kUnfinished));
    DELTALEAF_TRY(folder_.sync("."));
    return count(folder_.remove_unfinished());
  }

  Status count(const Result<std::uint64_t>& freed) {
    if (freed) freed_ += *freed;
    return freed.status();
  }

  const BackupFolder& folder_;
  BackupFileSet needed_;
  std::uint64_t freed_ = 0;
};

}  // namespace

Result<std::uint64_t> keep_newest_backups(const std::filesystem::path& path, std::uint64_t keep) {
  if (keep == 0) return Error(ErrorCode::invalid_argument, "a prune must keep at least 1 backup");
  const Result<BackupFolder> folder = BackupFolder::open(path, BackupFolder::Use::prune);
  DELTALEAF_TRY(folder);
  const Result<BackupFolder::Contents> contents = folder->contents();
  DELTALEAF_TRY(contents);
  const std::span<const std::uint64_t> ids = contents->backups;
  const std::size_t kept = std::min<std::uint64_t>(keep, ids.size());
  Pruner pruner(*folder);
  // Whole backups must not give way to one that has lost a file.
  DELTALEAF_TRY(pruner.keep(ids.last(kept), true));
  DELTALEAF_TRY(pruner.mark_pruned(ids.first(ids.size() - kept)));
  return pruner.sweep();
}

Result<std::uint64_t> remove_one_backup(const std::filesystem::path& path, std::uint64_t id) {
  if (id == 0) return Error(ErrorCode::invalid_argument, "the ids of backups start at 1");
  const Result<BackupFolder> folder = BackupFolder::open(path, BackupFolder::Use::prune);
  DELTALEAF_TRY(folder);
  DELTALEAF_TRY(folder->choose(id));
  Result<BackupFolder::Contents> contents = folder->contents();
  DELTALEAF_TRY(contents);
  std::erase(contents->backups, id);
  Pruner pruner(*folder);
  const Status known = pruner.keep(contents->backups, false);
  if (!known && !failed_with(known, ErrorCode::corruption)) return known;
  DELTALEAF_TRY(pruner.mark_pruned({&id, 1}));
  if (known) return pruner.sweep();
  // Another manifest is damaged, so any file may be needed. They go once that backup has gone too.
  DELTALEAF_TRY(folder->sync(BackupFolder::subfolder_of(id)));
  return std::uint64_t{0};
}

}  // namespace deltaleaf::internal
