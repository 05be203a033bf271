#include "deltaleaf/runtime.h"

#include "errors.h"
#include "objects.h"

using namespace deltaleaf;
using namespace deltaleaf::java;

jlong Java_deltaleaf_Native_newRuntime(JNIEnv* env, jclass, jlong memory_budget, jint threads) {
  return guarded(env, [&] {
    RuntimeOptions options{.memory_budget = static_cast<std::size_t>(memory_budget)};
    if (threads >= 0) options.threads = static_cast<unsigned>(threads);
    return new_object(value_of(Runtime::create(options)));
  });
}

void Java_deltaleaf_Native_setRuntime(JNIEnv* env, jclass, jlong options, jlong runtime) {
  guarded(env, [&] { as<Options>(options).runtime = as<Runtime>(runtime); });
}
