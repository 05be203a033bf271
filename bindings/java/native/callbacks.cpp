#include "callbacks.h"

#include <atomic>
#include <chrono>
#include <new>

#include "bytes.h"
#include "deltaleaf_Native.h"
#include "errors.h"
#include "jvm.h"

namespace deltaleaf::java {
namespace {

// The store's threads never return to Java, which is when local references are otherwise freed.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* env) : env_(env) {
    if (env->PushLocalFrame(8) == JNI_OK) return;
    env->ExceptionClear();
    throw std::bad_alloc();
  }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() { env_->PopLocalFrame(nullptr); }

 private:
  JNIEnv* env_;
};

Error error_of(JNIEnv* env, jthrowable exception) {
  try {
    const jint code = env->CallStaticIntMethod(upcalls().owner, upcalls().code_of, exception);
    check_java(env);
    jobject text = env->CallStaticObjectMethod(upcalls().owner, upcalls().describe, exception);
    check_java(env);
    return {static_cast<ErrorCode>(code),
            "it threw " + string_of(env, static_cast<jbyteArray>(text))};
  } catch (const Thrown&) {
    return {ErrorCode::io, "it threw an exception that cannot be described"};
  }
}

// Runs `call` on any thread. The library cannot carry an exception on to the Java caller, so it
// gets the exception's text.
template <class Call>
Status call_java(Call call) {
  JNIEnv* env = this_thread_env();
  if (env == nullptr) return Error(ErrorCode::io, "the JVM is exiting, or takes no more threads");
  const LocalFrame frame(env);
  try {
    call(env);
    return {};
  } catch (const Thrown& thrown) {
    return error_of(env, thrown.exception);
  } catch (const Failure& failure) {
    return failure.error;
  }
}

// Blocks are copied to and from arrays, because Java could keep a direct buffer past the call.
class JavaDevice final : public Device {
 public:
  JavaDevice(JNIEnv* env, jobject device)
      : device_(keep(env, device)),
        block_count_(call(env, deltaleaf_Native_DEVICE_SIZE)),
        shortest_trim_(call(env, deltaleaf_Native_DEVICE_SHORTEST_TRIM)),
        io_path_(text(env, deltaleaf_Native_DEVICE_IO_PATH)),
        file_system_note_(text(env, deltaleaf_Native_DEVICE_FILE_SYSTEM_NOTE)) {}

  Status read(std::span<const ReadRequest> requests) override {
    return each(requests, [&](JNIEnv* env, const ReadRequest& request) {
      const auto size = static_cast<jsize>(request.buffer.size());
      jbyteArray data = env->NewByteArray(size);
      check_java(env);
      call(env, deltaleaf_Native_DEVICE_READ, request.block, 0, data);
      env->GetByteArrayRegion(data, 0, size, reinterpret_cast<jbyte*>(request.buffer.data()));
    });
  }

  Status write(std::span<const WriteRequest> requests) override {
    return each(requests, [&](JNIEnv* env, const WriteRequest& request) {
      send(env, deltaleaf_Native_DEVICE_WRITE, request);
    });
  }

  Status write_buffered(const WriteRequest& request) override {
    return call_java(
        [&](JNIEnv* env) { send(env, deltaleaf_Native_DEVICE_WRITE_BUFFERED, request); });
  }

  Status trim(std::span<const BlockRange> ranges) override {
    return each(ranges, [&](JNIEnv* env, const BlockRange& range) {
      call(env, deltaleaf_Native_DEVICE_TRIM, range.block, range.count);
    });
  }

  Status flush() override {
    return call_java([&](JNIEnv* env) { call(env, deltaleaf_Native_DEVICE_FLUSH); });
  }

  [[nodiscard]] std::uint64_t block_count() const override { return block_count_; }
  [[nodiscard]] std::uint64_t shortest_trim() const override { return shortest_trim_; }
  [[nodiscard]] std::string io_path() const override { return io_path_; }
  [[nodiscard]] std::string file_system_note() const override { return file_system_note_; }

  Status resize(std::uint64_t blocks) override {
    return call_java([&](JNIEnv* env) {
      call(env, deltaleaf_Native_DEVICE_RESIZE, 0, blocks);
      block_count_ = call(env, deltaleaf_Native_DEVICE_SIZE);
    });
  }

 private:
  std::uint64_t call(JNIEnv* env, jint operation, std::uint64_t block = 0, std::uint64_t count = 0,
                     jbyteArray data = nullptr) const {
    const jlong result =
        env->CallStaticLongMethod(upcalls().owner, upcalls().device, device_.get(), operation,
                                  static_cast<jlong>(block), static_cast<jlong>(count), data);
    check_java(env);
    return static_cast<std::uint64_t>(result);
  }

  void send(JNIEnv* env, jint operation, const WriteRequest& request) const {
    const std::string_view data(reinterpret_cast<const char*>(request.data.data()),
                                request.data.size());
    call(env, operation, request.block, 0, new_array(env, data));
  }

  std::string text(JNIEnv* env, jint which) const {
    jobject utf8 =
        env->CallStaticObjectMethod(upcalls().owner, upcalls().device_text, device_.get(), which);
    check_java(env);
    return string_of(env, static_cast<jbyteArray>(utf8));
  }

  template <class Request, class Serve>
  static Status each(std::span<const Request> requests, Serve serve) {
    for (const Request& request : requests) {
      Status status = call_java([&](JNIEnv* env) { serve(env, request); });
      if (!status) return status;
    }
    return {};
  }

  GlobalRef device_;
  // These are remembered, because their functions have no way to report an exception.
  std::atomic<std::uint64_t> block_count_;
  std::uint64_t shortest_trim_;
  std::string io_path_;
  std::string file_system_note_;
};

}  // namespace

MergeOperator::Apply merge_function_of(JNIEnv* caller, jobject function) {
  return [kept = keep(caller, function)](std::string_view key, std::optional<std::string>& value,
                                         std::string_view operand) -> Status {
    const Status status = call_java([&](JNIEnv* env) {
      jobject merged = env->CallStaticObjectMethod(
          upcalls().owner, upcalls().merge, kept.get(), new_array(env, key),
          value ? new_array(env, *value) : nullptr, new_array(env, operand));
      check_java(env);
      value = string_of(env, static_cast<jbyteArray>(merged));
    });
    if (status) return {};
    return Error(ErrorCode::merge_failed, status.error().message());
  };
}

Clock clock_of(JNIEnv* caller, jobject clock) {
  return [kept = keep(caller, clock)]() -> std::chrono::system_clock::time_point {
    // A store's time never goes back, so after a failure 1970 stands for the latest that it saw.
    JNIEnv* env = this_thread_env();
    if (env == nullptr) return {};
    const jlong millis = env->CallStaticLongMethod(upcalls().owner, upcalls().now, kept.get());
    if (env->ExceptionCheck() == JNI_FALSE) return TimePoint(std::chrono::milliseconds(millis));
    env->ExceptionClear();
    return {};
  };
}

EventHandler event_handler_of(JNIEnv* caller, jobject handler) {
  return [kept = keep(caller, handler)](const Event& event) {
    // Java logs what the handler throws, and there is nobody else to tell.
    (void)call_java([&](JNIEnv* env) {
      env->CallStaticVoidMethod(upcalls().owner, upcalls().event, kept.get(),
                                static_cast<jint>(event.kind), new_array(env, event.message),
                                static_cast<jlong>(event.duration.count()));
      check_java(env);
    });
  };
}

std::shared_ptr<Device> device_of(JNIEnv* env, jobject device) {
  return std::make_shared<JavaDevice>(env, device);
}

Progress progress_of(JNIEnv* env, jobject progress) {
  if (progress == nullptr) return {};
  return [env, progress](std::uint64_t done, std::uint64_t total) {
    env->CallStaticVoidMethod(upcalls().owner, upcalls().progress, progress,
                              static_cast<jlong>(done), static_cast<jlong>(total));
    check_java(env);
  };
}

}  // namespace deltaleaf::java
