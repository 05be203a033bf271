#pragma once

#include <string_view>

#include "db/committer.h"
#include "format/record.h"

// Turns a caller's changes into a Commit: checks the limits, and writes the large values.

namespace deltaleaf::internal {

Status check_sizes(std::string_view key, std::string_view value);
std::size_t max_batch_size(const Engine& engine);
/// What a change counts toward that limit.
std::size_t batch_share(const Engine& engine, std::string_view key, std::string_view value);
Error batch_too_large(const Engine& engine);

// Of `terms`, these use the sync flag, the gate and the transaction's reads.

Status write_one(Engine& engine, Tree tree, const Record& change, Commit terms);
/// The changes have stored keys, and values of any size. With `check_trees`, they are a caller's,
/// and are held to the batch limit.
Status write_changes(Engine& engine, std::string_view changes, Commit terms,
                     bool check_trees = true);

}  // namespace deltaleaf::internal
