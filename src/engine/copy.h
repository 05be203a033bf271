#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "base/range_set.h"
#include "deltaleaf/reports.h"
#include "engine/engine.h"

namespace deltaleaf::internal {

// Backup and salvage both load one moment of a store into a new one. With a report, they pass over
// what cannot be read, and note it there.

/// The copy gets its source's permissions, and its name only when it is whole. Without a `layout`
/// it has the source's.
Status copy_store(Engine& source, const std::filesystem::path& copy, SalvageReport* report,
                  const Progress& progress, std::optional<Compression> layout = {});
Status copy_store(Engine& source, std::shared_ptr<Device> copy, SalvageReport* report,
                  const Progress& progress, std::optional<Compression> layout = {});

// What those share with backups in a folder or a stream.

/// Creates a store on a blank device, has `fill` put its records, and closes it.
using Filler = std::function<Status(const Storage& target, BulkLoad& load)>;
Status fill_new_store(std::shared_ptr<Device> device, Options options, const Geometry& geometry,
                      bool has_operands, const Filler& fill);

/// About what the store's pages and large values take.
std::uint64_t stored_bytes(Engine& engine);
std::uint32_t mode_for_copy(const Engine& source);

/// Tells the keys of hidden trees, and their marks, on a walk in key order. The catalog comes
/// first, so the walk meets a tree's mark before its keys.
class HiddenKeys {
 public:
  bool has(std::string_view key);

 private:
  RangeSet keys_;
};

}  // namespace deltaleaf::internal
