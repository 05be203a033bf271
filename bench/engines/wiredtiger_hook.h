#pragma once

#include <wiredtiger.h>

#include <string>

#include "meter/meter.h"

namespace deltaleaf::bench {

/// A POSIX file system that reports its I/O to the meter. It must outlive the connection.
struct WiredTigerFileSystem : WT_FILE_SYSTEM {
  WiredTigerFileSystem(Meter& the_meter, bool direct_data);

  /// wiredtiger_open(), on this file system.
  int open(const char* home, WT_EVENT_HANDLER* events, const std::string& config,
           WT_CONNECTION** connection);

  Meter& meter;
  /// Whether data files bypass the page cache. WiredTiger's current source cannot ask for that.
  bool direct_io;
};

}  // namespace deltaleaf::bench
