#include "engines/registry.h"

#include <algorithm>
#include <stdexcept>

#include "deltaleaf/options.h"
#include "engines/layouts.h"
#include "util/text.h"

namespace deltaleaf::bench {

const std::vector<EngineFamily>& engine_families() {
  static const std::vector<EngineFamily> kFamilies = {
      {
          .name = "deltaleaf",
          .engines = {"deltaleaf", "deltaleaf-zstd", "deltaleaf-lz4", "deltaleaf-nolog",
                      "deltaleaf-nobuffer", "deltaleaf-plain"},
          .needs_file_system = false,
          .min_memory = kMinMemoryBudget,
          .max_key_size = kMaxKeySize,
          .open = open_deltaleaf,
          .check_option = check_deltaleaf_option,
      },
      {
          .name = "rocksdb",
          .engines = {"rocksdb", "rocksdb-zstd", "rocksdb-tuned", "rocksdb-universal"},
          .min_memory = 256 * kKiB,
#ifdef DELTALEAF_WITH_ROCKSDB
          .open = open_rocksdb,
          .check_option = check_rocksdb_option,
          .check_options_file = check_rocksdb_options_file,
#endif
      },
      {
          .name = "wiredtiger",
          .engines = {"wiredtiger"},
          .min_memory = kMiB,
#ifdef DELTALEAF_WITH_WIREDTIGER
          .open = open_wiredtiger,
          .check_option = check_wiredtiger_option,
#endif
      },
      {
          .name = "lmdb",
          .engines = {"lmdb"},
          .hooked = false,
          .max_key_size = 511,
#ifdef DELTALEAF_WITH_LMDB
          .open = open_lmdb,
          .check_option = check_lmdb_option,
#endif
      },
  };
  return kFamilies;
}

std::vector<std::string> engine_names() {
  std::vector<std::string> names;
  for (const EngineFamily& family : engine_families()) {
    names.insert(names.end(), family.engines.begin(), family.engines.end());
  }
  return names;
}

const EngineFamily& family_of(std::string_view engine) {
  for (const EngineFamily& family : engine_families()) {
    if (std::ranges::find(family.engines, engine) != family.engines.end()) return family;
  }
  throw std::invalid_argument("there is no engine " + quote(engine));
}

bool is_in_this_build(std::string_view engine) {
  return family_of(engine).open != nullptr && is_available(layout_of(engine));
}

}  // namespace deltaleaf::bench
