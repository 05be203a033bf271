#include "meter/process.h"

#include <malloc.h>

#include <ctime>
#include <fstream>

#include "util/numbers.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

std::optional<std::uint64_t> read_number(const char* path, std::string_view name) {
  const std::optional<std::string> text = read_field(path, name);
  if (!text) return std::nullopt;
  return std::stoull(*text);
}

}  // namespace

std::optional<std::string> read_field(const char* path, std::string_view name) {
  std::ifstream file(path);
  for (std::string text; std::getline(file, text);) {
    const std::string_view line = text;
    const std::size_t mark = line.find_first_of(":=");
    if (mark != std::string_view::npos && trim(line.substr(0, mark)) == name) {
      return std::string(trim(line.substr(mark + 1)));
    }
  }
  return std::nullopt;
}

std::uint64_t read_memory_field(const char* path, std::string_view name) {
  return read_number(path, name).value_or(0) * kKiB;
}

ProcessMemory process_memory() {
  const char* const path = "/proc/self/status";
  return {read_memory_field(path, "VmRSS"), read_memory_field(path, "VmHWM"),
          read_memory_field(path, "RssFile")};
}

void restart_memory_peak() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
  std::ofstream("/proc/self/clear_refs") << "5";
}

double process_cpu_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::optional<std::uint64_t> process_bytes_stored() {
  return read_number("/proc/self/io", "write_bytes");
}

std::uint64_t process_bytes_written() { return read_number("/proc/self/io", "wchar").value_or(0); }

}  // namespace deltaleaf::bench
