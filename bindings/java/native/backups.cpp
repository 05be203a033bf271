#include "deltaleaf/backups.h"

#include <functional>
#include <optional>

#include "bytes.h"
#include "callbacks.h"
#include "objects.h"
#include "report_writer.h"
#include "stream.h"

namespace deltaleaf::java {

// ReportWriter finds these two by its own namespace, so they cannot be in an unnamed one.

static void describe(ReportWriter& out, const BackupInfo& info) {
  out.field("id", info.id);
  out.field("madeAt", std::optional(info.made_at));
  out.field("bytes", info.bytes);
  out.field("addedBytes", info.added_bytes);
  out.field("damage", info.damage);
}

static void describe(ReportWriter& out, const BackupVerifyReport& report) {
  out.field("backups", report.backups);
  out.field("files", report.files);
  out.field("bytes", report.bytes);
  out.field("damage", report.damage);
  out.field("damagedIds", report.damaged_ids);
}

static RestoreOptions restore_options(jlong id, jboolean replace, jint compression) {
  RestoreOptions options{.id = static_cast<std::uint64_t>(id), .replace = replace == JNI_TRUE};
  if (compression != deltaleaf_Native_SAME_LAYOUT) {
    options.compression = static_cast<Compression>(compression);
  }
  return options;
}

}  // namespace deltaleaf::java

using namespace deltaleaf;
using namespace deltaleaf::java;

jbyteArray Java_deltaleaf_Native_addBackup(JNIEnv* env, jclass, jlong db, jbyteArray folder,
                                           jboolean full, jboolean adopt, jobject progress) {
  return guarded(env, [&] {
    const BackupOptions options{.full = full == JNI_TRUE, .adopt = adopt == JNI_TRUE};
    return flatten(env, value_of(add_backup(as<Db>(db), path_of(env, folder), options,
                                            progress_of(env, progress))));
  });
}

jbyteArray Java_deltaleaf_Native_listBackups(JNIEnv* env, jclass, jbyteArray folder) {
  return guarded(env, [&] { return flatten(env, value_of(list_backups(path_of(env, folder)))); });
}

jbyteArray Java_deltaleaf_Native_verifyBackups(JNIEnv* env, jclass, jbyteArray folder, jlong id,
                                               jobject progress) {
  return guarded(env, [&] {
    BackupVerifyReport report;
    const Status status = verify_backups(
        path_of(env, folder), report, static_cast<std::uint64_t>(id), progress_of(env, progress));
    // An exception would lose the list of damage. Any other failure has cut that list short.
    if (report.damage.empty() || (!status && status.error().code() != ErrorCode::corruption)) {
      check(status);
    }
    return flatten(env, report);
  });
}

jlong Java_deltaleaf_Native_pruneBackups(JNIEnv* env, jclass, jbyteArray folder, jlong keep) {
  return guarded(env, [&] {
    return static_cast<jlong>(
        value_of(prune_backups(path_of(env, folder), static_cast<std::uint64_t>(keep))));
  });
}

jlong Java_deltaleaf_Native_removeBackup(JNIEnv* env, jclass, jbyteArray folder, jlong id) {
  return guarded(env, [&] {
    return static_cast<jlong>(
        value_of(remove_backup(path_of(env, folder), static_cast<std::uint64_t>(id))));
  });
}

jbyteArray Java_deltaleaf_Native_restoreBackup(JNIEnv* env, jclass, jbyteArray folder,
                                               jbyteArray path, jobject device, jlong id,
                                               jboolean replace, jint compression,
                                               jobject progress) {
  return guarded(env, [&] {
    const auto restore_to = [&](const auto& store) {
      return restore_backup(path_of(env, folder), store, restore_options(id, replace, compression),
                            progress_of(env, progress));
    };
    return flatten(env, value_of(path != nullptr ? restore_to(path_of(env, path))
                                                 : restore_to(device_of(env, device))));
  });
}

void Java_deltaleaf_Native_writeBackupStream(JNIEnv* env, jclass, jlong db, jobject out,
                                             jobject progress) {
  guarded(env, [&] {
    JavaStream stream(env, out);
    stream.check_outcome(write_backup_stream(
        as<Db>(db), std::bind_front(&JavaStream::write, &stream), progress_of(env, progress)));
  });
}

void Java_deltaleaf_Native_restoreBackupStream(JNIEnv* env, jclass, jobject in, jbyteArray path,
                                               jobject device, jlong id, jboolean replace,
                                               jint compression, jobject progress) {
  guarded(env, [&] {
    JavaStream stream(env, in);
    const auto restore_to = [&](const auto& store) {
      return restore_backup_stream(std::bind_front(&JavaStream::read, &stream), store,
                                   restore_options(id, replace, compression),
                                   progress_of(env, progress));
    };
    stream.check_outcome(path != nullptr ? restore_to(path_of(env, path))
                                         : restore_to(device_of(env, device)));
  });
}
