#include "crash/seeded_store_ids.h"

#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace deltaleaf::test {
namespace {

thread_local Random* source_of_ids = nullptr;

}  // namespace

SeededStoreIds::SeededStoreIds(std::uint64_t seed) : random_(seed) { source_of_ids = &random_; }
SeededStoreIds::~SeededStoreIds() { source_of_ids = nullptr; }

}  // namespace deltaleaf::test

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" ssize_t getrandom(void* memory, size_t length, unsigned flags) {
  deltaleaf::test::Random* const random = deltaleaf::test::source_of_ids;
  if (random == nullptr) return ::syscall(SYS_getrandom, memory, length, flags);
  std::generate_n(static_cast<unsigned char*>(memory), length,
                  [&] { return static_cast<unsigned char>(random->below(256)); });
  return static_cast<ssize_t>(length);
}
