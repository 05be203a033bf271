#include "backup/check.h"

#include "backup/layers.h"
#include "backup/manifest.h"
#include "backup/meter.h"
#include "base/errors.h"
#include "format/backup_marks.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kMostDamagedFilesNamed = 1000;

Status check_marks(const BackupFolder& folder, const BackupPart& part) {
  const Result<std::unique_ptr<FrameReader>> file = folder.read(part.marks);
  DELTALEAF_TRY(file);
  for (LeafMarkReader marks(**file, part.lower);;) {
    const Result<bool> found = marks.next();
    if (!found || !*found) return found.status();
  }
}

class FolderCheck {
 public:
  FolderCheck(const BackupFolder& folder, BackupVerifyReport& report, ProgressMeter& meter)
      : folder_(folder), report_(report), meter_(meter) {}

  Status check_backup(std::uint64_t id) {
    is_whole_ = true;
    const Result<BackupSummary> backup =
        walk_manifest(folder_, id, [&](const BackupPart& part) { return check_part(part); });
    DELTALEAF_TRY(note(backup.status()));
    ++report_.backups;
    ++report_.files;
    if (!is_whole_) report_.damaged_ids.push_back(id);
    return {};
  }

 private:
  Status check_part(const BackupPart& part) {
    DELTALEAF_TRY(once({part.marks}, [&] { return check_marks(folder_, part); }));
    for (const BackupLayer& layer : part.layers) {
      DELTALEAF_TRY(
          once({layer.keys, layer.values}, [&] { return check_layer(folder_, part, layer); }));
    }
    return {};
  }

  // The first of the files stands for all.
  template <class Check>
  Status once(std::initializer_list<BackupFileRef> files, Check check) {
    const BackupFileRef& first = *files.begin();
    if (seen_.has(first)) {
      is_whole_ &= !damaged_.has(first);
      return {};
    }
    seen_.add(first);
    const Status checked = check();
    if (!checked) damaged_.add(first);
    for (const BackupFileRef& file : files) {
      report_.files += file.exists() ? 1 : 0;
      report_.bytes += file.bytes;
      meter_.add(file.bytes);
    }
    return note(checked);
  }

  Status note(const Status& status) {
    if (!failed_with(status, ErrorCode::corruption)) return status;
    is_whole_ = false;
    if (report_.damage.size() < kMostDamagedFilesNamed) {
      report_.damage.push_back(status.error().message());
    }
    return {};
  }

  const BackupFolder& folder_;
  BackupVerifyReport& report_;
  ProgressMeter& meter_;
  BackupFileSet seen_;
  BackupFileSet damaged_;
  // Of the backup that is being checked.
  bool is_whole_ = true;
};

// About: the first needs all its files, and each later one adds those that it wrote.
std::uint64_t bytes_to_check(const BackupFolder& folder, const std::vector<std::uint64_t>& ids) {
  std::uint64_t total = 0;
  for (const std::uint64_t id : ids) {
    const Result<BackupSummary> backup = walk_manifest(folder, id);
    if (backup) total += total == 0 ? backup->info.bytes : backup->info.added_bytes;
  }
  return total;
}

}  // namespace

Status check_layer(const BackupFolder& folder, const BackupPart& part, const BackupLayer& layer) {
  const Result<OpenLayer> files = OpenLayer::open(folder, part, layer);
  DELTALEAF_TRY(files);
  BackupRecordReader& records = *files->records;
  DELTALEAF_TRY(records.next());
  while (const Record* record = records.record()) {
    Status status;
    for_each_large_value(*record, [&](const LargeValueRef& value) {
      if (!status || records.needs_lender()) return;
      status = records.read_value(value, [](std::string_view) { return Status{}; });
    });
    DELTALEAF_TRY(status);
    DELTALEAF_TRY(records.next());
  }
  std::string end;
  return files->values ? files->values->read(FrameType::end, end) : Status{};
}

Status check_folder(const std::filesystem::path& path, BackupVerifyReport& report, std::uint64_t id,
                    const Progress& progress) {
  report = {};
  const Result<BackupFolder> folder = BackupFolder::open(path, BackupFolder::Use::read);
  DELTALEAF_TRY(folder);
  DELTALEAF_TRY(folder->choose(id));
  const Result<BackupFolder::Contents> contents = folder->contents();
  DELTALEAF_TRY(contents);
  const std::vector<std::uint64_t> ids = id == 0 ? contents->backups : std::vector{id};
  ProgressMeter meter(progress, progress ? bytes_to_check(*folder, ids) : 0);
  FolderCheck check(*folder, report, meter);
  for (const std::uint64_t one : ids) {
    DELTALEAF_TRY(check.check_backup(one));
  }
  meter.finish();
  if (report.damage.empty()) return {};
  return Error(ErrorCode::corruption,
               report.damage.front() + (report.damage.size() > 1 ? "; there is more damage" : ""));
}

}  // namespace deltaleaf::internal
