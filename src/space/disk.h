#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "base/lock_order.h"
#include "base/shards.h"
#include "base/store_state.h"
#include "base/types.h"
#include "deltaleaf/device.h"
#include "deltaleaf/stats.h"
#include "memory/pool.h"

namespace deltaleaf::internal {

/// What a write holds, for the stats.
enum class Content : std::uint8_t { log, page, large_value, wal, metadata };

inline ReadRequest read_of(Address address, std::span<char> buffer) {
  return {number(address), std::as_writable_bytes(buffer)};
}
inline WriteRequest write_of(Address address, std::span<const char> data) {
  return {number(address), std::as_bytes(data)};
}

/// The store's one way to its Device. It counts the traffic, turns what the Device throws into
/// errors, and lets no write through once the store has halted (I8).
class Disk {
 public:
  static constexpr std::uint64_t kMostZeroBlocks = 64;

  Disk(std::shared_ptr<Device> device, StoreState& state, bool may_write_zeros = true);

  /// A request past the device's end is corruption, since only a bad reference leads there.
  Status read(std::span<const ReadRequest> requests);
  Status read(Address address, std::span<char> buffer);
  /// The caller reports the bytes with count().
  Status write(std::span<const WriteRequest> requests);
  Status write(Address address, std::span<const char> data, Content content);
  /// As Device::write_buffered().
  Status write_buffered(Address address, std::span<const char> data, Content content);
  void count(Content content, std::uint64_t bytes);
  Status flush();
  /// Flushes if a few MiB have been written since the last flush, and no other caller is at it.
  /// Many drives serve nothing else while they empty their cache, so it should never hold much.
  Status flush_if_much_is_cached();
  /// Best effort: nothing depends on a trim (I7).
  void trim(std::span<const BlockRange> ranges);
  /// False if these blocks need zeros written over them, since a trim would do nothing.
  [[nodiscard]] bool trims(Run run) const { return run.blocks >= shortest_trim_; }
  /// From now on freed blocks are only trimmed. Call it before the store is shared.
  void write_no_zeros() { shortest_trim_ = 1; }
  /// Up to kMostZeroBlocks.
  static WriteRequest zeros_over(Run run);
  /// Trims the runs that are long enough, and writes zeros over the others.
  Status clear(std::span<const Run> runs);

  /// Asks the device, and if it cannot tell, gives the last answer.
  [[nodiscard]] std::uint64_t block_count() const;
  Result<std::uint64_t> measure() const;
  Status resize(std::uint64_t blocks);

  /// Whether a read that failed with `failure` met bad blocks, and not a device that is down.
  bool is_local_damage(const Status& failure, Pool& pool);
  /// Whether a write has failed for space, as on a compressing drive whose flash is used up.
  [[nodiscard]] bool flash_ran_out() const { return flash_ran_out_; }
  [[nodiscard]] std::uint64_t failed_writes() const { return failed_writes_; }
  void note_free_flash() { flash_ran_out_ = false; }

  /// Lets go of the device. Nobody may be using it.
  void close() { device_.reset(); }
  void report(Stats& stats) const;
  /// Writes and flushes so far.
  [[nodiscard]] std::uint64_t changes() const { return writes_ + flushes_; }

 private:
  std::shared_ptr<Device> device_;
  StoreState& state_;
  std::uint64_t shortest_trim_ = 1;
  // Linux reports a write-back error to one caller only, so flushes must not overlap.
  Mutex<Rank::device_flush> flush_mutex_;
  mutable std::atomic<std::uint64_t> last_block_count_{0};
  std::atomic<bool> flash_ran_out_{false};

  ShardedCounter reads_{state_.counters, CounterShards::Name::reads};
  ShardedCounter bytes_read_{state_.counters, CounterShards::Name::bytes_read};
  std::array<std::atomic<std::uint64_t>, 5> written_{};
  std::atomic<std::uint64_t> writes_{0};
  std::atomic<std::uint64_t> failed_writes_{0};
  std::atomic<std::uint64_t> flushes_{0};
  std::atomic<std::uint64_t> unflushed_bytes_{0};
};

}  // namespace deltaleaf::internal
