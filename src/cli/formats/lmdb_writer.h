#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/encoding.h"
#include "cli/streams.h"
#include "deltaleaf/expiry.h"

namespace deltaleaf::cli {

/// Writes the text format of mdb_dump, and warns of what mdb_load would refuse or change.
class LmdbWriter {
 public:
  /// `store_size` is what the records take in deltaleaf. It sizes LMDB's map.
  LmdbWriter(Encoding encoding, std::uint64_t store_size);

  /// mdb_load carries a name over to the next section, so the default tree must come first.
  void begin_tree(const std::optional<std::string>& name);
  void put(std::string_view key, std::string_view value, std::optional<TimePoint> expires_at);
  void end_tree();

 private:
  Output out_;
  Encoding encoding_;
  std::uint64_t map_size_;
  std::uint64_t refused_keys_ = 0;
  std::string first_refused_key_;
  bool warned_of_expiry_ = false;
};

}  // namespace deltaleaf::cli
