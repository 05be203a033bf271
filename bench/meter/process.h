#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What the kernel says of this process.

namespace deltaleaf::bench {

struct ProcessMemory {
  std::uint64_t resident = 0;
  std::uint64_t peak = 0;
  /// The part of `resident` that is mapped from files on disk: code, mostly.
  std::uint64_t from_files = 0;
};

ProcessMemory process_memory();
/// Returns free heap to the kernel and starts the peak again from there.
void restart_memory_peak();
double process_cpu_seconds();
/// Bytes sent towards storage. Absent if the kernel does not count them.
std::optional<std::uint64_t> process_bytes_stored();
/// Bytes passed to write calls, whatever became of them.
std::uint64_t process_bytes_written();

/// What follows `name` and its `:` or `=` on a line of a file such as /proc/meminfo.
std::optional<std::string> read_field(const char* path, std::string_view name);
/// The same, for a field in kB, or 0.
std::uint64_t read_memory_field(const char* path, std::string_view name);

}  // namespace deltaleaf::bench
