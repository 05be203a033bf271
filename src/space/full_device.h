#pragma once

#include <atomic>

#include "base/store_state.h"
#include "space/reserve.h"

namespace deltaleaf::internal {

/// Acts when the device runs out of space: from then on puts are refused, and the reserve and the
/// headroom are free for other work.
class FullDevice {
 public:
  FullDevice(StoreState& state, Space& space, Reserve& reserve)
      : state_(state), space_(space), reserve_(reserve) {}

  void note() {
    state_.become_full();
    space_.set_headroom(0);
    reserve_.release();
  }

  /// Runs `work`, and once more if it lacked space before the reserve had been released.
  template <class Work>
  Status attempt(Work work) {
    const std::uint64_t releases = reserve_.releases();
    Status status = work();
    if (!failed_with(status, ErrorCode::no_space)) return status;
    note();
    return reserve_.releases() != releases ? work() : status;
  }

 private:
  StoreState& state_;
  Space& space_;
  Reserve& reserve_;
};

}  // namespace deltaleaf::internal
