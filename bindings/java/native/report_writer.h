#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "bytes.h"
#include "objects.h"

namespace deltaleaf::java {

/// Flattens a report for deltaleaf.ReportReader, which makes a record of it. Each field goes with
/// its name, so that the two sides cannot drift apart unnoticed.
class ReportWriter {
 public:
  template <class T>
  void field(std::string_view name, const T& value) {
    add(name);
    add(value);
  }

  /// A struct needs a function `describe(ReportWriter&, const T&)` that writes its fields.
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      const auto number = static_cast<std::int64_t>(value);
      bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      add(value.size());
      bytes_.append(value);
    } else {
      describe(*this, value);
    }
  }

  /// Whole seconds and then nanoseconds, since no one unit holds both 128 ns and kNoExpiry.
  template <class Count, class Unit>
  void add(const std::chrono::duration<Count, Unit>& time) {
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(time);
    add(seconds.count());
    add(std::chrono::nanoseconds(time - seconds).count());
  }

  void add(const std::optional<TimePoint>& time) { add(millis_of(time)); }

  void add(const std::optional<std::string>& bytes) { bytes ? add(*bytes) : add(-1); }

  template <class T>
  void add(const std::vector<T>& items) {
    add(items.size());
    for (const T& item : items) add(item);
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

template <class Report>
jbyteArray flatten(JNIEnv* env, const Report& report) {
  ReportWriter out;
  out.add(report);
  return new_array(env, out.bytes());
}

}  // namespace deltaleaf::java
