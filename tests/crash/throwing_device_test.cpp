// A Device that throws gives an error, and leaves a whole store.
#include <gtest/gtest.h>

#include <atomic>

#include "crash/intercepted_device.h"
#include "crash/tour.h"
#include "support/check.h"

namespace deltaleaf::test {
namespace {

struct NotAnException {};

/// Throws at one call of one kind.
struct Thrower {
  static inline DeviceCall chosen = DeviceCall::read;
  static inline bool standard = true;
  static inline std::atomic<std::int64_t> countdown = 0;

  explicit Thrower(DeviceCall call) {
    if (call != chosen || --countdown != 0) return;
    if (standard) throw std::runtime_error("the cable came loose");
    throw NotAnException();
  }
};

Status without_exception(const Tour::Call& call) {
  try {
    Status status = call();
    // After a failed flush, the store is read-only.
    if (!status && !failed_with(status, ErrorCode::read_only)) must_fail(status, ErrorCode::io);
    return status;
  } catch (const NotAnException&) {
    throw Violation("the device's exception reached the caller");
  }
}

class ThrowingDevice : public testing::TestWithParam<std::tuple<DeviceCall, unsigned>> {};

TEST_P(ThrowingDevice, GivesAnErrorAndLeavesAWholeStore) {
  Thrower::chosen = std::get<DeviceCall>(GetParam());
  // Past the hundredth call, the gaps widen.
  for (std::int64_t nth = 1;; nth += 1 + nth / 100 * (nth / 10)) {
    for (const bool standard : {true, false}) {
      SCOPED_TRACE("call " + std::to_string(nth) + (standard ? "" : ", not a std::exception"));
      Thrower::standard = standard;
      Thrower::countdown = nth;
      Tour tour(std::get<unsigned>(GetParam()),
                {without_exception, InterceptedDevice<Thrower>::around});
      Status outcome;
      ASSERT_NO_THROW(outcome = tour.run());
      ASSERT_NO_THROW(tour.require_whole_after_reopening());
      if (Thrower::countdown <= 0) continue;
      must(outcome);
      EXPECT_GT(nth, 1) << "the tour never makes this call";
      return;
    }
  }
}

std::string name_of_call(const testing::TestParamInfo<ThrowingDevice::ParamType>& test) {
  constexpr std::array kNames{"read", "write", "trim", "flush", "resize", "block_count", "io_path"};
  const auto [call, threads] = test.param;
  return std::string(kNames.at(static_cast<int>(call))) + (threads > 0 ? "_threads" : "");
}

INSTANTIATE_TEST_SUITE_P(
    Crash, ThrowingDevice,
    testing::Combine(testing::Values(DeviceCall::read, DeviceCall::write, DeviceCall::trim,
                                     DeviceCall::flush, DeviceCall::resize, DeviceCall::block_count,
                                     DeviceCall::io_path),
                     testing::Values(0U, 2U)),
    name_of_call);

}  // namespace
}  // namespace deltaleaf::test
