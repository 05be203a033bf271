#pragma once

#include <jni.h>

#include <memory>
#include <type_traits>

namespace deltaleaf::java {

/// The methods of deltaleaf.Upcalls. They are looked up when the library loads, because the
/// store's own threads cannot find the application's classes.
struct Upcalls {
  jclass owner;
  jclass byte_array_class;
  jmethodID fail;
  jmethodID describe;
  jmethodID code_of;
  jmethodID merge;
  jmethodID now;
  jmethodID progress;
  jmethodID event;
  jmethodID device;
  jmethodID device_text;
  jmethodID write;
  jmethodID read;
};

const Upcalls& upcalls();

/// Attaches this thread to the JVM, as a daemon and until it ends, if need be. It gives null if
/// the JVM refuses, as it does while it exits.
JNIEnv* this_thread_env();

/// Keeps a Java object alive. Any thread may drop the last copy.
using GlobalRef = std::shared_ptr<std::remove_pointer_t<jobject>>;
GlobalRef keep(JNIEnv* env, jobject object);

}  // namespace deltaleaf::java
