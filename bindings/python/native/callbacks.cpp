#include "callbacks.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "bytes.h"
#include "reports.h"

namespace deltaleaf::python {
namespace {

// Taking the GIL can cost a wait of 5 ms for a busy thread, so long work does not do it each time.
constexpr std::chrono::milliseconds kSignalInterval{50};
// The system clock's nanoseconds overflow soon after this, in the year 2262.
constexpr double kLatestSeconds = 9e9;

// The library cannot carry the exception to the caller, so the signal is raised anew.
bool repeat_if_interrupt(const nb::python_error& error) {
  if (!error.matches(PyExc_KeyboardInterrupt)) return false;
  PyErr_SetInterrupt();
  return true;
}

// An exception's own __str__ is Python code, which may fail as well.
std::string describe(const nb::python_error& error) {
  const nb::object text =
      nb::steal(sleeping_at_exit([&] { return PyObject_Repr(error.value().ptr()); }));
  const char* utf8 = text.is_valid() ? PyUnicode_AsUTF8(text.ptr()) : nullptr;
  PyErr_Clear();
  return utf8 != nullptr ? utf8 : Py_TYPE(error.value().ptr())->tp_name;
}

// Runs `use` on the function in the slot, from any thread, and gives `otherwise` if it has gone.
template <class T, class Use>
T with_function(const nb::object& slot, T otherwise, Use use) {
  if (Py_IsInitialized() == 0) return otherwise;
  const GilHeld held;
  // A destructor may have called the store while an exception was on its way up.
  const nb::error_scope earlier_error;
  const CallbackScope scope;
  const nb::object function = nb::borrow(slot);
  return function.is_valid() ? use(function) : otherwise;
}

Status apply_operand(nb::handle function, std::string_view key, std::optional<std::string>& value,
                     std::string_view operand) {
  try {
    const nb::object merged = call_python(
        function, {bytes_of(key).ptr(), bytes_or_none(value).ptr(), bytes_of(operand).ptr()});
    value = string_from(merged, "a merged value");
    return {};
  } catch (const nb::python_error& error) {
    std::string message = "it raised " + describe(error);
    repeat_if_interrupt(error);
    return Error(ErrorCode::merge_failed, std::move(message));
  }
}

// A store's time never goes back, so the year 1970 stands for the latest time that it has seen.
std::chrono::system_clock::time_point read_clock(nb::handle function) {
  try {
    const double seconds = PyFloat_AsDouble(call_python(function, {}).ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    const double bounded = std::isnan(seconds) ? 0 : std::clamp(seconds, 0.0, kLatestSeconds);
    return TimePoint(std::chrono::milliseconds(std::llround(bounded * 1000)));
  } catch (nb::python_error& error) {
    if (!repeat_if_interrupt(error)) error.discard_as_unraisable(function);
    return {};
  }
}

bool tell_of(const Event& event, nb::handle function) {
  try {
    call_python(function, {report_of(event).ptr()});
  } catch (nb::python_error& error) {
    if (!repeat_if_interrupt(error)) error.discard_as_unraisable(function);
  }
  return true;
}

// Python runs signal handlers on that thread alone.
bool is_main_thread() {
  const nb::module_ threading = nb::module_::import_("threading");
  const nb::object main = call_python(nb::getattr(threading, "main_thread"), {});
  return main.is(call_python(nb::getattr(threading, "current_thread"), {}));
}

}  // namespace

void CallbackScope::refuse_if_forbidden(const Target& store, Access access) const {
  for (const CallbackScope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (scope->store_ == nullptr) {
      fail(ErrorCode::locked,
           "a merge operator, a clock, an event handler or a stream must not use a store");
    }
    if (scope->store_ == &store && access == Access::write) {
      fail(ErrorCode::locked,
           "a progress function, or a signal handler during long work, may only read the store; "
           "raise an exception there to end the work");
    }
  }
}

std::shared_ptr<nb::object> Callbacks::slot_for(nb::handle function, const char* what) {
  if (PyCallable_Check(function.ptr()) == 0) refuse_type(what, "callable", function);
  for (const std::shared_ptr<nb::object>& slot : slots_) {
    if (slot->is(function)) return slot;
  }
  return slots_.emplace_back(std::make_shared<nb::object>(nb::borrow(function)));
}

MergeOperator::Apply Callbacks::merge_function(nb::handle function) {
  const Status gone = Error(ErrorCode::closed, "the store is closed, or Python is exiting");
  return [gone, slot = slot_for(function, "a merge operator's function")](
             std::string_view key, std::optional<std::string>& value, std::string_view operand) {
    return with_function(
        *slot, gone, [&](nb::handle merge) { return apply_operand(merge, key, value, operand); });
  };
}

Clock Callbacks::clock(nb::handle function) {
  return [slot = slot_for(function, "clock")] {
    return with_function(*slot, std::chrono::system_clock::time_point(), read_clock);
  };
}

EventHandler Callbacks::event_handler(nb::handle function) {
  return [slot = slot_for(function, "on_event")](const Event& event) {
    with_function(*slot, false, [&](nb::handle handler) { return tell_of(event, handler); });
  };
}

void Callbacks::release() {
  for (const std::shared_ptr<nb::object>& slot : std::exchange(slots_, {})) {
    // Dropping a function can run any code, which must find the slot empty.
    const nb::object dropped = std::move(*slot);
  }
}

Progress interruptible_progress(const Target* store, nb::handle function) {
  const bool reports = !function.is_none();
  if (reports && PyCallable_Check(function.ptr()) == 0) {
    refuse_type("progress", "callable", function);
  }
  if (!reports && !is_main_thread()) return {};
  return [store, function, reports, due = std::chrono::steady_clock::time_point()](
             std::uint64_t done, std::uint64_t total) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (!reports && now < due) return;
    due = now + kSignalInterval;
    const GilHeld held;
    std::optional<CallbackScope> scope;
    if (store != nullptr) scope.emplace(store);
    run_signal_handlers();
    if (reports) call_python(function, {nb::int_(done).ptr(), nb::int_(total).ptr()});
  };
}

}  // namespace deltaleaf::python
