#include "stream.h"

#include <algorithm>

#include "errors.h"
#include "jvm.h"

namespace deltaleaf::java {
namespace {

constexpr jsize kStreamPieceSize = 64 << 10;

jsize piece_of(std::size_t size) {
  return static_cast<jsize>(std::min<std::size_t>(size, kStreamPieceSize));
}

}  // namespace

JavaStream::JavaStream(JNIEnv* env, jobject stream)
    : env_(env), stream_(stream), piece_(env->NewByteArray(kStreamPieceSize)) {
  check_java(env);
}

Status JavaStream::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const jsize size = piece_of(bytes.size());
    env_->SetByteArrayRegion(piece_, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
    env_->CallStaticVoidMethod(upcalls().owner, upcalls().write, stream_, piece_, size);
    if (env_->ExceptionCheck() == JNI_TRUE) return keep_exception();
    bytes.remove_prefix(static_cast<std::size_t>(size));
  }
  return {};
}

Result<std::size_t> JavaStream::read(std::span<char> buffer) {
  const jint count = env_->CallStaticIntMethod(upcalls().owner, upcalls().read, stream_, piece_,
                                               piece_of(buffer.size()));
  if (env_->ExceptionCheck() == JNI_TRUE) return keep_exception();
  env_->GetByteArrayRegion(piece_, 0, count, reinterpret_cast<jbyte*>(buffer.data()));
  return static_cast<std::size_t>(count);
}

void JavaStream::check_outcome(const Status& outcome) const {
  if (exception_ != nullptr) throw Thrown{exception_};
  check(outcome);
}

Status JavaStream::keep_exception() {
  exception_ = env_->ExceptionOccurred();
  env_->ExceptionClear();
  return Error(ErrorCode::io, "the stream threw an exception");
}

}  // namespace deltaleaf::java
