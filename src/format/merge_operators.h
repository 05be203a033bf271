#pragma once

#include <string_view>

#include "deltaleaf/merge_operator.h"

namespace deltaleaf::internal {

/// The built-in operator of this name, or else one that has nothing but the name.
MergeOperator operator_named(std::string_view name);

}  // namespace deltaleaf::internal
