#include <chrono>
#include <map>
#include <string_view>
#include <type_traits>

#include "bytes.h"
#include "callbacks.h"
#include "objects.h"

namespace deltaleaf::java {
namespace {

template <auto Member>
void assign(Options& options, jlong value) {
  options.*Member = static_cast<std::remove_reference_t<decltype(options.*Member)>>(value);
}

// Java sends only the options that were set, so that the defaults stay the library's.
const std::map<std::string_view, void (*)(Options&, jlong)> kSetters = {
    {"memoryBudget", assign<&Options::memory_budget>},
    {"pageSize", assign<&Options::page_size>},
    {"logBlocks", assign<&Options::log_blocks>},
    {"deltaBuffer", assign<&Options::delta_buffer>},
    {"wal", assign<&Options::wal>},
    {"walSize", assign<&Options::wal_size>},
    {"syncInterval", assign<&Options::sync_interval>},
    {"reserveSize", assign<&Options::reserve_size>},
    {"readOnly", assign<&Options::read_only>},
    {"createIfMissing", assign<&Options::create_if_missing>},
    {"eraseDevice", assign<&Options::erase_device>},
    {"directIo", assign<&Options::direct_io>},
    {"ioUring", assign<&Options::io_uring>},
    {"flushThreads", assign<&Options::flush_threads>},
    {"fileMode", assign<&Options::file_mode>},
    {"upgradeFormat", assign<&Options::upgrade_format>},
    {"zeroFreedBlocks", assign<&Options::zero_freed_blocks>},
    {"twigLogs", assign<&Options::twig_logs>},
    {"maxKeySize", assign<&Options::max_key_size>},
    {"compression", assign<&Options::compression>},
    {"surviveProcessDeath", assign<&Options::survive_process_death>},
};

MergeOperator built_in_operator(std::string_view name) {
  for (const MergeOperator& known : {MergeOperator::add(), MergeOperator::min(),
                                     MergeOperator::max(), MergeOperator::append()}) {
    if (known.name == name) return known;
  }
  fail(ErrorCode::invalid_argument, "there is no built-in merge operator " + std::string(name));
}

}  // namespace
}  // namespace deltaleaf::java

using namespace deltaleaf;
using namespace deltaleaf::java;

jlong Java_deltaleaf_Native_newOptions(JNIEnv* env, jclass) {
  return guarded(env, [] { return new_object(Options()); });
}

void Java_deltaleaf_Native_setOption(JNIEnv* env, jclass, jlong options, jbyteArray name,
                                     jlong value) {
  guarded(env, [&] { kSetters.at(Bytes(env, name))(as<Options>(options), value); });
}

void Java_deltaleaf_Native_setClock(JNIEnv* env, jclass, jlong options, jobject clock) {
  guarded(env, [&] { as<Options>(options).clock = clock_of(env, clock); });
}

void Java_deltaleaf_Native_setEventHandler(JNIEnv* env, jclass, jlong options, jobject handler) {
  guarded(env, [&] { as<Options>(options).on_event = event_handler_of(env, handler); });
}

void Java_deltaleaf_Native_setTreeOptions(JNIEnv* env, jclass, jlong address, jbyteArray tree,
                                          jlong ttl, jbyteArray operator_name, jobject function,
                                          jboolean is_associative, jint operand_size) {
  guarded(env, [&] {
    TreeOptions chosen{.ttl = std::chrono::milliseconds(ttl)};
    if (function != nullptr) {
      chosen.merge_operator = {string_of(env, operator_name), merge_function_of(env, function),
                               is_associative == JNI_TRUE, static_cast<std::size_t>(operand_size)};
    } else if (operator_name != nullptr) {
      chosen.merge_operator = built_in_operator(Bytes(env, operator_name));
    }
    auto& options = as<Options>(address);
    if (tree != nullptr) {
      options.trees[string_of(env, tree)] = chosen;
    } else {
      options.merge_operator = chosen.merge_operator;
      options.ttl = chosen.ttl;
    }
  });
}
