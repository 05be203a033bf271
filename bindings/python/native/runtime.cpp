#include "runtime.h"

#include "keywords.h"
#include "reports.h"

namespace deltaleaf::python {
namespace {

class HeldRuntime {
 public:
  explicit HeldRuntime(const nb::kwargs& keywords) {
    Keywords given(keywords);
    RuntimeOptions options;
    given.read("memory_budget", options.memory_budget);
    given.read("threads", options.threads);
    given.refuse_unread();
    runtime_ = value_of(Runtime::create(options));
  }
  HeldRuntime(const HeldRuntime&) = delete;
  HeldRuntime& operator=(const HeldRuntime&) = delete;
  // The last copy waits for its threads.
  ~HeldRuntime() { destroy_without_gil(runtime_); }

  [[nodiscard]] Runtime get() const { return runtime_.value_or(Runtime()); }

 private:
  std::optional<Runtime> runtime_;
};

}  // namespace

Runtime runtime_from(nb::handle given) {
  if (!nb::isinstance<HeldRuntime>(given)) refuse_type("runtime", "a Runtime", given);
  return nb::cast<const HeldRuntime&>(given).get();
}

void bind_runtime(nb::module_& module) {
  nb::class_<HeldRuntime>(module, "Runtime",
                          "One memory budget and one set of threads, for any number of stores.")
      .def(nb::init<const nb::kwargs&>())
      .def("stats", [](const HeldRuntime& runtime) {
        return report_of(without_gil([&] { return runtime.get().stats(); }));
      });
}

}  // namespace deltaleaf::python
