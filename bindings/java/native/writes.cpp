#include <string>
#include <string_view>
#include <type_traits>

#include "bytes.h"
#include "objects.h"

namespace deltaleaf::java {
namespace {

using Change = WriteBatch::Change;

KeyRange range_of(const Change& change) {
  KeyRange range{std::string(change.key)};
  if (change.end) range.end = std::string(*change.end);
  return range;
}

WriteOptions write_options(jboolean sync, const Expiry& expiry) {
  return {sync == JNI_TRUE, expiry.ttl, expiry.expires_at};
}

Status make_change(Db& db, const Change& change, jboolean sync) {
  const WriteOptions options = write_options(sync, change.expiry);
  switch (change.type) {
    case Change::Type::put: return db.put(change.tree, change.key, change.value, options);
    case Change::Type::merge: return db.merge(change.tree, change.key, change.value, options);
    case Change::Type::remove: return db.remove(change.tree, change.key, options);
    default: return db.remove_range(change.tree, range_of(change));
  }
}

// A transaction gives a Status and a batch nothing, but their calls are otherwise the same.
template <class Changes>
auto add_change(Changes& to, const Change& change) {
  switch (change.type) {
    case Change::Type::put: return to.put(change.tree, change.key, change.value, change.expiry);
    case Change::Type::merge: return to.merge(change.tree, change.key, change.value, change.expiry);
    case Change::Type::remove: return to.remove(change.tree, change.key);
    default: return to.remove_range(change.tree, range_of(change));
  }
}

Status make_change(Transaction& transaction, const Change& change, jboolean) {
  return add_change(transaction, change);
}

Status make_change(WriteBatch& batch, const Change& change, jboolean) {
  add_change(batch, change);
  return {};
}

Status make_change(BulkLoader& loader, const Change& change, jboolean) {
  return loader.put(change.tree, change.key, change.value, change.expiry);
}

void write_change(jlong writer, const Change& change, jboolean sync) {
  check(use_as<Db, WriteBatch, Transaction, BulkLoader>(
      writer, [&](auto& target) { return make_change(target, change, sync); }));
}

}  // namespace
}  // namespace deltaleaf::java

using namespace deltaleaf;
using namespace deltaleaf::java;

void Java_deltaleaf_Native_change(JNIEnv* env, jclass, jlong writer, jint type, jint tree,
                                  jbyteArray key, jbyteArray value, jboolean sync, jlong ttl,
                                  jlong expires_at) {
  guarded(env, [&] {
    const Bytes key_bytes(env, key);
    const Bytes value_bytes(env, value);
    Change change{static_cast<Change::Type>(type), tree_of(tree), key_bytes, value_bytes, {},
                  expiry_of(ttl, expires_at)};
    // The end of a range comes in the value's place.
    if (change.type == Change::Type::remove_range && value != nullptr) change.end = change.value;
    write_change(writer, change, sync);
  });
}

void Java_deltaleaf_Native_changeDirect(JNIEnv* env, jclass, jlong writer, jint type, jint tree,
                                        jobject key, jint key_start, jint key_size, jobject value,
                                        jint value_start, jint value_size, jboolean sync, jlong ttl,
                                        jlong expires_at) {
  guarded(env, [&] {
    const Change change{.type = static_cast<Change::Type>(type),
                        .tree = tree_of(tree),
                        .key = view_of(env, key, key_start, key_size),
                        .value = view_of(env, value, value_start, value_size),
                        .expiry = expiry_of(ttl, expires_at)};
    write_change(writer, change, sync);
  });
}

void Java_deltaleaf_Native_write(JNIEnv* env, jclass, jlong db, jlong batch, jboolean sync,
                                 jlong ttl, jlong expires_at) {
  guarded(env, [&] {
    check(as<Db>(db).write(as<WriteBatch>(batch), write_options(sync, expiry_of(ttl, expires_at))));
  });
}

void Java_deltaleaf_Native_commit(JNIEnv* env, jclass, jlong transaction, jboolean sync, jlong ttl,
                                  jlong expires_at) {
  guarded(env, [&] {
    check(as<Transaction>(transaction).commit(write_options(sync, expiry_of(ttl, expires_at))));
  });
}
