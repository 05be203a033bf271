#pragma once

#include <jni.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "errors.h"

namespace deltaleaf::java {

/// A copy of a byte array, which is empty for null. The store may block, so it cannot work on the
/// array itself without holding up the garbage collector.
class Bytes {
 public:
  Bytes(JNIEnv* env, jbyteArray array);
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;

  operator std::string_view() const { return view_; }

 private:
  // Most keys and values fit here, and so cost no allocation.
  char short_[512];
  std::string long_;
  std::string_view view_;
};

std::string string_of(JNIEnv* env, jbyteArray array);
std::optional<std::string> optional_string_of(JNIEnv* env, jbyteArray array);
std::filesystem::path path_of(JNIEnv* env, jbyteArray array);

jbyteArray new_array(JNIEnv* env, std::string_view bytes);

/// A part of a direct buffer.
std::span<char> span_of(JNIEnv* env, jobject buffer, jint start, jint size);
std::string_view view_of(JNIEnv* env, jobject buffer, jint start, jint size);

/// Copies as much as fits, and gives the whole size.
jint copy_into(std::span<char> room, std::string_view bytes);

/// A byte[][], with null for each missing item.
jobjectArray new_arrays(JNIEnv* env, std::span<const std::optional<std::string>> items);

}  // namespace deltaleaf::java
