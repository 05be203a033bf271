// The C API: incremental backups and streams.
#include "capi/c_api.h"
#include "deltaleaf/backups.h"

using namespace deltaleaf;
using namespace deltaleaf::c_api;

namespace {

BackupOptions to_backup_options(unsigned flags) {
  if ((flags & ~unsigned{DELTALEAF_BACKUP_FULL | DELTALEAF_BACKUP_ADOPT}) != 0) {
    throw std::invalid_argument("the flags have a bit that is no DELTALEAF_BACKUP_ flag");
  }
  return {.full = (flags & DELTALEAF_BACKUP_FULL) != 0,
          .adopt = (flags & DELTALEAF_BACKUP_ADOPT) != 0};
}

RestoreOptions to_restore_options(const deltaleaf_restore_options* options) {
  if (options == nullptr) return {};
  RestoreOptions converted{.id = options->id, .replace = options->replace};
  if (options->convert) converted.compression = to_compression(options->compression);
  return converted;
}

deltaleaf_backup_info to_c(const BackupInfo& info, ResultMemory& memory) {
  return {info.id, info.made_at.time_since_epoch().count(), info.bytes, info.added_bytes,
          memory.copy(info.damage)};
}

// The caller may not want it.
Status hand_out_info(const Result<BackupInfo>& info, deltaleaf_backup_info** copy) {
  if (!info || copy == nullptr) return info.status();
  ResultMemory memory;
  auto* root = memory.array<deltaleaf_backup_info>(1);
  *root = to_c(*info, memory);
  memory.release();
  *copy = root;
  return {};
}

Status hand_out_count(const Result<std::uint64_t>& count, std::uint64_t* copy) {
  if (count && copy != nullptr) *copy = *count;
  return count.status();
}

template <class T>
void clear_optional(T* pointer) {
  if (pointer != nullptr) *pointer = T{};
}

Status status_of_stream(deltaleaf_code code, const char* action) {
  if (code == DELTALEAF_OK) return {};
  const bool is_known = code > DELTALEAF_OK && code <= DELTALEAF_MERGE_FAILED;
  return Error(is_known ? static_cast<ErrorCode>(code) : ErrorCode::io,
               std::string("the stream's function failed to ") + action);
}

StreamReader to_reader(deltaleaf_stream_read read, void* context) {
  if (read == nullptr) return {};
  return [read, context](std::span<char> buffer) -> Result<std::size_t> {
    std::size_t count = 0;
    const Status status =
        status_of_stream(read(context, buffer.data(), buffer.size(), &count), "read");
    if (!status) return status;
    return count;
  };
}

}  // namespace

deltaleaf_code deltaleaf_add_backup(const deltaleaf_db* db, const char* folder, unsigned flags,
                                    const deltaleaf_progress* progress,
                                    deltaleaf_backup_info** info) {
  clear_optional(info);
  return guard([&] {
    return hand_out_info(add_backup(required(db).inner, &required(folder), to_backup_options(flags),
                                    to_progress(progress)),
                         info);
  });
}

deltaleaf_code deltaleaf_list_backups(const char* folder, deltaleaf_backup_info** backups,
                                      size_t* count) {
  clear_optional(count);
  return guard([&] {
    auto& converted = output(backups);
    size_t& listed = required(count);
    const Result<std::vector<BackupInfo>> list = list_backups(&required(folder));
    if (!list) return list.status();
    ResultMemory memory;
    auto* root = memory.array_of(*list, [&](const BackupInfo& info) { return to_c(info, memory); });
    memory.release();
    converted = root;
    listed = list->size();
    return Status{};
  });
}

deltaleaf_code deltaleaf_verify_backups(const char* folder, uint64_t id,
                                        const deltaleaf_progress* progress,
                                        deltaleaf_backup_verify_report** report) {
  clear_optional(report);
  return guard([&] {
    BackupVerifyReport found;
    Status status = verify_backups(&required(folder), found, id, to_progress(progress));
    const bool finished = status || status.error().code() == ErrorCode::corruption;
    if (report == nullptr || !finished) return status;
    ResultMemory memory;
    auto* root = memory.array<deltaleaf_backup_verify_report>(1);
    *root = {found.backups,
             found.files,
             found.bytes,
             memory.copy(found.damage),
             found.damage.size(),
             memory.array_of(found.damaged_ids, [](std::uint64_t one) { return one; }),
             found.damaged_ids.size()};
    memory.release();
    *report = root;
    return status;
  });
}

deltaleaf_code deltaleaf_prune_backups(const char* folder, uint64_t keep, uint64_t* freed_bytes) {
  clear_optional(freed_bytes);
  return guard([&] { return hand_out_count(prune_backups(&required(folder), keep), freed_bytes); });
}

deltaleaf_code deltaleaf_remove_backup(const char* folder, uint64_t id, uint64_t* freed_bytes) {
  clear_optional(freed_bytes);
  return guard([&] { return hand_out_count(remove_backup(&required(folder), id), freed_bytes); });
}

deltaleaf_code deltaleaf_restore_backup(const char* folder, const char* store,
                                        const deltaleaf_restore_options* options,
                                        const deltaleaf_progress* progress,
                                        deltaleaf_backup_info** info) {
  clear_optional(info);
  return guard([&] {
    return hand_out_info(restore_backup(&required(folder), &required(store),
                                        to_restore_options(options), to_progress(progress)),
                         info);
  });
}

deltaleaf_code deltaleaf_restore_backup_to_device(const char* folder, const deltaleaf_device* store,
                                                  const deltaleaf_restore_options* options,
                                                  const deltaleaf_progress* progress,
                                                  deltaleaf_backup_info** info) {
  clear_optional(info);
  return guard([&] {
    return hand_out_info(restore_backup(&required(folder), required(store).inner,
                                        to_restore_options(options), to_progress(progress)),
                         info);
  });
}

deltaleaf_code deltaleaf_write_backup_stream(const deltaleaf_db* db, deltaleaf_stream_write write,
                                             void* context, const deltaleaf_progress* progress) {
  return guard([&] {
    const StreamWriter writer = [&](std::string_view bytes) {
      return status_of_stream(write(context, borrow(bytes)), "write");
    };
    return write_backup_stream(required(db).inner, write != nullptr ? writer : nullptr,
                               to_progress(progress));
  });
}

deltaleaf_code deltaleaf_restore_backup_stream(deltaleaf_stream_read read, void* context,
                                               const char* store,
                                               const deltaleaf_restore_options* options,
                                               const deltaleaf_progress* progress) {
  return guard([&] {
    return restore_backup_stream(to_reader(read, context), &required(store),
                                 to_restore_options(options), to_progress(progress));
  });
}

deltaleaf_code deltaleaf_restore_backup_stream_to_device(deltaleaf_stream_read read, void* context,
                                                         const deltaleaf_device* store,
                                                         const deltaleaf_restore_options* options,
                                                         const deltaleaf_progress* progress) {
  return guard([&] {
    return restore_backup_stream(to_reader(read, context), required(store).inner,
                                 to_restore_options(options), to_progress(progress));
  });
}
