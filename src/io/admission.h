#pragma once

#include <cstdint>

#include "io/file_marks.h"
#include "io/locked_file.h"

// Who may have a store's file open beside whom. A writer always has the exclusive flock(), as in
// every release. One that also sets its mark keeps the blocks that registered readers need.

namespace deltaleaf::internal {

enum class Standing : std::uint8_t {
  /// Writers come and go, and keep what its marks name.
  registered,
  /// It holds the shared flock().
  keeps_writers_out,
  /// A writer may reuse any block. Only checksums show that.
  unprotected,
};

/// For a file that has no lock yet, or is unprotected.
Standing admit_reader(const LockedFile& file, FileMarks& marks);
/// For a store that an earlier release could write to, since that knows of no marks.
Standing keep_writers_out(const LockedFile& file);

/// For a writer that knows of no marks, once it has its flock().
Status refuse_beside_readers(const LockedFile& file, const FileMarks& marks);

}  // namespace deltaleaf::internal
