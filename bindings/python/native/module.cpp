// deltaleaf._native. The classes that programs see are in src/deltaleaf, and are built on these.

#include "drives.h"
#include "runtime.h"
#include "scan.h"
#include "store.h"
#include "subscripts.h"

NB_MODULE(_native, module) {
  using namespace deltaleaf::python;
  // A daemon thread keeps its objects when Python exits, and that is no fault to report.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = text_of(deltaleaf::version());
  bind_errors();
  bind_drives(module);
  bind_target(module);
  bind_upkeep(module, bind_store(module));
  bind_runtime(module);
  bind_backups(module);
  bind_snapshot(module);
  bind_transaction(module);
  bind_batch(module);
  bind_bulk_load(module);
  bind_scan(module);
  bind_subscripts(module);
}
