#include <string>
#include <string_view>
#include <vector>

#include "bytes.h"
#include "objects.h"

namespace deltaleaf::java {
namespace {

bool read_value(jlong reader, jint tree, std::string_view key, std::string& value) {
  return value_of(use_as<Db, Snapshot, Transaction>(
      reader, [&](auto& source) { return source.get_into(tree_of(tree), key, value); }));
}

}  // namespace
}  // namespace deltaleaf::java

using namespace deltaleaf;
using namespace deltaleaf::java;

jbyteArray Java_deltaleaf_Native_get(JNIEnv* env, jclass, jlong reader, jint tree, jbyteArray key) {
  return guarded(env, [&] {
    std::string value;
    return read_value(reader, tree, Bytes(env, key), value) ? new_array(env, value) : nullptr;
  });
}

jint Java_deltaleaf_Native_getDirect(JNIEnv* env, jclass, jlong reader, jint tree, jobject key,
                                     jint key_start, jint key_size, jobject into, jint start,
                                     jint size) {
  return guarded(env, [&] {
    const std::span<char> room = span_of(env, into, start, size);
    std::string value;
    const bool found = read_value(reader, tree, view_of(env, key, key_start, key_size), value);
    return found ? copy_into(room, value) : -1;
  });
}

jobjectArray Java_deltaleaf_Native_multiGet(JNIEnv* env, jclass, jlong reader, jint tree,
                                            jobjectArray keys) {
  return guarded(env, [&] {
    std::vector<std::string> copies;
    for (jsize i = 0, count = env->GetArrayLength(keys); i < count; ++i) {
      jobject key = env->GetObjectArrayElement(keys, i);
      copies.push_back(string_of(env, static_cast<jbyteArray>(key)));
      env->DeleteLocalRef(key);
    }
    const std::vector<std::string_view> views(copies.begin(), copies.end());
    return new_arrays(env, value_of(use_as<Db, Snapshot>(reader, [&](auto& source) {
                        return source.multi_get(tree_of(tree), views);
                      })));
  });
}

jint Java_deltaleaf_Native_openTree(JNIEnv* env, jclass, jlong reader, jbyteArray name) {
  return guarded(env, [&] {
    return id_of(value_of(use_as<Db, Snapshot>(
        reader, [&](auto& source) { return source.open_tree(Bytes(env, name)); })));
  });
}

jobjectArray Java_deltaleaf_Native_treeNames(JNIEnv* env, jclass, jlong reader) {
  return guarded(env, [&] {
    const std::vector<std::string> names =
        value_of(use_as<Db, Snapshot>(reader, [](auto& source) { return source.tree_names(); }));
    return new_arrays(env, std::vector<std::optional<std::string>>(names.begin(), names.end()));
  });
}
