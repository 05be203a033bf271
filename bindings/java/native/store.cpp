#include "bytes.h"
#include "callbacks.h"
#include "objects.h"

using namespace deltaleaf;
using namespace deltaleaf::java;

jbyteArray Java_deltaleaf_Native_version(JNIEnv* env, jclass) {
  return guarded(env, [&] { return new_array(env, version()); });
}

jboolean Java_deltaleaf_Native_isAvailable(JNIEnv*, jclass, jint compression) {
  return is_available(static_cast<Compression>(compression)) ? JNI_TRUE : JNI_FALSE;
}

void Java_deltaleaf_Native_release(JNIEnv*, jclass, jlong object) { delete object_at(object); }

jlong Java_deltaleaf_Native_open(JNIEnv* env, jclass, jbyteArray path, jobject device,
                                 jlong address) {
  return guarded(env, [&] {
    const auto& options = as<Options>(address);
    return new_object(value_of(path != nullptr ? Db::open(path_of(env, path), options)
                                               : Db::open(device_of(env, device), options)));
  });
}

void Java_deltaleaf_Native_close(JNIEnv* env, jclass, jlong db) {
  guarded(env, [&] { check(as<Db>(db).close()); });
}

jlong Java_deltaleaf_Native_snapshot(JNIEnv* env, jclass, jlong db) {
  return guarded(env, [&] { return new_object(as<Db>(db).snapshot()); });
}

jlong Java_deltaleaf_Native_maxBatchSize(JNIEnv* env, jclass, jlong db) {
  return guarded(env, [&] { return static_cast<jlong>(as<Db>(db).max_batch_size()); });
}

jint Java_deltaleaf_Native_createTree(JNIEnv* env, jclass, jlong db, jbyteArray name,
                                      jlong options) {
  return guarded(env, [&] {
    if (options == 0) return id_of(value_of(as<Db>(db).create_tree(Bytes(env, name))));
    const auto& given = as<Options>(options);
    const TreeOptions chosen{*given.merge_operator, given.ttl};
    return id_of(value_of(as<Db>(db).create_tree(Bytes(env, name), chosen)));
  });
}

void Java_deltaleaf_Native_dropTree(JNIEnv* env, jclass, jlong db, jbyteArray name) {
  guarded(env, [&] { check(as<Db>(db).drop_tree(Bytes(env, name))); });
}

jbyteArray Java_deltaleaf_Native_mergeOperatorName(JNIEnv* env, jclass, jlong db, jint tree) {
  return guarded(
      env, [&] { return new_array(env, value_of(as<Db>(db).merge_operator_name(tree_of(tree)))); });
}
