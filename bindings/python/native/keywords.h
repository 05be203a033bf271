#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "bytes.h"

namespace deltaleaf::python {

template <class T>
using Choices = std::initializer_list<std::pair<std::string_view, T>>;

/// The value that the string `given` names.
template <class T>
T choice_from(nb::handle given, const char* what, Choices<T> choices) {
  const std::string chosen = text_from(given, what);
  std::string names;
  for (const auto& [name, value] : choices) {
    if (name == chosen) return value;
    names += (names.empty() ? "\"" : ", \"") + std::string(name) + '"';
  }
  fail(ErrorCode::invalid_argument,
       std::string(what) + " must be one of " + names + ", not \"" + chosen + '"');
}

/// Nothing for None.
std::optional<bool> flag_from(nb::handle given, const char* what);

/// Reads keyword arguments into fields. A field whose keyword is absent or None keeps its default,
/// so the defaults are written down in the library alone.
class Keywords {
 public:
  explicit Keywords(const nb::dict& given) : unread_(owned(PyDict_Copy(given.ptr()))) {}

  /// None if it was not given.
  nb::object take(const char* name);

  void read(const char* name, bool& field);
  void read(const char* name, std::chrono::milliseconds& field);

  template <std::integral T>
  void read(const char* name, T& field) {
    field = static_cast<T>(take_number(name, field, std::numeric_limits<T>::max()));
  }

  template <class T>
  void read(const char* name, T& field, Choices<T> choices) {
    if (const nb::object given = take(name); !given.is_none()) {
      field = choice_from(given, name, choices);
    }
  }

  /// Raises a TypeError that names a keyword which nothing has read, if there is one.
  void refuse_unread() const;

 private:
  std::uint64_t take_number(const char* name, std::uint64_t otherwise, std::uint64_t most);

  nb::object unread_;
};

}  // namespace deltaleaf::python
