#include <mutex>
#include <utility>
#include <vector>

#include "deltaleaf/emulator_faults.h"
#include "faults/faulty_medium.h"

namespace deltaleaf {

using emu::Countdown;
using emu::FaultyMedium;

struct FaultyDrive::State {
  /// Holds the lock for as long as it lives, which for `state.lock()->x` is the statement.
  struct Locked {
    FaultyMedium* operator->() const { return drive; }
    FaultyMedium& operator*() const { return *drive; }

    std::unique_lock<std::recursive_mutex> guard;
    FaultyMedium* drive;
  };

  explicit State(FaultyMedium drive_in) : drive(std::move(drive_in)) {}

  Locked lock() { return {std::unique_lock(mutex), &drive}; }

  /// Runs one request if there is power, and shows it to the observer. Requires the lock.
  template <class Request>
  Status serve(IoEvent event, Request request) {
    if (!drive.powered) return emu::no_power();
    Status status = request();
    event.failed = !status;
    // A copy, since the observer may replace itself.
    if (const std::shared_ptr<Observer> watcher = observer) (*watcher)(event);
    return status;
  }

  std::recursive_mutex mutex;  // The observer may call back.
  FaultyMedium drive;
  std::shared_ptr<Observer> observer;
};

Result<std::shared_ptr<FaultyDrive>> FaultyDrive::create(std::uint64_t seed,
                                                         const EmulatorOptions& options) {
  if (options.flash.size != 0) {
    return Error(ErrorCode::invalid_argument,
                 "a FaultyDrive has no flash layer; set flash.size to 0, or use an EmulatedDrive");
  }
  Result<emu::Medium> medium = emu::Medium::create(options);
  if (!medium) return medium.status();
  FaultyMedium drive({options.packing, *std::move(medium)}, seed);
  return std::shared_ptr<FaultyDrive>(new FaultyDrive(std::make_unique<State>(std::move(drive))));
}

FaultyDrive::FaultyDrive(std::unique_ptr<State> state) : state_(std::move(state)) {}
FaultyDrive::~FaultyDrive() = default;

Status FaultyDrive::read(std::span<const ReadRequest> requests) {
  const auto drive = state_->lock();
  for (const ReadRequest& request : requests) {
    Status status = state_->serve({IoKind::read, request.block, request.buffer.size() / kBlockSize},
                                  [&] { return drive->read(request); });
    if (!status) return status;
  }
  return {};
}

Status FaultyDrive::write(std::span<const WriteRequest> requests) {
  const auto drive = state_->lock();
  std::vector<WriteRequest> shuffled(requests.begin(), requests.end());
  for (std::size_t left = shuffled.size(); left > 1; --left) {
    std::swap(shuffled[left - 1], shuffled[drive->dice.below(left)]);
  }
  Status first_failure;
  for (const WriteRequest& request : shuffled) {
    const IoEvent event{IoKind::write, request.block, request.data.size() / kBlockSize,
                        request.data};
    Status status = state_->serve(event, [&] { return drive->write(request); });
    if (first_failure.ok()) first_failure = std::move(status);
  }
  return first_failure;
}

Status FaultyDrive::trim(std::span<const BlockRange> ranges) {
  const auto drive = state_->lock();
  for (const BlockRange& range : ranges) {
    Status status =
        state_->serve({IoKind::trim, range.block, range.count}, [&] { return drive->trim(range); });
    if (!status) return status;
  }
  return {};
}

Status FaultyDrive::flush() {
  const auto drive = state_->lock();
  return state_->serve({IoKind::flush}, [&] { return drive->flush(); });
}

Status FaultyDrive::resize(std::uint64_t blocks) {
  const auto drive = state_->lock();
  return state_->serve({IoKind::resize, 0, blocks}, [&] { return drive->resize(blocks); });
}

std::uint64_t FaultyDrive::block_count() const { return state_->lock()->medium.current().size(); }
std::string FaultyDrive::io_path() const { return "emulator with faults"; }

void FaultyDrive::cut_power() { state_->lock()->powered = false; }
void FaultyDrive::cut_power_at(std::uint64_t nth) {
  state_->lock()->plan.power_cut = Countdown(nth);
}

void FaultyDrive::restore_power(Survival survival) {
  const auto drive = state_->lock();
  drive->medium.settle_size(survival, drive->dice);
  drive->medium.settle_blocks(survival, drive->dice);
  drive->plan = {};
  drive->powered = true;
}

bool FaultyDrive::powered() const { return state_->lock()->powered; }

void FaultyDrive::fail_read(std::uint64_t nth, std::uint64_t count) {
  state_->lock()->plan.failed_read = Countdown(nth, count);
}

void FaultyDrive::fail_write(std::uint64_t nth, std::uint64_t count, ErrorCode code) {
  const auto drive = state_->lock();
  drive->plan.failed_write = Countdown(nth, count);
  drive->plan.write_error = code;
}

void FaultyDrive::fail_flush(std::uint64_t nth, Survival survival, ErrorCode code) {
  const auto drive = state_->lock();
  drive->plan.failed_flush = Countdown(nth);
  drive->plan.flush_survival = survival;
  drive->plan.flush_error = code;
}

void FaultyDrive::lose_write(std::uint64_t nth) {
  state_->lock()->plan.lost_write = Countdown(nth);
}

void FaultyDrive::misdirect_write(std::uint64_t nth, std::optional<std::uint64_t> block) {
  const auto drive = state_->lock();
  drive->plan.misdirected_write = Countdown(nth);
  drive->plan.misdirect_to = block;
}

void FaultyDrive::clear_faults() { state_->lock()->plan = {}; }
std::uint64_t FaultyDrive::faults_fired() const { return state_->lock()->faults_fired; }

Status FaultyDrive::flip_bit(std::uint64_t block, std::uint32_t bit) {
  const auto drive = state_->lock();
  if (Status status = drive->medium.current().check_range({block, 1}); !status) return status;
  if (bit >= kBlockSize * 8) {
    return Error(ErrorCode::invalid_argument, "a block has no bit " + std::to_string(bit));
  }
  drive->medium.flip_bit(block, bit);
  return {};
}

Result<std::uint64_t> FaultyDrive::flip_random_bit() {
  const auto drive = state_->lock();
  const emu::Medium& current = drive->medium.current();
  std::vector<std::uint64_t> blocks = current.blocks_in({0, current.size()});
  std::erase_if(blocks, [&](std::uint64_t block) { return !current.get(block).takes_space(); });
  if (blocks.empty()) return Error(ErrorCode::not_found, "the emulated drive holds no blocks");
  const std::uint64_t block = blocks[drive->dice.below(blocks.size())];
  drive->medium.flip_bit(block, static_cast<std::uint32_t>(drive->dice.below(kBlockSize * 8)));
  return block;
}

void FaultyDrive::set_physical_capacity(std::uint64_t bytes) {
  state_->lock()->medium.current().set_physical_capacity(bytes);
}

void FaultyDrive::set_garbage_after_trim(bool garbage) {
  state_->lock()->garbage_after_trim = garbage;
}

void FaultyDrive::set_observer(Observer observer) {
  const auto held = state_->lock();
  state_->observer = observer ? std::make_shared<Observer>(std::move(observer)) : nullptr;
}

IoCounts FaultyDrive::io_counts() const { return state_->lock()->io_counts; }
EmulatorCounters FaultyDrive::counters() const {
  return state_->lock()->medium.current().counters();
}

std::shared_ptr<FaultyDrive> FaultyDrive::clone(std::uint64_t seed) const {
  FaultyMedium copy = *state_->lock();
  copy.dice = emu::Dice(seed);
  copy.plan = {};
  return std::shared_ptr<FaultyDrive>(new FaultyDrive(std::make_unique<State>(std::move(copy))));
}

}  // namespace deltaleaf
