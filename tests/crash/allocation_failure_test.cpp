// Fails the Nth allocation, for every N. DELTALEAF_TEST_NTH sets the first N, and
// DELTALEAF_TEST_TRACE=1 prints each, which finds the one behind a hang or an abort.
#include <gtest/gtest.h>

#include <iostream>

#include "crash/failing_new.h"
#include "crash/intercepted_device.h"
#include "crash/tour.h"
#include "support/check.h"

namespace deltaleaf::test {
namespace {

using failing_new::Counting;

/// The emulated drive stands for hardware, so its own allocations never fail.
struct Uncounted : Counting {
  explicit Uncounted(DeviceCall /*call*/) : Counting(false) {}
};

Status with_counted_allocations(const Tour::Call& call) {
  Status status;
  try {
    const Counting counting(true);
    status = call();
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::io, "std::bad_alloc");
  }
  if (!status) must_fail(status, ErrorCode::out_of_memory);
  return status;
}

/// Calls `run`, which returns whether an allocation failed, for each N until none does.
void for_every_nth(const std::function<bool(std::int64_t)>& run) {
  const Counting tests_own(false);
  const bool trace = setting("DELTALEAF_TEST_TRACE", 0) != 0;
  // A build with a sanitizer takes every fourth.
  const auto stride = static_cast<std::int64_t>(4 / workload_size("DELTALEAF_TEST_QUARTERS", 4));
  auto nth = static_cast<std::int64_t>(setting("DELTALEAF_TEST_NTH", 1));
  for (bool failed = true; failed; nth += stride) {
    if (trace) std::cerr << "allocation " << nth << '\n';
    EXPECT_NO_THROW(failed = run(nth)) << "allocation " << nth;
    failing_new::disarm();
    if (testing::Test::HasFailure()) return;
  }
  std::cout << "failed allocations up to number " << nth - stride << '\n';
  EXPECT_GT(nth, 10);
}

class FailedAllocation : public testing::TestWithParam<unsigned> {
 protected:
  static bool tour_with_failure(std::int64_t nth, bool and_later) {
    Tour tour(GetParam(), {with_counted_allocations, InterceptedDevice<Uncounted>::around});
    failing_new::arm(nth, and_later);
    const Status outcome = tour.run();
    const bool failed = failing_new::disarm();
    if (!failed || !and_later) must(outcome);
    tour.require_whole_after_reopening();
    return failed;
  }
};

TEST_P(FailedAllocation, CostsOneCallAndTheStoreGoesOn) {
  for_every_nth([](std::int64_t nth) { return tour_with_failure(nth, false); });
}

TEST_P(FailedAllocation, AndEveryLaterOneStillLeaveAWholeStore) {
  for_every_nth([](std::int64_t nth) { return tour_with_failure(nth, true); });
}

INSTANTIATE_TEST_SUITE_P(Crash, FailedAllocation, testing::Values(0U, 2U), [](const auto& test) {
  return test.param > 0 ? "with_threads" : "alone";
});

TEST(FailedAllocationOfAFile, LeavesNoLockOrDescriptorBehind) {
  const TempDir dir;
  const std::filesystem::path path = dir / "file";
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = descriptors();
  alignas(kBlockSize) std::array<std::byte, 2 * kBlockSize> memory{};
  const std::array writes{WriteRequest{0, std::span(memory).first(kBlockSize)},
                          WriteRequest{2, std::span(memory).last(kBlockSize)},
                          WriteRequest{4, std::span(memory).subspan(1, kBlockSize)}};
  for_every_nth([&](std::int64_t nth) {
    failing_new::arm(nth, true);
    static_cast<void>(with_counted_allocations([&] {
      const Result<std::shared_ptr<Device>> device = open_file_device(path);
      Status status = device ? (*device)->resize(5) : device.status();
      return status ? (*device)->write(writes) : status;
    }));
    const bool failed = failing_new::disarm();
    require(descriptors() == before, "every descriptor is closed");
    must(open_file_device(path));
    std::filesystem::remove(path);
    return failed;
  });
}

}  // namespace
}  // namespace deltaleaf::test
