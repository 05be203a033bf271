#pragma once

#include <string_view>

#include "db/engine.h"
#include "deltaleaf/cursor.h"

namespace deltaleaf::internal {

Status remove_range(Engine& engine, Tree tree, const KeyRange& range);
Status drop_tree(Engine& engine, std::string_view name);

}  // namespace deltaleaf::internal
