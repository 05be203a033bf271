#pragma once

#include "gil.h"

namespace deltaleaf::python {

/// Adds the base classes that give the mappings `get`, `in` and square brackets.
void bind_subscripts(nb::module_& module);

}  // namespace deltaleaf::python
