#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/moment_opener.h"

namespace deltaleaf::internal {

/// A read-only store. It has an engine for the newest checkpoint that it has moved on to, and older
/// ones for as long as their snapshots last.
class Follower {
 public:
  static Result<std::shared_ptr<Follower>> open(Site site);

  Follower(MomentOpener opener, std::shared_ptr<Engine> engine)
      : opener_(std::move(opener)), engines_{std::move(engine)} {}

  /// Runs `call` on the newest engine, and takes no lock that all readers share.
  template <class Call>
  auto with_engine(Call call) {
    const Epochs::Guard guard = users_.enter();
    return call(engines_[newest_.load(std::memory_order_acquire)]);
  }
  std::shared_ptr<Engine> engine() {
    return with_engine([](const std::shared_ptr<Engine>& newest) { return newest; });
  }

  Status refresh();
  /// Later engines get these options for the tree too.
  void keep_tree_options(std::string_view name, const TreeOptions& options);
  void close() noexcept;

 private:
  std::mutex mutex_;
  // The mutex guards these two, and changes of the next two.
  MomentOpener opener_;
  std::vector<std::weak_ptr<Engine>> older_;
  // The other one is empty, but during a refresh.
  std::array<std::shared_ptr<Engine>, 2> engines_;
  std::atomic<std::size_t> newest_{0};
  Epochs users_;
};

}  // namespace deltaleaf::internal
