#include <string_view>

#include "bytes.h"
#include "objects.h"

namespace deltaleaf::java {
namespace {

std::string_view part_of_record(jlong address, jboolean is_value) {
  const auto& cursor = as<Cursor>(address);
  const std::string_view part = is_value == JNI_TRUE ? cursor.value() : cursor.key();
  // Reading a large or merged value can fail, which stops the cursor.
  if (!cursor.valid()) check(cursor.status());
  return part;
}

}  // namespace
}  // namespace deltaleaf::java

using namespace deltaleaf;
using namespace deltaleaf::java;

jlong Java_deltaleaf_Native_newCursor(JNIEnv* env, jclass, jlong reader, jint tree,
                                      jbyteArray lower_bound, jbyteArray upper_bound) {
  return guarded(env, [&] {
    const CursorOptions options{tree_of(tree), string_of(env, lower_bound),
                                optional_string_of(env, upper_bound)};
    return new_object(use_as<Db, Snapshot, Transaction>(
        reader, [&](auto& source) { return source.cursor(options); }));
  });
}

jboolean Java_deltaleaf_Native_move(JNIEnv* env, jclass, jlong address, jint move, jbyteArray key) {
  return guarded(env, [&]() -> jboolean {
    auto& cursor = as<Cursor>(address);
    switch (move) {
      case deltaleaf_Native_FIRST: cursor.first(); break;
      case deltaleaf_Native_LAST: cursor.last(); break;
      case deltaleaf_Native_NEXT: cursor.next(); break;
      case deltaleaf_Native_PREV: cursor.prev(); break;
      case deltaleaf_Native_SEEK: cursor.seek(Bytes(env, key)); break;
      default: cursor.seek_for_prev(Bytes(env, key)); break;
    }
    if (cursor.valid()) return JNI_TRUE;
    check(cursor.status());
    return JNI_FALSE;
  });
}

jbyteArray Java_deltaleaf_Native_current(JNIEnv* env, jclass, jlong cursor, jboolean is_value) {
  return guarded(env, [&] { return new_array(env, part_of_record(cursor, is_value)); });
}

jint Java_deltaleaf_Native_currentDirect(JNIEnv* env, jclass, jlong cursor, jboolean is_value,
                                         jobject into, jint start, jint size) {
  return guarded(env, [&] {
    return copy_into(span_of(env, into, start, size), part_of_record(cursor, is_value));
  });
}

jlong Java_deltaleaf_Native_expiresAt(JNIEnv* env, jclass, jlong cursor) {
  return guarded(env, [&] { return millis_of(as<Cursor>(cursor).expires_at()); });
}
