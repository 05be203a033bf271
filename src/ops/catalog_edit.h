#pragma once

#include <functional>
#include <string>

#include "checkpoint/checkpoint_writer.h"
#include "runtime/writer.h"
#include "tree/read/reader.h"

namespace deltaleaf::internal {

/// Changes the catalog on the strength of what it holds, beside others who do the same.
class CatalogEdit {
 public:
  /// It reads through the edit, and adds its changes. It runs again if what it read has changed.
  using Plan = std::function<Status(CatalogEdit& edit, std::string& changes)>;

  static Status run(const CheckpointParts& parts, Writer& writer, Reader& reader, Commit terms,
                    const Plan& plan);

  /// The id under a name's key, or under that of the last id.
  Result<std::optional<Tree>> read(const std::string& key);
  /// Adds the changes that take the next id.
  Result<Tree> take_id(std::string& changes);

 private:
  CatalogEdit(Writer& writer, Reader& reader, const Moment& moment)
      : writer_(writer), reader_(reader), moment_(moment) {}

  Writer& writer_;
  Reader& reader_;
  const Moment& moment_;
  RangeSet reads_;
};

}  // namespace deltaleaf::internal
