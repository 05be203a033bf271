#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "deltaleaf/device.h"
#include "deltaleaf/emulator.h"
#include "deltaleaf/export.h"
#include "deltaleaf/status.h"

namespace deltaleaf {

inline constexpr std::size_t kSectorSize = 512;

/// What becomes of the writes, trims and resizes since the last flush.
enum class Survival {
  random,    ///< Each sector ends as any of its versions since then, and so does the size.
  keep_all,  ///< As when only the process dies.
  drop_all,
};

enum class IoKind { read, write, trim, flush, resize };

/// One request that reached a powered drive. A resize has its new size in `count`.
struct IoEvent {
  IoKind kind = IoKind::read;
  std::uint64_t block = 0;
  std::uint64_t count = 0;
  /// What a write sent. It is valid only during the call.
  std::span<const std::byte> data;
  bool failed = false;
};

/// Requests that reached a powered drive, failed ones included.
struct IoCounts {
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::uint64_t trims = 0;
  std::uint64_t flushes = 0;
  std::uint64_t resizes = 0;
};

/// An EmulatedDrive that fails on demand. The same seed and the same calls in the same order give
/// the same result on every platform. Many threads may call it; it serves one at a time.
///
/// `nth` counts requests, not calls, from now: 1 is the next. A batch of writes runs in a seeded
/// order, and goes on after a request fails. Faults of several kinds may wait at once, one of each.
class DELTALEAF_API FaultyDrive final : public Device {
 public:
  using Observer = std::function<void(const IoEvent&)>;
  static constexpr std::uint64_t kForever = UINT64_MAX;

  /// Codec::none is the fastest, where physical sizes do not matter.
  static Result<std::shared_ptr<FaultyDrive>> create(std::uint64_t seed,
                                                     const EmulatorOptions& options = {});
  ~FaultyDrive() override;

  Status read(std::span<const ReadRequest> requests) override;
  Status write(std::span<const WriteRequest> requests) override;
  Status trim(std::span<const BlockRange> ranges) override;
  Status flush() override;
  [[nodiscard]] std::uint64_t block_count() const override;
  Status resize(std::uint64_t blocks) override;
  [[nodiscard]] std::string io_path() const override;

  /// From now all I/O fails with ErrorCode::io, until restore_power().
  void cut_power();
  /// Cuts it during the nth write or flush, counted together. That request fails: a write is left
  /// unflushed, and a flush makes nothing durable.
  void cut_power_at(std::uint64_t nth);
  /// Settles what was not flushed, turns the power on and clears the faults that still wait.
  /// On a powered drive it is a whole power cycle.
  void restore_power(Survival survival = Survival::random);
  [[nodiscard]] bool powered() const;

  /// `count` reads in a row fail with ErrorCode::io, and leave garbage in their buffers.
  void fail_read(std::uint64_t nth, std::uint64_t count = 1);
  /// `count` writes in a row fail with `code`. None, some or all of their sectors land.
  void fail_write(std::uint64_t nth, std::uint64_t count = 1, ErrorCode code = ErrorCode::io);
  /// The flush fails with `code`. Unflushed sectors settle at once, as in a power loss, so reads
  /// show the loss and a later flush does not mend it. The size stays. With Survival::keep_all
  /// nothing changes, and they remain unflushed.
  void fail_flush(std::uint64_t nth, Survival survival = Survival::random,
                  ErrorCode code = ErrorCode::io);
  /// The write reports success and changes nothing.
  void lose_write(std::uint64_t nth);
  /// The write reports success and lands at `block`, or else at another, seeded address.
  /// It is lost if it does not fit there.
  void misdirect_write(std::uint64_t nth, std::optional<std::uint64_t> block = std::nullopt);
  /// Drops the faults that still wait.
  void clear_faults();
  /// How many requests have met one of the faults above, or the cut of cut_power_at().
  [[nodiscard]] std::uint64_t faults_fired() const;

  /// Flips a bit, 0 to 32767, in the block and in its unflushed versions. It is not I/O.
  Status flip_bit(std::uint64_t block, std::uint32_t bit);
  /// Flips a seeded bit of a seeded block that is written and not trimmed, and returns the block.
  Result<std::uint64_t> flip_random_bit();
  /// As EmulatedDrive's. A write that does not fit fails with ErrorCode::no_space, and lands in
  /// part.
  void set_physical_capacity(std::uint64_t bytes);
  /// Whether written blocks, once trimmed, read as seeded garbage. At first they read as zeros.
  void set_garbage_after_trim(bool garbage);

  /// Calls `observer` after each request, in order, while other threads wait. It may call the
  /// methods that are not I/O, such as clone() and cut_power(). An empty one removes it.
  void set_observer(Observer observer);
  [[nodiscard]] IoCounts io_counts() const;
  /// Bytes of the caller's own requests, and the space in use. Settling and flipping add no bytes.
  [[nodiscard]] EmulatorCounters counters() const;
  /// A separate drive in the same state, unflushed versions and power included, with a new seed,
  /// no waiting faults and no observer. `clone(seed)->restore_power()` is one outcome of a crash.
  [[nodiscard]] std::shared_ptr<FaultyDrive> clone(std::uint64_t seed) const;

 private:
  struct State;
  explicit FaultyDrive(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace deltaleaf
