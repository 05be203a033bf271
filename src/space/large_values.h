#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "format/record.h"
#include "space/large_value_writer.h"

namespace deltaleaf::internal {

/// Writes a value to blocks of its own, which it leaves claimed.
Result<LargeValueRef> write_large_value(const LargeValueTarget& target, std::string_view value);

Status read_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref, std::string& value);

/// Checks a value part by part, so that it need not fit in memory.
Status check_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref);

/// Gives `use` a value's whole parts as they are read. Only the end tells whether they were sound.
Status stream_large_value(Disk& disk, Pool& pool, const LargeValueRef& ref,
                          const std::function<Status(std::string_view)>& use);

/// Copies a value, part by part, to newly claimed blocks, which may be in another store.
Result<LargeValueRef> copy_large_value(Disk& from, const LargeValueRef& ref,
                                       const LargeValueTarget& target);

}  // namespace deltaleaf::internal
