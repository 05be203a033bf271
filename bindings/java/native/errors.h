#pragma once

#include <jni.h>

#include <string>
#include <type_traits>
#include <utility>

#include "deltaleaf/status.h"

namespace deltaleaf::java {

/// Carries an Error to the JNI function that Java called. It becomes the exception for its code.
struct Failure {
  Error error;
};

/// Carries a Java exception there. It is not left pending meanwhile, because the library may call
/// Java again while it unwinds.
struct Thrown {
  jthrowable exception;
};

[[noreturn]] inline void fail(ErrorCode code, std::string message) {
  throw Failure{Error(code, std::move(message))};
}

inline void check(const Status& status) {
  if (!status) throw Failure{status.error()};
}

template <class T>
T value_of(Result<T> result) {
  check(result.status());
  return std::move(*result);
}

/// Throws Thrown if the last JNI call left an exception.
void check_java(JNIEnv* env);

/// Makes the C++ exception that is being handled Java's pending one.
void throw_in_java(JNIEnv* env) noexcept;

/// Every JNI function runs its body in this, since no C++ exception may reach the JVM.
template <class Body>
std::invoke_result_t<Body> guarded(JNIEnv* env, Body body) noexcept {
  try {
    return body();
  } catch (...) {
    throw_in_java(env);
    return std::invoke_result_t<Body>();
  }
}

}  // namespace deltaleaf::java
