#include "drive/probe/probe.h"

#include <algorithm>
#include <array>
#include <iostream>

#include "drive/counters/window.h"
#include "drive/instruments.h"
#include "drive/target/filling.h"
#include "drive/target/raw_device.h"
#include "drive/text.h"
#include "program/sizes.h"
#include "util/check.h"

namespace deltaleaf::bench::drive {
namespace {

// Some are no power of two, so that the drive's rounding shows.
constexpr std::array<std::size_t, 9> kRandomBytes{0, 64, 128, 300, 512, 1100, 2048, 3000, 4096};
constexpr std::size_t kDeltaRow = 2;
/// A row writes this many counter steps of host bytes, for an error of about 10 B a block.
constexpr std::uint64_t kStepsPerRow = 400;
constexpr std::uint64_t kLeastRowBytes = std::uint64_t{4} << 20;
/// A real drive's write buffer holds some megabytes back from its counters.
constexpr std::uint64_t kLeastRealRowBytes = std::uint64_t{256} << 20;
constexpr std::uint64_t kMaxRegionBytes = std::uint64_t{1} << 30;
constexpr std::size_t kBufferBlocks = 1024;

std::uint64_t blocks_per_row(const ProbeSettings& settings, const Target& target,
                             const Reading& now) {
  const std::uint64_t step = std::max(estimate_media_step(now, now), now.host.step);
  const std::uint64_t least = target.emulated() ? kLeastRowBytes : kLeastRealRowBytes;
  const std::uint64_t bytes =
      settings.bytes_per_row > 0 ? settings.bytes_per_row : std::max(least, kStepsPerRow * step);
  return std::max<std::uint64_t>(bytes / kBlockSize, 1);
}

std::shared_ptr<Device> open_region(const Target& target, std::uint64_t row_blocks,
                                    const std::shared_ptr<EmulatedDrive>& emulator) {
  if (target.kind == Target::Kind::block_device) {
    return checked(open_file_device(target.path, {.create_if_missing = false}));
  }
  const std::uint64_t most =
      target.emulated() ? kLeastRowBytes
                        : std::min(kMaxRegionBytes, file_system_usage(target.path).available / 2);
  const std::uint64_t blocks = std::max<std::uint64_t>(std::min(row_blocks, most / kBlockSize), 1);
  if (target.kind != Target::Kind::emulator) return open_nameless_file(target.path, blocks);
  check(emulator->resize(blocks));
  return emulator;
}

BlockRange region_of(const Device& device) {
  return {0, std::min(device.block_count(), kMaxRegionBytes / kBlockSize)};
}

/// Stops at the first row that gives no figure, and returns why.
std::string measure_rows(Device& device, const CounterSource& source, std::uint64_t row_blocks,
                         std::vector<BlockCost>& rows) {
  const BlockRange region = region_of(device);
  const auto per_block = [&](std::uint64_t bytes) {
    return static_cast<double>(bytes) / static_cast<double>(row_blocks);
  };
  for (const std::size_t random_bytes : kRandomBytes) {
    BlockBuffer data(kBufferBlocks, random_bytes);
    Window window(source, source.read());
    program::ProgressLine progress("blocks of " + std::to_string(random_bytes) + " random bytes");
    write_in_order(device, region, row_blocks, data, progress);
    progress.clear();
    const Measurement measured = window.close();
    if (!measured.media) return measured.problem;
    rows.push_back(
        {random_bytes, per_block(measured.media->bytes), per_block(measured.media->error)});
  }
  return "";
}

/// Overwrites what the last row, of incompressible blocks, has left on the drive.
MappingUnit measure_mapping(Device& device, const CounterSource& source, std::uint64_t row_blocks,
                            const BlockCost& in_order) {
  const BlockRange written{0, std::min(region_of(device).count, row_blocks)};
  BlockBuffer data(kBufferBlocks, kBlockSize);
  return find_mapping_unit(in_order.cost, [&](std::uint64_t bytes) -> std::optional<double> {
    const std::uint64_t piece = bytes / kBlockSize;
    if (piece > written.count) return std::nullopt;
    const std::uint64_t blocks = row_blocks / piece * piece;
    Window window(source, source.read());
    program::ProgressLine progress("random writes of " + program::format_size(bytes));
    write_at_random(device, written, blocks, piece, data, progress);
    progress.clear();
    const std::optional<Amount> media = window.close().media;
    if (!media) return std::nullopt;
    return real(media->bytes) / real(blocks);
  });
}

void conclude(ProbeResult& result) {
  const BlockCost& delta = result.blocks.at(kDeltaRow);
  const BlockCost& full = result.blocks.back();
  if (full.cost < kBlockSize / 2.0 || full.error > full.cost / 10) {
    result.verdict = "inconclusive: a block of random bytes came to " + format_fixed(full.cost, 0) +
                     " B, give or take " + format_fixed(full.error, 0) +
                     ". Raise --size or --settle, or check the counters' unit";
    return;
  }
  // Garbage collection scales every row alike, so compare rows with each other.
  result.compresses = delta.cost < 0.75 * full.cost;
  result.fit = fit_packing(result.blocks);
  result.verdict =
      std::string(*result.compresses ? "The drive compresses" : "The drive does not compress") +
      ": 128 random bytes padded with zeros cost " + format_fixed(delta.cost, 0) +
      " B, and a full block " + format_fixed(full.cost, 0) + " B.";
  if (!*result.compresses) result.verdict += " On it, an engine's host WA is its wear.";
}

}  // namespace

ProbeResult probe(const ProbeSettings& settings) {
  Target target = find_target(settings.drive.device);
  if (target.kind == Target::Kind::emulator) target.flash = settings.flash;
  const bool raw = target.kind == Target::Kind::block_device;
  if (raw) check_may_overwrite(target.path, settings.drive.erase);
  const auto emulator =
      checked(EmulatedDrive::create({.packing = settings.packing, .flash = settings.flash}));
  const Instruments instruments =
      find_instruments(target, settings.drive, [emulator] { return emulator->counters(); });

  ProbeResult result{.drive = describe(target, instruments)};
  std::string problem = why_no_media_count(instruments);
  if (problem.empty() && instruments.source) {
    const CounterSource source = with_collection(*instruments.source);
    const std::uint64_t row_blocks = blocks_per_row(settings, target, source.read());
    std::cerr << "Writing " << program::format_size(row_blocks * kBlockSize) << " of each of "
              << kRandomBytes.size() << " kinds of block to " << target.path
              << ", and up to twice that at random.\n";
    const std::shared_ptr<Device> device = open_region(target, row_blocks, emulator);
    if (target.kind == Target::Kind::directory) sync_file_system(target.path);
    problem = measure_rows(*device, source, row_blocks, result.blocks);
    if (problem.empty()) conclude(result);
    if (result.fit) {
      result.mapping = measure_mapping(*device, source, row_blocks, result.blocks.back());
      result.verdict += " " + describe(result.mapping);
    }
    if (raw) wipe(*device);
  }
  if (!problem.empty()) result.verdict = "inconclusive: " + problem;
  if (target.disk && target.disk->encrypted) {
    result.verdict += " The volume is encrypted, which leaves the drive nothing to compress.";
  }
  return result;
}

}  // namespace deltaleaf::bench::drive
