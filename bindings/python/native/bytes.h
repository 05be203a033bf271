#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "errors.h"

namespace deltaleaf::python {

/// An argument's bytes, which may be read without the GIL while the caller keeps the argument.
/// Anything but `bytes` is copied, since another thread could change it meanwhile.
class Bytes {
 public:
  /// `what` names the argument in an error, as in "a key".
  Bytes(nb::handle given, const char* what) {
    if (!PyBytes_Check(given.ptr())) [[unlikely]] {
      if (PyObject_CheckBuffer(given.ptr()) == 0) refuse_type(what, "bytes", given);
      copy_ = owned(PyBytes_FromObject(given.ptr()));
      given = copy_;
    }
    view_ = std::string_view(PyBytes_AS_STRING(given.ptr()), PyBytes_GET_SIZE(given.ptr()));
  }

  operator std::string_view() const { return view_; }

 private:
  nb::object copy_;
  std::string_view view_;
};

inline std::string string_from(nb::handle given, const char* what) {
  return std::string(Bytes(given, what));
}

inline std::optional<std::string> string_unless_none(nb::handle given, const char* what) {
  if (given.is_none()) return std::nullopt;
  return string_from(given, what);
}

inline nb::object bytes_of(std::string_view bytes) {
  return owned(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}

inline nb::object bytes_or_none(const std::optional<std::string>& bytes) {
  return bytes ? bytes_of(*bytes) : nb::none();
}

// Other programs may name a tree with any bytes. Python escapes them as it does in file names.

inline nb::object text_of(std::string_view bytes) {
  return owned(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape"));
}

inline std::string text_from(nb::handle given, const char* what) {
  if (!PyUnicode_Check(given.ptr())) refuse_type(what, "str", given);
  return string_from(owned(PyUnicode_AsEncodedString(given.ptr(), "utf-8", "surrogateescape")),
                     what);
}

/// Takes what os.fspath does, and refuses a zero byte.
inline std::string path_from(nb::handle given) {
  PyObject* encoded = nullptr;
  sleeping_at_exit([&] { PyUnicode_FSConverter(given.ptr(), static_cast<void*>(&encoded)); });
  return string_from(owned(encoded), "a path");
}

}  // namespace deltaleaf::python
