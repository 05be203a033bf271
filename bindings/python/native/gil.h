#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <initializer_list>
#include <optional>
#include <utility>

namespace deltaleaf::python {

namespace nb = nanobind;

/// Runs a function of Python's C API that may wait for the GIL. Once the interpreter is exiting,
/// Python ends a daemon thread there with pthread_exit, and unwinding our frames would abort the
/// process. So the thread sleeps until the process is gone, as it does from Python 3.14 on.
template <class Call>
auto sleeping_at_exit(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (...) {
    while (true) ::pause();
  }
}

class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    sleeping_at_exit([this] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

/// It works on the store's own threads too.
class GilHeld {
 public:
  GilHeld() = default;
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = sleeping_at_exit(PyGILState_Ensure);
};

/// Every call into a store goes through this, however short. It may wait for one of the store's
/// threads, which may itself be waiting for the GIL to run a merge operator.
template <class Work>
auto without_gil(Work work) {
  const GilReleased released;
  return work();
}

/// Other threads see the slot empty before its object begins to die.
template <class T>
void destroy_without_gil(std::optional<T>& slot) {
  if (!slot) return;
  std::optional<T> doomed = std::exchange(slot, std::nullopt);
  without_gil([&] { doomed.reset(); });
}

/// Takes a new reference from Python's C API, and throws Python's error if there is none.
inline nb::object owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline nb::object call_python(nb::handle function, std::initializer_list<PyObject*> arguments,
                              nb::handle keywords = {}) {
  return owned(sleeping_at_exit([&] {
    return PyObject_VectorcallDict(function.ptr(), arguments.begin(), arguments.size(),
                                   keywords.ptr());
  }));
}

/// Runs the handlers of signals that have come, and throws what they raise, as Ctrl-C's does.
inline void run_signal_handlers() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace deltaleaf::python
