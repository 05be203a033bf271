#include "bytes.h"

#include <algorithm>
#include <limits>

#include "jvm.h"

namespace deltaleaf::java {

Bytes::Bytes(JNIEnv* env, jbyteArray array) {
  if (array == nullptr) return;
  const jsize length = env->GetArrayLength(array);
  const auto size = static_cast<std::size_t>(length);
  char* data = short_;
  if (size > sizeof short_) {
    long_.resize(size);
    data = long_.data();
  }
  env->GetByteArrayRegion(array, 0, length, reinterpret_cast<jbyte*>(data));
  view_ = {data, size};
}

std::string string_of(JNIEnv* env, jbyteArray array) {
  return std::string(std::string_view(Bytes(env, array)));
}

std::optional<std::string> optional_string_of(JNIEnv* env, jbyteArray array) {
  if (array == nullptr) return std::nullopt;
  return string_of(env, array);
}

std::filesystem::path path_of(JNIEnv* env, jbyteArray array) { return string_of(env, array); }

jbyteArray new_array(JNIEnv* env, std::string_view bytes) {
  if (bytes.size() > static_cast<std::size_t>(std::numeric_limits<jsize>::max())) {
    fail(ErrorCode::too_large, "the result is larger than a Java array can be");
  }
  const auto size = static_cast<jsize>(bytes.size());
  jbyteArray array = env->NewByteArray(size);
  if (array == nullptr) check_java(env);
  env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

std::span<char> span_of(JNIEnv* env, jobject buffer, jint start, jint size) {
  // Java read the position and the limit one after the other, and another thread may have moved
  // them in between.
  const jlong capacity = env->GetDirectBufferCapacity(buffer);
  if (capacity < 0) {
    fail(ErrorCode::invalid_argument, "the buffer must be direct; use ByteBuffer.allocateDirect");
  }
  if (start < 0 || size < 0 || jlong{start} + size > capacity) {
    fail(ErrorCode::invalid_argument, "another thread moved the buffer's position or limit");
  }
  if (size == 0) return {};
  return {static_cast<char*>(env->GetDirectBufferAddress(buffer)) + start,
          static_cast<std::size_t>(size)};
}

std::string_view view_of(JNIEnv* env, jobject buffer, jint start, jint size) {
  if (buffer == nullptr) return {};
  const std::span<char> bytes = span_of(env, buffer, start, size);
  return {bytes.data(), bytes.size()};
}

jint copy_into(std::span<char> room, std::string_view bytes) {
  std::copy_n(bytes.begin(), std::min(room.size(), bytes.size()), room.begin());
  return static_cast<jint>(bytes.size());
}

jobjectArray new_arrays(JNIEnv* env, std::span<const std::optional<std::string>> items) {
  jobjectArray arrays =
      env->NewObjectArray(static_cast<jsize>(items.size()), upcalls().byte_array_class, nullptr);
  check_java(env);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!items[i]) continue;
    jbyteArray item = new_array(env, *items[i]);
    env->SetObjectArrayElement(arrays, static_cast<jsize>(i), item);
    env->DeleteLocalRef(item);
  }
  return arrays;
}

}  // namespace deltaleaf::java
