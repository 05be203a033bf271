#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "deltaleaf/db.h"

// Incremental backups in a folder, and whole ones as a stream. Each holds one moment of a store,
// and is made while writers go on. Db::backup makes a third kind: a copy that opens as it is.
//
// One call at a time may change a folder, from any process, and nothing may read it during a
// prune. The call that comes second fails with ErrorCode::locked.

namespace deltaleaf {

struct BackupInfo {
  /// The backups of a folder count up from 1.
  std::uint64_t id = 0;
  /// By the store's clock.
  TimePoint made_at{};
  /// Of all the files that it needs, and of those among them that it wrote itself.
  std::uint64_t bytes = 0;
  std::uint64_t added_bytes = 0;
  /// From list_backups(): why nothing but its id is known. From add_backup(): the first damage that
  /// it met in earlier backups. The new one does not depend on what was damaged.
  std::string damage;
};

struct BackupOptions {
  /// Reads and writes everything, and shares no file with earlier backups.
  bool full = false;
  /// Goes on from the backups of another store, such as the one that this was restored from.
  bool adopt = false;
};

struct RestoreOptions {
  /// Which of a folder's backups. With 0 it is the newest.
  std::uint64_t id = 0;
  /// Lets the restored store take the place of a file that nobody has open, once it is whole.
  bool replace = false;
  /// The restored store's layout, if not that of the original.
  std::optional<Compression> compression{};
};

/// What verify_backups() looked at, and what it found.
struct BackupVerifyReport {
  std::uint64_t backups = 0;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  /// One sentence for each damaged or missing file; the first 1,000.
  std::vector<std::string> damage;
  /// The backups that have such a file.
  std::vector<std::uint64_t> damaged_ids;
};

/// Adds a backup that has only the records that differ from the folder's newest, and creates the
/// folder if it is missing. It is durable on return. One that fails adds nothing.
DELTALEAF_API Result<BackupInfo> add_backup(const Db& db, const std::filesystem::path& folder,
                                            const BackupOptions& options = {},
                                            const Progress& progress = {});
/// Oldest first.
DELTALEAF_API Result<std::vector<BackupInfo>> list_backups(const std::filesystem::path& folder);
/// Reads and checks each file of one backup, or with the id 0 of all. Damage is
/// ErrorCode::corruption, with all of it in `report`.
DELTALEAF_API Status verify_backups(const std::filesystem::path& folder, BackupVerifyReport& report,
                                    std::uint64_t id = 0, const Progress& progress = {});
/// Removes all but the newest `keep`, which is at least 1, and every file that those do not need.
/// Returns the bytes that it freed.
DELTALEAF_API Result<std::uint64_t> prune_backups(const std::filesystem::path& folder,
                                                  std::uint64_t keep);
/// The same for one backup. All others stay whole.
DELTALEAF_API Result<std::uint64_t> remove_backup(const std::filesystem::path& folder,
                                                  std::uint64_t id);

/// Makes a new store from a backup. It gets its name only when it is whole and durable, so damage,
/// which is ErrorCode::corruption and names the file, leaves the path as it was.
DELTALEAF_API Result<BackupInfo> restore_backup(const std::filesystem::path& folder,
                                                const std::filesystem::path& store,
                                                const RestoreOptions& options = {},
                                                const Progress& progress = {});
/// The same, onto a blank device. It checks the backup before it writes to that.
DELTALEAF_API Result<BackupInfo> restore_backup(const std::filesystem::path& folder,
                                                std::shared_ptr<Device> store,
                                                const RestoreOptions& options = {},
                                                const Progress& progress = {});

/// Takes all of the bytes. Its error ends the backup. It must not use the store.
using StreamWriter = std::function<Status(std::string_view bytes)>;
/// Fills the start of the buffer and returns how much that was, which is 0 only at the end.
using StreamReader = std::function<Result<std::size_t>(std::span<char> buffer)>;

/// Writes a whole backup from start to end, as for a pipe.
DELTALEAF_API Status write_backup_stream(const Db& db, const StreamWriter& write,
                                         const Progress& progress = {});
/// As restore_backup(), from such a stream, which it reads to its end. Its progress has no total.
DELTALEAF_API Status restore_backup_stream(const StreamReader& read,
                                           const std::filesystem::path& store,
                                           const RestoreOptions& options = {},
                                           const Progress& progress = {});
/// The same, onto a blank device. If the stream is damaged, that may be left with an empty store.
DELTALEAF_API Status restore_backup_stream(const StreamReader& read, std::shared_ptr<Device> store,
                                           const RestoreOptions& options = {},
                                           const Progress& progress = {});

}  // namespace deltaleaf
