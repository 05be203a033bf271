#include "deltaleaf/device.h"

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "bytes.h"
#include "objects.h"

namespace deltaleaf::java {
namespace {

Device& device_at(jlong address) { return *as<std::shared_ptr<Device>>(address); }

// A file's device checks each request itself, and takes memory that is not aligned.
void read_blocks(JNIEnv* env, Device& device, std::uint64_t block, jbyteArray into) {
  const jsize size = env->GetArrayLength(into);
  std::string blocks(static_cast<std::size_t>(size), '\0');
  const ReadRequest request{block, std::as_writable_bytes(std::span(blocks))};
  check(device.read({&request, 1}));
  env->SetByteArrayRegion(into, 0, size, reinterpret_cast<const jbyte*>(blocks.data()));
}

void write_blocks(Device& device, std::uint64_t block, std::string_view data, bool is_buffered) {
  const WriteRequest request{block, std::as_bytes(std::span(data))};
  check(is_buffered ? device.write_buffered(request) : device.write({&request, 1}));
}

}  // namespace
}  // namespace deltaleaf::java

using namespace deltaleaf;
using namespace deltaleaf::java;

jlong Java_deltaleaf_Native_openFileDevice(JNIEnv* env, jclass, jbyteArray path, jlong address) {
  return guarded(env, [&] {
    const auto& options = as<Options>(address);
    const FileOptions chosen{.read_only = options.read_only,
                             .create_if_missing = options.create_if_missing,
                             .direct_io = options.direct_io,
                             .io_uring = options.io_uring,
                             .mode = options.file_mode};
    return new_object(value_of(open_file_device(path_of(env, path), chosen)));
  });
}

jlong Java_deltaleaf_Native_useDevice(JNIEnv* env, jclass, jlong address, jint operation,
                                      jlong block, jlong count, jbyteArray data) {
  return guarded(env, [&]() -> jlong {
    Device& device = device_at(address);
    const BlockRange range{static_cast<std::uint64_t>(block), static_cast<std::uint64_t>(count)};
    switch (operation) {
      case deltaleaf_Native_DEVICE_READ: read_blocks(env, device, range.block, data); break;
      case deltaleaf_Native_DEVICE_WRITE:
      case deltaleaf_Native_DEVICE_WRITE_BUFFERED:
        write_blocks(device, range.block, Bytes(env, data),
                     operation == deltaleaf_Native_DEVICE_WRITE_BUFFERED);
        break;
      case deltaleaf_Native_DEVICE_TRIM: check(device.trim({&range, 1})); break;
      case deltaleaf_Native_DEVICE_FLUSH: check(device.flush()); break;
      case deltaleaf_Native_DEVICE_RESIZE: check(device.resize(range.count)); break;
      case deltaleaf_Native_DEVICE_SHORTEST_TRIM: return static_cast<jlong>(device.shortest_trim());
      default: return static_cast<jlong>(device.block_count());
    }
    return 0;
  });
}

jbyteArray Java_deltaleaf_Native_deviceText(JNIEnv* env, jclass, jlong address, jint which) {
  return guarded(env, [&] {
    const Device& device = device_at(address);
    return new_array(env, which == deltaleaf_Native_DEVICE_IO_PATH ? device.io_path()
                                                                   : device.file_system_note());
  });
}
