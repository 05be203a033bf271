#include "drive/mount_counters.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

namespace deltaleaf {
namespace emu {

std::string format_totals(const EmulatorCounters& counters) {
  std::string text;
  const auto add = [&](const CounterField& field) {
    text += std::string(field.name) + ' ' + std::to_string(counters.*field.member) + '\n';
  };
  std::ranges::for_each(kCounterFields, add);
  std::ranges::for_each(kFlashFields, add);
  return text;
}

Result<std::string> read_mount_file(const std::filesystem::path& directory, std::string_view name) {
  const auto failure = [&](int code) -> Error {
    if (code == ENOENT || code == ENOTDIR) {
      return {ErrorCode::not_found,
              directory.string() + " is not a directory on a deltaleaf-emu mount"};
    }
    return {ErrorCode::io, "cannot read the counters under " + directory.string() + ": " +
                               std::generic_category().message(code)};
  };
  struct statfs file_system{};
  if (::statfs(directory.c_str(), &file_system) != 0) return failure(errno);
  // A copy of the file on an ordinary disk is no mount.
  if (file_system.f_type != FUSE_SUPER_MAGIC) return failure(ENOENT);
  const std::ifstream file(directory / name);
  if (!file) return failure(errno);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace emu

Result<EmulatorCounters> read_mount_counters(const std::filesystem::path& directory) {
  const Result<std::string> text = emu::read_mount_file(directory, emu::kTotalsFileName);
  if (!text) return text.status();
  std::istringstream lines(*text);
  EmulatorCounters counters;
  for (const emu::CounterField& field : emu::kCounterFields) {
    std::string name;
    if (!(lines >> name >> counters.*field.member) || name != field.name) {
      return Error(ErrorCode::unsupported_format,
                   "the mount at " + directory.string() + " does not report " + field.name);
    }
  }
  // A mount that an older version serves has no flash layer, and ends here.
  for (const emu::CounterField& field : emu::kFlashFields) {
    if (std::string name; lines >> name && name == field.name) lines >> counters.*field.member;
  }
  return counters;
}

}  // namespace deltaleaf
