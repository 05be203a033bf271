#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "deltaleaf/status.h"

namespace deltaleaf::internal {

/// Numbers that the opens of one file show to each other. Each is a read lock of the open file
/// description, far past the file's end. So it needs no write permission and no second file, and
/// goes when its process does.
class FileMarks {
 public:
  /// What the numbers mean. docs/format.md has the same list.
  enum class Kind : std::uint8_t { writer, reader, generation, opening, free_map, blocks };
  static constexpr std::uint64_t kNumbers = std::uint64_t{1} << 59;

  struct Span {
    Kind kind = Kind::writer;
    std::uint64_t begin = 0;
    std::uint64_t end = kNumbers;

    static Span one(Kind kind, std::uint64_t number) { return {kind, number, number + 1}; }
    friend bool operator==(const Span&, const Span&) = default;
  };

  explicit FileMarks(int fd) : fd_(fd) {}

  /// False where the system has no such locks, or no room for another. Marks may overlap, and each
  /// lasts until its own clear().
  [[nodiscard]] bool set(Span span);
  void clear(Span span) noexcept;

  /// Whether another open has a mark there. If the system cannot tell, it may have.
  [[nodiscard]] bool others_have(Span span) const;
  Result<std::vector<Span>> list_others(Kind kind) const;

 private:
  /// The part of `span` that some other open has marked, or an empty one.
  Result<Span> find_other(Span span) const;

  const int fd_;
  std::mutex mutex_;
  // In the order of where they begin.
  std::vector<Span> own_;
};

}  // namespace deltaleaf::internal
