#pragma once

#include <string_view>

#include "ops/overhaul.h"
#include "runtime/writer.h"
#include "tree/read/reader.h"

namespace deltaleaf::internal {

/// Commits a caller's changes. Too many for one commit become an Overhaul, while other writers
/// wait.
class BatchCommit {
 public:
  BatchCommit(const MaintenanceParts& parts, Pacer& pacer, Writer& writer, Reader& reader)
      : parts_(parts), pacer_(pacer), writer_(writer), reader_(reader) {}

  /// `expiry` has what is asked for where a change does not ask.
  Status run(std::string_view changes, Commit terms, Step expiry);

 private:
  Status check_alone(const Writer::Shape& shape, const Commit& terms);
  Status write_as_overhaul(std::string_view changes, bool has_puts, const Step& expiry);
  Status write_in_parts(Overhaul& overhaul, std::string_view changes, const Step& expiry);

  const MaintenanceParts& parts_;
  Pacer& pacer_;
  Writer& writer_;
  Reader& reader_;
};

}  // namespace deltaleaf::internal
