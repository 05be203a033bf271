#pragma once

#include <functional>
#include <map>

#include "backup/folder.h"
#include "deltaleaf/backups.h"

namespace deltaleaf::internal {

struct BackupSummary {
  BackupHead head;
  BackupInfo info;
};

/// Reads and checks all of a backup's manifest, and gives `visit` its parts in key order.
Result<BackupSummary> walk_manifest(const BackupFolder& folder, std::uint64_t id,
                                    const std::function<Status(const BackupPart&)>& visit = {});

Result<std::vector<BackupInfo>> list_folder(const std::filesystem::path& path);

/// Files of a folder, at about a bit each.
class BackupFileSet {
 public:
  void add(const BackupFileRef& file) {
    words_[{file.backup, file.number / 64}] |= std::uint64_t{1} << file.number % 64;
  }
  [[nodiscard]] bool has(const BackupFileRef& file) const {
    const auto word = words_.find({file.backup, file.number / 64});
    return word != words_.end() && (word->second >> file.number % 64 & 1) != 0;
  }

 private:
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> words_;
};

}  // namespace deltaleaf::internal
