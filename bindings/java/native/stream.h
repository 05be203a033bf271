#pragma once

#include <jni.h>

#include <cstddef>
#include <span>
#include <string_view>

#include "deltaleaf/status.h"

namespace deltaleaf::java {

/// An OutputStream or an InputStream, for this JNI call and on its thread. The library expects a
/// stream to fail with an Error, so it gets one, and the exception waits here for the caller.
class JavaStream {
 public:
  JavaStream(JNIEnv* env, jobject stream);

  Status write(std::string_view bytes);
  Result<std::size_t> read(std::span<char> buffer);

  /// Throws what the stream threw, or else the failure of the work that used it.
  void check_outcome(const Status& outcome) const;

 private:
  Status keep_exception();

  JNIEnv* env_;
  jobject stream_;
  // All bytes pass through this one array, so a long backup piles up no local references.
  jbyteArray piece_;
  jthrowable exception_ = nullptr;
};

}  // namespace deltaleaf::java
