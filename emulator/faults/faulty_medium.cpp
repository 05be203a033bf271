#include "faults/faulty_medium.h"

#include <string>

namespace deltaleaf::emu {
namespace {

Error injected(ErrorCode code, const std::string& what) {
  return {code, "the emulated drive failed " + what + " (an injected fault)"};
}

}  // namespace

Error no_power() { return {ErrorCode::io, "the emulated drive has lost power"}; }

Status FaultyMedium::read(const ReadRequest& request) {
  ++io_counts.reads;
  Medium& current = medium.current();
  if (Status status = current.check_request(request.block, request.buffer.size()); !status) {
    return status;
  }
  ++current.counters().reads;
  if (plan.failed_read.tick()) {
    ++faults_fired;
    dice.fill(request.buffer);
    return injected(ErrorCode::io, "a read at block " + std::to_string(request.block));
  }
  for (std::size_t i = 0; i < request.buffer.size() / kBlockSize; ++i) {
    current.read(request.block + i).unpack(medium.packing().codec, block_at(request.buffer, i));
  }
  return {};
}

Status FaultyMedium::write(const WriteRequest& request) {
  ++io_counts.writes;
  if (Status status = medium.current().check_request(request.block, request.data.size()); !status) {
    return status;
  }
  ++medium.current().counters().writes;
  // Every countdown sees every write, whichever fires.
  const bool cut = plan.power_cut.tick();
  const bool failed = plan.failed_write.tick();
  const bool lost = plan.lost_write.tick();
  const bool misdirected = plan.misdirected_write.tick();
  if (!cut && !failed && !lost && !misdirected) return land(request.block, request.data);

  ++faults_fired;
  if (cut) {
    powered = false;
    static_cast<void>(land(request.block, request.data));  // The cut is the error to report.
    return no_power();
  }
  if (failed) {
    land_in_part(request);
    return injected(plan.write_error, "a write at block " + std::to_string(request.block));
  }
  return lost ? Status() : land_elsewhere(request);
}

Status FaultyMedium::trim(BlockRange range) {
  ++io_counts.trims;
  if (Status status = medium.current().check_range(range); !status) return status;
  ++medium.current().counters().trims;
  medium.trim(range, garbage_after_trim ? &dice : nullptr);
  return {};
}

Status FaultyMedium::flush() {
  ++io_counts.flushes;
  ++medium.current().counters().flushes;
  const bool cut = plan.power_cut.tick();
  const bool failed = plan.failed_flush.tick();
  if (!cut && !failed) {
    medium.flush();
    return {};
  }
  ++faults_fired;
  if (cut) {
    powered = false;
    return no_power();
  }
  if (plan.flush_survival != Survival::keep_all) medium.settle_blocks(plan.flush_survival, dice);
  return injected(plan.flush_error, "a flush");
}

Status FaultyMedium::resize(std::uint64_t blocks) {
  ++io_counts.resizes;
  const Result<std::uint64_t> size = medium.current().size_after_resize(blocks);
  if (size) medium.resize(*size);
  return size.status();
}

Status FaultyMedium::land(std::uint64_t block, std::span<const std::byte> data) {
  for (std::size_t i = 0; i < data.size() / kBlockSize; ++i) {
    if (Status status = medium.write(block + i, block_at(data, i)); !status) return status;
  }
  return {};
}

void FaultyMedium::land_in_part(const WriteRequest& request) {
  const std::uint64_t outcome = dice.below(4);  // Nothing, everything, or twice as often a mix.
  if (outcome == 0) return;
  for (std::size_t i = 0; i < request.data.size() / kBlockSize; ++i) {
    const auto sectors = static_cast<unsigned>(outcome == 1 ? ~0U : dice.next());
    if (!medium.write(request.block + i, block_at(request.data, i),
                      sectors & VolatileMedium::kAllSectors)) {
      return;
    }
  }
}

Status FaultyMedium::land_elsewhere(const WriteRequest& request) {
  const std::uint64_t count = request.data.size() / kBlockSize;
  const std::uint64_t other_places = medium.current().size() - count;
  std::uint64_t target = 0;
  if (plan.misdirect_to) {
    target = *plan.misdirect_to;
  } else if (other_places == 0) {
    return {};
  } else {
    target = dice.below(other_places);
    if (target >= request.block) ++target;
  }
  if (!medium.current().check_range({target, count})) return {};
  return land(target, request.data);
}

}  // namespace deltaleaf::emu
