#include "errors.h"

#include <exception>
#include <new>
#include <string_view>

#include "jvm.h"

namespace deltaleaf::java {
namespace {

// Where the JVM has no memory for the exception, its OutOfMemoryError is left pending instead.
void throw_error(JNIEnv* env, ErrorCode code, std::string_view message) noexcept {
  const auto size = static_cast<jsize>(message.size());
  jbyteArray text = env->NewByteArray(size);
  if (text == nullptr) return;
  env->SetByteArrayRegion(text, 0, size, reinterpret_cast<const jbyte*>(message.data()));
  env->CallStaticVoidMethod(upcalls().owner, upcalls().fail, static_cast<jint>(code), text);
}

}  // namespace

void check_java(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_FALSE) return;
  const Thrown thrown{env->ExceptionOccurred()};
  env->ExceptionClear();
  throw Thrown(thrown);
}

void throw_in_java(JNIEnv* env) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    throw_error(env, failure.error.code(), failure.error.message());
  } catch (const Thrown& thrown) {
    env->Throw(thrown.exception);
  } catch (const std::bad_alloc&) {
    throw_error(env, ErrorCode::out_of_memory, "the process is out of native memory");
  } catch (const std::exception& error) {
    throw_error(env, ErrorCode::io, error.what());
  }
}

}  // namespace deltaleaf::java
