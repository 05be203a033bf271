#pragma once

#include <jni.h>

#include <memory>

#include "deltaleaf/device.h"
#include "deltaleaf/options.h"

namespace deltaleaf::java {

// These keep the Java object alive, and any thread may call them.

MergeOperator::Apply merge_function_of(JNIEnv* env, jobject function);
Clock clock_of(JNIEnv* env, jobject clock);
EventHandler event_handler_of(JNIEnv* env, jobject handler);
std::shared_ptr<Device> device_of(JNIEnv* env, jobject device);

/// It lasts for this JNI call, and what it throws ends the work. Null gives no function.
Progress progress_of(JNIEnv* env, jobject progress);

}  // namespace deltaleaf::java
