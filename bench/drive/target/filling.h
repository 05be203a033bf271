#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "deltaleaf/device.h"
#include "drive/target/block_buffer.h"
#include "program/progress_line.h"

namespace deltaleaf::bench::drive {

/// A file in `directory` that has no name, so its space returns however the program ends.
std::shared_ptr<Device> open_nameless_file(const std::string& directory, std::uint64_t blocks);

/// Writes `blocks` blocks from `data` through `range` in order, going round as often as it takes,
/// and flushes.
void write_in_order(Device& device, BlockRange range, std::uint64_t blocks, BlockBuffer& data,
                    program::ProgressLine& progress);

/// Writes `blocks` blocks from `data`, in pieces of `piece` blocks at random places of `range`, and
/// flushes. The places are multiples of `piece` from the range's start.
void write_at_random(Device& device, BlockRange range, std::uint64_t blocks, std::uint64_t piece,
                     BlockBuffer& data, program::ProgressLine& progress);

/// Fills `range` with incompressible data. Then it overwrites as much again at random, which
/// scatters dead data through the flash as long use does.
void fill_and_age(Device& device, BlockRange range);

}  // namespace deltaleaf::bench::drive
