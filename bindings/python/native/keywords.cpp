#include "keywords.h"

namespace deltaleaf::python {

std::optional<bool> flag_from(nb::handle given, const char* what) {
  if (given.is_none()) return std::nullopt;
  if (!PyBool_Check(given.ptr())) refuse_type(what, "True or False", given);
  return given.ptr() == Py_True;
}

nb::object Keywords::take(const char* name) {
  nb::object given = nb::borrow(PyDict_GetItemString(unread_.ptr(), name));
  if (!given.is_valid()) return nb::none();
  if (PyDict_DelItemString(unread_.ptr(), name) != 0) throw nb::python_error();
  return given;
}

void Keywords::read(const char* name, bool& field) {
  field = flag_from(take(name), name).value_or(field);
}

void Keywords::read(const char* name, std::chrono::milliseconds& field) {
  auto count = field.count();
  read(name, count);
  field = std::chrono::milliseconds(count);
}

std::uint64_t Keywords::take_number(const char* name, std::uint64_t otherwise, std::uint64_t most) {
  const nb::object given = take(name);
  if (given.is_none()) return otherwise;
  if (PyIndex_Check(given.ptr()) == 0) refuse_type(name, "an int", given);
  const std::uint64_t number = PyLong_AsUnsignedLongLong(owned(PyNumber_Index(given.ptr())).ptr());
  if (PyErr_Occurred() == nullptr && number <= most) return number;
  PyErr_Clear();
  fail(ErrorCode::invalid_argument, std::string(name) + " is negative or too large");
}

void Keywords::refuse_unread() const {
  Py_ssize_t position = 0;
  PyObject* name = nullptr;
  if (PyDict_Next(unread_.ptr(), &position, &name, nullptr) == 0) return;
  PyErr_Format(PyExc_TypeError, "there is no option %R", name);
  throw nb::python_error();
}

}  // namespace deltaleaf::python
