#include "bytes.h"
#include "objects.h"

using namespace deltaleaf;
using namespace deltaleaf::java;

jlong Java_deltaleaf_Native_beginBulkLoad(JNIEnv* env, jclass, jlong db) {
  return guarded(env, [&] { return new_object(value_of(as<Db>(db).begin_bulk_load())); });
}

jint Java_deltaleaf_Native_createLoadedTree(JNIEnv* env, jclass, jlong loader, jbyteArray name) {
  return guarded(
      env, [&] { return id_of(value_of(as<BulkLoader>(loader).create_tree(Bytes(env, name)))); });
}

void Java_deltaleaf_Native_commitLoad(JNIEnv* env, jclass, jlong loader) {
  guarded(env, [&] { check(as<BulkLoader>(loader).commit()); });
}
