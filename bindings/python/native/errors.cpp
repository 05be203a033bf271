#include "errors.h"

#include <exception>
#include <new>

namespace deltaleaf::python {
namespace {

// Both come from deltaleaf.errors, and are kept for as long as the process lives.
PyObject* base_error = nullptr;
PyObject* errors_by_code = nullptr;

void set_error(const Error& error) {
  // Ctrl-C inside a merge operator fails the read, and the interrupt matters more than the failure.
  if (PyErr_CheckSignals() != 0) return;
  PyObject* type = PyDict_GetItemString(errors_by_code, to_string(error.code()).data());
  const std::string& text = error.message();
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  if (message.is_valid()) PyErr_SetObject(type != nullptr ? type : base_error, message.ptr());
}

}  // namespace

void refuse_type(const char* what, const char* wanted, nb::handle given) {
  PyErr_Format(PyExc_TypeError, "%s must be %s, not %s", what, wanted,
               Py_TYPE(given.ptr())->tp_name);
  throw nb::python_error();
}

void set_python_error() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    set_error(failure.error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void bind_errors() {
  const nb::module_ errors = nb::module_::import_("deltaleaf.errors");
  base_error = nb::getattr(errors, "Error").release().ptr();
  errors_by_code = nb::getattr(errors, "BY_CODE").release().ptr();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Failure& failure) {
      set_error(failure.error);
    }
  });
}

}  // namespace deltaleaf::python
