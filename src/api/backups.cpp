// The public backups. Each call hands over to the part that does it.

#include "deltaleaf/backups.h"

#include "api/engine_of.h"
#include "backup/check.h"
#include "backup/incremental.h"
#include "backup/manifest.h"
#include "backup/prune.h"
#include "backup/restore.h"
#include "backup/stream.h"

namespace deltaleaf {
namespace {

using namespace internal;  // NOLINT(google-build-using-namespace)

// Runs `call` on a snapshot, so that close() waits for it.
template <class Call>
auto at_one_moment(const Db& db, Call call) {
  // Another thread may destroy the Db, and that waits only for the call.
  const std::shared_ptr<Engine> kept = EngineOf(db).get();
  return while_open(db, [&](Engine& engine) {
    return catch_bad_alloc([&] {
      const Timeline::Registration now(engine.timeline());
      return call(StoreMoment(engine, now.moment()));
    });
  });
}

Error no_stream() { return {ErrorCode::invalid_argument, "the stream's function is empty"}; }

}  // namespace

Result<BackupInfo> add_backup(const Db& db, const std::filesystem::path& folder,
                              const BackupOptions& options, const Progress& progress) {
  return at_one_moment(db, [&](const StoreMoment& store) {
    return add_to_folder(store, folder, options, progress);
  });
}

Result<std::vector<BackupInfo>> list_backups(const std::filesystem::path& folder) {
  return catch_bad_alloc([&] { return list_folder(folder); });
}

Status verify_backups(const std::filesystem::path& folder, BackupVerifyReport& report,
                      std::uint64_t id, const Progress& progress) {
  return catch_bad_alloc([&] { return check_folder(folder, report, id, progress); });
}

Result<std::uint64_t> prune_backups(const std::filesystem::path& folder, std::uint64_t keep) {
  return catch_bad_alloc([&] { return keep_newest_backups(folder, keep); });
}

Result<std::uint64_t> remove_backup(const std::filesystem::path& folder, std::uint64_t id) {
  return catch_bad_alloc([&] { return remove_one_backup(folder, id); });
}

Result<BackupInfo> restore_backup(const std::filesystem::path& folder,
                                  const std::filesystem::path& store, const RestoreOptions& options,
                                  const Progress& progress) {
  return catch_bad_alloc([&] { return restore_from_folder(folder, store, options, progress); });
}

Result<BackupInfo> restore_backup(const std::filesystem::path& folder,
                                  std::shared_ptr<Device> store, const RestoreOptions& options,
                                  const Progress& progress) {
  return catch_bad_alloc(
      [&] { return restore_from_folder(folder, std::move(store), options, progress); });
}

Status write_backup_stream(const Db& db, const StreamWriter& write, const Progress& progress) {
  if (!write) return no_stream();
  return at_one_moment(
      db, [&](const StoreMoment& store) { return write_stream(store, write, progress); });
}

Status restore_backup_stream(const StreamReader& read, const std::filesystem::path& store,
                             const RestoreOptions& options, const Progress& progress) {
  if (!read) return no_stream();
  return catch_bad_alloc([&] { return restore_from_stream(read, store, options, progress); });
}

Status restore_backup_stream(const StreamReader& read, std::shared_ptr<Device> store,
                             const RestoreOptions& options, const Progress& progress) {
  if (!read) return no_stream();
  return catch_bad_alloc(
      [&] { return restore_from_stream(read, std::move(store), options, progress); });
}

}  // namespace deltaleaf
