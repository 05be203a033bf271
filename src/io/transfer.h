#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace deltaleaf::internal {

enum class Direction : std::uint8_t { read, write };

/// One request, the same for both directions.
struct FileSpan {
  std::uint64_t offset = 0;
  iovec memory{};
};

/// Consecutive bytes of the file, which one system call or ring entry can move.
struct Transfer {
  std::uint64_t offset = 0;
  std::size_t length = 0;
  std::span<const iovec> pieces;
  /// What a ring made of it: the bytes moved, or a negated errno. 0 if it was never submitted.
  std::int64_t outcome = 0;
};

/// A batch in address order, with adjacent spans merged.
class TransferPlan {
 public:
  explicit TransferPlan(std::vector<FileSpan> spans);
  TransferPlan(const TransferPlan&) = delete;
  TransferPlan& operator=(const TransferPlan&) = delete;

  std::span<Transfer> transfers() { return transfers_; }

 private:
  void add(const FileSpan& span);

  std::vector<iovec> pieces_;
  std::vector<Transfer> transfers_;
};

}  // namespace deltaleaf::internal
