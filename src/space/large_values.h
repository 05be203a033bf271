#pragma once

#include <string>
#include <string_view>

#include "format/record.h"
#include "memory/pool.h"
#include "space/disk.h"
#include "space/space.h"

namespace deltaleaf::internal {

/// Writes a value to blocks of its own, which it leaves claimed.
Result<LargeValueRef> write_large_value(Disk& disk, Space& space, Pool& pool,
                                        std::string_view value);

/// The same, to blocks that the caller has claimed.
Result<LargeValueRef> write_large_value_at(Disk& disk, Pool& pool, Address address,
                                           std::string_view value);

Status read_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref, std::string& value);

/// Checks a value piece by piece, so that it need not fit in memory.
Status check_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref);

/// Copies a value, piece by piece, to newly claimed blocks, which may be in another store.
Result<LargeValueRef> copy_large_value(Disk& from, const LargeValueRef& ref, Disk& to, Space& space,
                                       Pool& pool);

}  // namespace deltaleaf::internal
