#include "base/fork_guard.h"

#include <pthread.h>

namespace deltaleaf::internal {

ForkGuard::ForkGuard() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { forks_.fetch_add(1); });
}

}  // namespace deltaleaf::internal
