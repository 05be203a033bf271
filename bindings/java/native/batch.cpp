#include "errors.h"
#include "objects.h"

using namespace deltaleaf;
using namespace deltaleaf::java;

jlong Java_deltaleaf_Native_newBatch(JNIEnv* env, jclass) {
  return guarded(env, [] { return new_object(WriteBatch()); });
}

void Java_deltaleaf_Native_append(JNIEnv* env, jclass, jlong batch, jlong other) {
  guarded(env, [&] { as<WriteBatch>(batch).append(as<WriteBatch>(other)); });
}

void Java_deltaleaf_Native_clear(JNIEnv* env, jclass, jlong batch) {
  guarded(env, [&] { as<WriteBatch>(batch).clear(); });
}

jlong Java_deltaleaf_Native_size(JNIEnv* env, jclass, jlong batch) {
  return guarded(env, [&] { return static_cast<jlong>(as<WriteBatch>(batch).size()); });
}
