#include "volume/removed_files.h"

#include "drive/mount_counters.h"

namespace deltaleaf::emu {
namespace {

// Past this many, new names share the group "*", so random names cannot exhaust memory.
constexpr std::size_t kMaxGroups = 1000;

std::string pattern_of(std::string_view path) {
  const std::size_t name_start = path.rfind('/') + 1;  // 0 if there is no slash.
  std::string pattern(path.substr(0, name_start));
  for (const char letter : path.substr(name_start)) {
    if (letter < '0' || letter > '9') {
      pattern += letter;
    } else if (!pattern.ends_with('*')) {
      pattern += '*';
    }
  }
  return pattern;
}

}  // namespace

void RemovedFiles::add(std::string_view path, const EmulatorCounters& counters) {
  std::string pattern = pattern_of(path);
  if (groups_.size() >= kMaxGroups && !groups_.contains(pattern)) pattern = "*";
  Group& group = groups_[pattern];
  ++group.files;
  for (const CounterField& field : kCounterFields) {
    group.counters.*field.member += counters.*field.member;
  }
}

}  // namespace deltaleaf::emu
