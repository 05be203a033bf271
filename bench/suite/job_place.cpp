#include "suite/job_place.h"

#include <unistd.h>

#include <cstdlib>

#include "meter/process.h"
#include "program/sizes.h"
#include "util/check.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

namespace fs = std::filesystem;

// Memory is the fastest place for the emulator's files, if even the largest layout fits in it.
fs::path scratch_for(const Job& job) {
  if (!job.scratch.empty()) return job.scratch;
  fs::path memory = "/dev/shm";
  const std::uint64_t needed = 12 * job.engine.data_bytes + 2 * job.engine.wal_cap();
  const bool fits = ::access(memory.c_str(), W_OK) == 0 && fs::space(memory).available >= needed &&
                    read_memory_field("/proc/meminfo", "MemAvailable") >= 2 * needed;
  return fits ? memory : fs::temp_directory_path();
}

}  // namespace

JobPlace::JobPlace(const Job& job)
    : path_(job.emulated() ? scratch_for(job) : fs::path(job.drive.device)) {
  if (!job.emulated() && fs::is_block_file(path_)) return;
  std::error_code unknown;
  if (const std::uint64_t free = fs::space(path_, unknown).available;
      free < job.engine.data_bytes) {
    throw std::runtime_error(quote(path_.string()) + " has " + program::format_size(free) +
                             " free, and the data is " +
                             program::format_size(job.engine.data_bytes));
  }
  std::string folder = fs::absolute(path_) / "deltaleaf-bench.XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    throw_errno("cannot make a folder in " + quote(path_.string()));
  }
  path_ = folder;
  owned_ = true;
}

JobPlace::~JobPlace() {
  std::error_code ignored;
  if (owned_) fs::remove_all(path_, ignored);
}

}  // namespace deltaleaf::bench
