#pragma once

#include <wiredtiger.h>

#include <cstdint>
#include <exception>
#include <system_error>

#include "meter/meter.h"

namespace deltaleaf::bench {

/// Runs one of WiredTiger's callbacks, and turns an exception into its error number.
template <class Work>
int as_errno(Work work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (const std::exception&) {
    return WT_ERROR;
  }
}

/// A POSIX file that reports its I/O to the meter. Its `close` callback frees it.
/// A `direct` one bypasses the page cache, and takes only whole blocks.
WT_FILE_HANDLE* open_wiredtiger_file(const char* path, WT_FS_OPEN_FILE_TYPE type,
                                     std::uint32_t flags, bool direct, Meter& meter);

}  // namespace deltaleaf::bench
