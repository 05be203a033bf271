#pragma once

#include "deltaleaf/runtime.h"
#include "gil.h"

namespace deltaleaf::python {

/// The runtime that a deltaleaf.Runtime stands for.
Runtime runtime_from(nb::handle given);

void bind_runtime(nb::module_& module);

}  // namespace deltaleaf::python
