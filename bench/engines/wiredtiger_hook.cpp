#include "engines/wiredtiger_hook.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "engines/wiredtiger_file.h"

namespace deltaleaf::bench {
namespace {

namespace fs = std::filesystem;

// WiredTiger takes a file system only from an extension, whose entry point gets no pointer of ours.
thread_local WiredTigerFileSystem* being_opened = nullptr;

Meter& meter_of(WT_FILE_SYSTEM* system) {
  return static_cast<WiredTigerFileSystem*>(system)->meter;
}

int list_directory(WT_FILE_SYSTEM* /*system*/, WT_SESSION* /*session*/, const char* directory,
                   const char* prefix, char*** list, std::uint32_t* count) {
  return as_errno([&] {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
      std::string name = entry.path().filename();
      if (prefix == nullptr || name.starts_with(prefix)) names.push_back(std::move(name));
    }
    *list = new char*[names.size()];
    *count = 0;
    for (const std::string& name : names) {
      name.copy((*list)[(*count)++] = new char[name.size() + 1](), name.size());
    }
  });
}

int free_list(WT_FILE_SYSTEM* /*system*/, WT_SESSION* /*session*/, char** list,
              std::uint32_t count) {
  for (std::uint32_t i = 0; list != nullptr && i < count; ++i) delete[] list[i];
  delete[] list;
  return 0;
}

int exists(WT_FILE_SYSTEM* /*system*/, WT_SESSION* /*session*/, const char* path, bool* found) {
  return as_errno([&] { *found = fs::exists(path); });
}

int open_file(WT_FILE_SYSTEM* system, WT_SESSION* /*session*/, const char* path,
              WT_FS_OPEN_FILE_TYPE type, std::uint32_t flags, WT_FILE_HANDLE** handle) {
  const bool direct =
      type == WT_FS_OPEN_FILE_TYPE_DATA && static_cast<WiredTigerFileSystem*>(system)->direct_io;
  return as_errno(
      [&] { *handle = open_wiredtiger_file(path, type, flags, direct, meter_of(system)); });
}

int remove_file(WT_FILE_SYSTEM* system, WT_SESSION* /*session*/, const char* path,
                std::uint32_t /*flags*/) {
  return as_errno([&] {
    fs::remove(path);
    meter_of(system).removed(path);
  });
}

int rename_file(WT_FILE_SYSTEM* system, WT_SESSION* /*session*/, const char* from, const char* to,
                std::uint32_t /*flags*/) {
  return as_errno([&] {
    fs::rename(from, to);
    meter_of(system).renamed(from, to);
  });
}

int size_file(WT_FILE_SYSTEM* /*system*/, WT_SESSION* /*session*/, const char* path,
              wt_off_t* size) {
  return as_errno([&] { *size = static_cast<wt_off_t>(fs::file_size(path)); });
}

}  // namespace

// WiredTiger finds this by name in the running program, so bench/CMakeLists.txt exports it.
extern "C" __attribute__((visibility("default"))) int deltaleaf_bench_wiredtiger_hook(
    WT_CONNECTION* connection, WT_CONFIG_ARG* /*config*/) {
  return connection->set_file_system(connection, being_opened, nullptr);
}

WiredTigerFileSystem::WiredTigerFileSystem(Meter& the_meter, bool direct_data)
    : WT_FILE_SYSTEM{}, meter(the_meter), direct_io(direct_data) {
  fs_directory_list = list_directory;
  fs_directory_list_free = free_list;
  fs_exist = exists;
  fs_open_file = open_file;
  fs_remove = remove_file;
  fs_rename = rename_file;
  fs_size = size_file;
}

int WiredTigerFileSystem::open(const char* home, WT_EVENT_HANDLER* events,
                               const std::string& config, WT_CONNECTION** connection) {
  being_opened = this;
  const std::string hooked =
      config + ",extensions=(local={entry=deltaleaf_bench_wiredtiger_hook,early_load=true})";
  return wiredtiger_open(home, events, hooked.c_str(), connection);
}

}  // namespace deltaleaf::bench
