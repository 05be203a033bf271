#pragma once

#include "gil.h"

namespace deltaleaf::python {

/// Adds Scan, the iterator over a range of a Target.
void bind_scan(nb::module_& module);

}  // namespace deltaleaf::python
