#include "jvm.h"

#include <pthread.h>

#include <new>

namespace deltaleaf::java {
namespace {

JavaVM* the_jvm = nullptr;
Upcalls the_upcalls{};
// It is set on the threads that we attached. Its destructor runs after those of thread_local
// objects, which may still call Java.
pthread_key_t attachment;

jclass find_class(JNIEnv* env, const char* name) {
  jclass found = env->FindClass(name);
  return found == nullptr ? nullptr : static_cast<jclass>(env->NewGlobalRef(found));
}

bool find_upcalls(JNIEnv* env, Upcalls& calls) {
  calls.owner = find_class(env, "deltaleaf/Upcalls");
  if (calls.owner == nullptr) return false;
  calls.byte_array_class = find_class(env, "[B");
  const auto find = [&](jmethodID& method, const char* name, const char* signature) {
    method = env->GetStaticMethodID(calls.owner, name, signature);
    return method != nullptr;
  };
  return calls.byte_array_class != nullptr && find(calls.fail, "fail", "(I[B)V") &&
         find(calls.describe, "describe", "(Ljava/lang/Throwable;)[B") &&
         find(calls.code_of, "codeOf", "(Ljava/lang/Throwable;)I") &&
         find(calls.merge, "merge", "(Ldeltaleaf/MergeOperator$Function;[B[B[B)[B") &&
         find(calls.now, "now", "(Ljava/time/InstantSource;)J") &&
         find(calls.progress, "progress", "(Ldeltaleaf/Progress;JJ)V") &&
         find(calls.event, "event", "(Ljava/util/function/Consumer;I[BJ)V") &&
         find(calls.device, "device", "(Ldeltaleaf/Device;IJJ[B)J") &&
         find(calls.device_text, "deviceText", "(Ldeltaleaf/Device;I)[B") &&
         find(calls.write, "write", "(Ljava/io/OutputStream;[BI)V") &&
         find(calls.read, "read", "(Ljava/io/InputStream;[BI)I");
}

}  // namespace

const Upcalls& upcalls() { return the_upcalls; }

JNIEnv* this_thread_env() {
  void* env = nullptr;
  if (the_jvm->GetEnv(&env, JNI_VERSION_10) == JNI_OK) return static_cast<JNIEnv*>(env);
  char name[] = "deltaleaf";
  JavaVMAttachArgs arguments{JNI_VERSION_10, name, nullptr};
  if (the_jvm->AttachCurrentThreadAsDaemon(&env, &arguments) != JNI_OK) return nullptr;
  pthread_setspecific(attachment, env);
  return static_cast<JNIEnv*>(env);
}

GlobalRef keep(JNIEnv* env, jobject object) {
  jobject kept = env->NewGlobalRef(object);
  if (kept == nullptr) throw std::bad_alloc();
  return {kept, [](jobject dropped) {
            if (JNIEnv* here = this_thread_env()) here->DeleteGlobalRef(dropped);
          }};
}

}  // namespace deltaleaf::java

jint JNI_OnLoad(JavaVM* jvm, void*) {
  using namespace deltaleaf::java;
  the_jvm = jvm;
  if (pthread_key_create(&attachment, [](void*) { the_jvm->DetachCurrentThread(); }) != 0) {
    return JNI_ERR;
  }
  return find_upcalls(this_thread_env(), the_upcalls) ? JNI_VERSION_10 : JNI_ERR;
}
