#pragma once

#include <filesystem>
#include <memory>

#include "deltaleaf/device.h"
#include "gil.h"

namespace deltaleaf::python {

/// Where a store lies: on one of the emulator's drives, or else at a path.
struct Place {
  explicit Place(nb::handle given);

  std::shared_ptr<Device> device;
  std::filesystem::path path;
};

void bind_drives(nb::module_& module);

}  // namespace deltaleaf::python
