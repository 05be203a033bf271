#pragma once

#include "callbacks.h"
#include "deltaleaf/options.h"
#include "keywords.h"

namespace deltaleaf::python {

// These take what deltaleaf/options.py has prepared, and refuse any keyword that is left over.

Options options_from(Keywords& given, Callbacks& callbacks);
TreeOptions tree_options_from(const nb::dict& keywords, Callbacks& callbacks);

/// Nothing for None.
std::optional<Compression> compression_from(nb::handle given);

}  // namespace deltaleaf::python
