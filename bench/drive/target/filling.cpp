#include "drive/target/filling.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>
#include <vector>

#include "util/check.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr std::uint64_t kFillBlocks = 1024;
constexpr std::uint64_t kAgeingBlocks = 4;

}  // namespace

std::shared_ptr<Device> open_nameless_file(const std::string& directory, std::uint64_t blocks) {
  std::string name = directory + "/deltaleaf-fill.XXXXXX";
  const int fd = ::mkstemp(name.data());
  if (fd < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a file in " + directory);
  }
  ::close(fd);
  Result<std::shared_ptr<Device>> opened = open_file_device(name);
  ::unlink(name.c_str());
  std::shared_ptr<Device> device = checked(std::move(opened));
  check(device->resize(blocks));
  return device;
}

void write_in_order(Device& device, BlockRange range, std::uint64_t blocks, BlockBuffer& data,
                    program::ProgressLine& progress) {
  for (std::uint64_t done = 0; done < blocks;) {
    const std::uint64_t at = done % range.count;
    const auto count = std::min<std::uint64_t>({data.size(), blocks - done, range.count - at});
    check(device.write(std::array{WriteRequest{range.block + at, data.bytes(0, count)}}));
    done += count;
    // A cache must not absorb the next round's overwrites.
    if (done == blocks || at + count == range.count) check(device.flush());
    progress.show_bytes(done * kBlockSize, blocks * kBlockSize);
  }
}

void write_at_random(Device& device, BlockRange range, std::uint64_t blocks, std::uint64_t piece,
                     BlockBuffer& data, program::ProgressLine& progress) {
  const std::uint64_t places = range.count / piece;
  const std::uint64_t pieces = blocks / piece;
  // The device joins neighbours within a batch, so a batch takes few of the places.
  const std::uint64_t at_once = std::clamp<std::uint64_t>(places / 64, 1, data.size() / piece);
  std::mt19937_64 random(range.count);
  std::vector<WriteRequest> batch;
  for (std::uint64_t done = 0; done < pieces; done += batch.size()) {
    batch.resize(std::min(at_once, pieces - done));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      batch[i] = {range.block + random() % places * piece, data.bytes(i * piece, piece)};
    }
    check(device.write(batch));
    progress.show_bytes(done * piece * kBlockSize, blocks * kBlockSize);
  }
  check(device.flush());
}

void fill_and_age(Device& device, BlockRange range) {
  BlockBuffer data(kFillBlocks, kBlockSize);
  program::ProgressLine progress("filling the drive");
  write_in_order(device, range, range.count, data, progress);
  progress.clear();
  program::ProgressLine ageing("ageing the drive");
  write_at_random(device, range, range.count, kAgeingBlocks, data, ageing);
}

}  // namespace deltaleaf::bench::drive
