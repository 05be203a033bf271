#include "io/temporary_name.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>

namespace deltaleaf::internal {
namespace {

// This leaves room for the suffix within the 255 bytes that a name may have.
constexpr std::size_t kMostBytesOfFinalName = 200;

// A signal handler may take no lock. Names beyond these are removed by their destructors alone.
constinit std::array<std::atomic<const TemporaryName*>, 16> temporary_names{};

// The time sets it apart from what a killed process with the same id has left.
std::string unique_suffix() {
  static constinit std::atomic<unsigned> made{0};
  return ".partial-" + std::to_string(::getpid()) + "-" + std::to_string(made++) + "-" +
         std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
}

}  // namespace

TemporaryName::TemporaryName(int folder, const std::string& final_name)
    : folder_(folder),
      creator_(::getpid()),
      name_(final_name.substr(0, kMostBytesOfFinalName) + unique_suffix()) {
  for (std::atomic<const TemporaryName*>& slot : temporary_names) {
    const TemporaryName* vacant = nullptr;
    if (slot.compare_exchange_strong(vacant, this)) break;
  }
}

TemporaryName::~TemporaryName() {
  remove();
  for (std::atomic<const TemporaryName*>& slot : temporary_names) {
    if (slot.load() == this) slot.store(nullptr);
  }
}

void TemporaryName::remove() const noexcept {
  if (::getpid() == creator_) ::unlinkat(folder_, name_.c_str(), 0);
}

void remove_temporary_names() noexcept {
  for (const std::atomic<const TemporaryName*>& slot : temporary_names) {
    if (const TemporaryName* name = slot.load()) name->remove();
  }
}

}  // namespace deltaleaf::internal
