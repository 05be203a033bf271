#pragma once

#include <string>

namespace deltaleaf::internal {

/// A name in a folder that is removed when this is destroyed, or by remove_temporary_names().
class TemporaryName {
 public:
  /// Picks a name that starts like `final_name`. `folder` must stay open for as long as this lives.
  TemporaryName(int folder, const std::string& final_name);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  [[nodiscard]] const char* c_str() const { return name_.c_str(); }

 private:
  friend void remove_temporary_names() noexcept;

  void remove() const noexcept;

  int folder_;
  int creator_;
  std::string name_;
};

/// For the handler of a signal that ends the program. A library installs no handler of its own.
void remove_temporary_names() noexcept;

}  // namespace deltaleaf::internal
