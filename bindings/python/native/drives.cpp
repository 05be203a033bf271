#include "drives.h"

#include <span>

#include "deltaleaf/emulator_faults.h"
#include "keywords.h"
#include "reports.h"

namespace deltaleaf::python {
namespace {

// A store shares the drive, and may be the last to let go of it, without the GIL.
template <class Kind>
struct Drive {
  std::shared_ptr<Kind> device;
};

EmulatorOptions drive_options_from(const nb::dict& keywords) {
  Keywords given(keywords);
  EmulatorOptions options;
  if (const nb::object preset = given.take("preset"); !preset.is_none()) {
    options = value_of(drive_preset(text_from(preset, "preset")));
  }
  if (const nb::object codec = given.take("codec"); !codec.is_none()) {
    options.packing.codec = value_of(parse_codec(text_from(codec, "codec")));
  }
  given.read("level", options.packing.level);
  given.read("min_stored_size", options.packing.min_stored_size);
  given.read("rounding", options.packing.rounding);
  given.read("block_overhead", options.packing.block_overhead);
  given.read("fixed_blocks", options.fixed_blocks);
  given.read("physical_capacity", options.physical_capacity);
  given.read("flash_size", options.flash.size);
  given.read("flash_spare_percent", options.flash.spare_percent);
  given.read("erase_unit", options.flash.erase_unit);
  given.read("mapping_unit", options.flash.mapping_unit);
  given.refuse_unread();
  return options;
}

// The method, as one of the Drive. It may have to wait for another thread's I/O.
template <class Kind, class Returned, class... Arguments>
auto forwarded(Returned (Kind::*method)(Arguments...)) {
  return [method](Drive<Kind>& drive, Arguments... arguments) {
    return without_gil([&] { return (*drive.device.*method)(arguments...); });
  };
}

template <class Kind>
nb::class_<Drive<Kind>> bind_drive(nb::module_& module, const char* name, const char* summary) {
  return nb::class_<Drive<Kind>>(module, name, summary)
      .def("counters",
           [](Drive<Kind>& drive) {
             return report_of(without_gil([&] { return drive.device->counters(); }));
           })
      .def("set_physical_capacity", forwarded(&Kind::set_physical_capacity), nb::arg("size"));
}

void bind_emulated_drive(nb::module_& module) {
  using Bound = Drive<EmulatedDrive>;
  bind_drive<EmulatedDrive>(module, "EmulatedDrive",
                            "A drive in memory that compresses each block, and counts its wear.")
      .def("__init__",
           [](Bound* self, const nb::kwargs& options) {
             new (self) Bound{value_of(EmulatedDrive::create(drive_options_from(options)))};
           })
      .def("clone",
           [](Bound& drive) { return without_gil([&] { return Bound{drive.device->clone()}; }); });
}

void bind_faulty_drive(nb::module_& module) {
  using Bound = Drive<FaultyDrive>;
  const auto nth = nb::arg("nth");
  const auto count = nb::arg("count") = 1;
  bind_drive<FaultyDrive>(module, "FaultyDrive", "An emulated drive that fails on demand.")
      .def(
          "__init__",
          [](Bound* self, std::uint64_t seed, const nb::kwargs& options) {
            new (self) Bound{value_of(FaultyDrive::create(seed, drive_options_from(options)))};
          },
          nb::arg("seed"), nb::arg("options"))
      .def("cut_power", forwarded(&FaultyDrive::cut_power))
      .def("cut_power_at", forwarded(&FaultyDrive::cut_power_at), nth)
      .def(
          "restore_power",
          [](Bound& drive, nb::handle survival) {
            forwarded (&FaultyDrive::restore_power)(
                drive, choice_from<Survival>(survival, "survival",
                                             {{"random", Survival::random},
                                              {"keep_all", Survival::keep_all},
                                              {"drop_all", Survival::drop_all}}));
          },
          nb::arg("survival") = "random")
      .def("fail_read", forwarded(&FaultyDrive::fail_read), nth, count)
      .def(
          "fail_write",
          [](Bound& drive, std::uint64_t first, std::uint64_t writes) {
            without_gil([&] { drive.device->fail_write(first, writes); });
          },
          nth, count)
      .def(
          "fail_flush",
          [](Bound& drive, std::uint64_t which) {
            without_gil([&] { drive.device->fail_flush(which); });
          },
          nth)
      .def("clear_faults", forwarded(&FaultyDrive::clear_faults));
}

std::uint64_t physical_size(nb::handle data, const nb::kwargs& options) {
  const BlockMeter meter = value_of(BlockMeter::create(drive_options_from(options).packing));
  const Bytes held(data, "data");
  const std::string_view bytes = held;
  return without_gil([&] { return meter.cost(std::as_bytes(std::span(bytes))); });
}

nb::object mount_counters(nb::handle directory) {
  const std::string path = path_from(directory);
  return report_of(without_gil([&] { return value_of(read_mount_counters(path)); }));
}

}  // namespace

Place::Place(nb::handle given) {
  if (nb::isinstance<Drive<EmulatedDrive>>(given)) {
    device = nb::cast<Drive<EmulatedDrive>&>(given).device;
  } else if (nb::isinstance<Drive<FaultyDrive>>(given)) {
    device = nb::cast<Drive<FaultyDrive>&>(given).device;
  } else {
    path = path_from(given);
  }
  // A drive has no lock as a file has, and two stores on it would destroy each other. A store lets
  // go of its device when it closes, so a free one is held only here and by its Python object.
  if (device.use_count() > 2) {
    fail(ErrorCode::locked, "the drive is in use; close the store that is open on it first");
  }
}

void bind_drives(nb::module_& module) {
  bind_emulated_drive(module);
  bind_faulty_drive(module);
  module.def("physical_size", physical_size, nb::arg("data"), nb::arg("options"));
  module.def("read_mount_counters", mount_counters, nb::arg("directory"));
}

}  // namespace deltaleaf::python
