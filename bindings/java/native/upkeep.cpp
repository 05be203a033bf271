#include "bytes.h"
#include "callbacks.h"
#include "objects.h"

using namespace deltaleaf;
using namespace deltaleaf::java;

void Java_deltaleaf_Native_sync(JNIEnv* env, jclass, jlong db) {
  guarded(env, [&] { check(as<Db>(db).sync()); });
}

void Java_deltaleaf_Native_refresh(JNIEnv* env, jclass, jlong db) {
  guarded(env, [&] { check(as<Db>(db).refresh()); });
}

void Java_deltaleaf_Native_checkpoint(JNIEnv* env, jclass, jlong db) {
  guarded(env, [&] { check(as<Db>(db).checkpoint()); });
}

void Java_deltaleaf_Native_compact(JNIEnv* env, jclass, jlong db, jobject progress) {
  guarded(env, [&] { check(as<Db>(db).compact(progress_of(env, progress))); });
}

void Java_deltaleaf_Native_shrink(JNIEnv* env, jclass, jlong db, jobject progress) {
  guarded(env, [&] { check(as<Db>(db).shrink(progress_of(env, progress))); });
}

void Java_deltaleaf_Native_backup(JNIEnv* env, jclass, jlong address, jint compression,
                                  jbyteArray path, jobject device, jobject listener) {
  guarded(env, [&] {
    const auto& db = as<Db>(address);
    const Progress progress = progress_of(env, listener);
    const auto back_up_to = [&](const auto& copy) {
      return compression == deltaleaf_Native_SAME_LAYOUT
                 ? db.backup(copy, progress)
                 : db.backup_as(static_cast<Compression>(compression), copy, progress);
    };
    check(path != nullptr ? back_up_to(path_of(env, path)) : back_up_to(device_of(env, device)));
  });
}
