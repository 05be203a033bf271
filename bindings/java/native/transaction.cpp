#include "errors.h"
#include "objects.h"

using namespace deltaleaf;
using namespace deltaleaf::java;

jlong Java_deltaleaf_Native_beginTransaction(JNIEnv* env, jclass, jlong db) {
  return guarded(env, [&] { return new_object(as<Db>(db).begin_transaction()); });
}

void Java_deltaleaf_Native_setSavepoint(JNIEnv* env, jclass, jlong transaction) {
  guarded(env, [&] { check(as<Transaction>(transaction).set_savepoint()); });
}

void Java_deltaleaf_Native_rollbackToSavepoint(JNIEnv* env, jclass, jlong transaction) {
  guarded(env, [&] { check(as<Transaction>(transaction).rollback_to_savepoint()); });
}

void Java_deltaleaf_Native_releaseSavepoint(JNIEnv* env, jclass, jlong transaction) {
  guarded(env, [&] { check(as<Transaction>(transaction).release_savepoint()); });
}

void Java_deltaleaf_Native_rollback(JNIEnv* env, jclass, jlong transaction) {
  guarded(env, [&] { as<Transaction>(transaction).rollback(); });
}
