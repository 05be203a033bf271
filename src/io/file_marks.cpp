#include "io/file_marks.h"

#include <fcntl.h>

#include <algorithm>

#include "base/errors.h"
#include "io/posix.h"

namespace deltaleaf::internal {
namespace {

std::uint64_t first_offset(FileMarks::Kind kind) {
  return (8 + static_cast<std::uint64_t>(kind)) * FileMarks::kNumbers;
}

struct flock byte_lock(FileMarks::Span span, short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(first_offset(span.kind) + span.begin);
  lock.l_len = static_cast<off_t>(span.end - span.begin);
  return lock;
}

bool change_lock(int fd, FileMarks::Span span, short type) {
  struct flock lock = byte_lock(span, type);
  return retry_interrupted([&] { return ::fcntl(fd, F_OFD_SETLK, &lock); }) == 0;
}

}  // namespace

bool FileMarks::set(Span span) {
  if (span.begin >= span.end || span.end > kNumbers) return false;
  const std::lock_guard lock(mutex_);
  const auto noted =
      own_.insert(std::ranges::upper_bound(own_, span.begin, {}, &Span::begin), span);
  if (change_lock(fd_, span, F_RDLCK)) return true;
  own_.erase(noted);
  return false;
}

// The system joins the locks of one open, so only what no other mark covers may be unlocked.
void FileMarks::clear(Span span) noexcept {
  const std::lock_guard lock(mutex_);
  const auto noted = std::ranges::find(own_, span);
  if (noted == own_.end()) return;
  own_.erase(noted);
  for (const Span& kept : own_) {
    if (kept.kind != span.kind || kept.begin >= span.end) continue;
    if (kept.begin > span.begin) change_lock(fd_, {span.kind, span.begin, kept.begin}, F_UNLCK);
    span.begin = std::max(span.begin, kept.end);
  }
  if (span.begin < span.end) change_lock(fd_, span, F_UNLCK);
}

Result<FileMarks::Span> FileMarks::find_other(Span span) const {
  struct flock lock = byte_lock(span, F_WRLCK);
  if (retry_interrupted([&] { return ::fcntl(fd_, F_OFD_GETLK, &lock); }) != 0) {
    return posix_error(errno, "query the locks of", "the store");
  }
  if (lock.l_type == F_UNLCK) return Span{span.kind, 0, 0};
  // Some other program's lock may cover more, or run on for ever.
  const std::uint64_t base = first_offset(span.kind);
  const auto start = static_cast<std::uint64_t>(lock.l_start);
  if (lock.l_len != 0) {
    span.end = std::min(span.end, start + static_cast<std::uint64_t>(lock.l_len) - base);
  }
  span.begin = std::max(base + span.begin, start) - base;
  return span;
}

bool FileMarks::others_have(Span span) const {
  if (span.begin >= span.end) return false;
  const Result<Span> found = find_other(span);
  return !found || found->begin < found->end;
}

// The system names any one of the locks, so both sides of it are left to search.
Result<std::vector<FileMarks::Span>> FileMarks::list_others(Kind kind) const {
  std::vector<Span> marked;
  for (std::vector<Span> left{{kind}}; !left.empty();) {
    const Span span = left.back();
    left.pop_back();
    if (span.begin >= span.end) continue;
    const Result<Span> found = find_other(span);
    DELTALEAF_TRY(found);
    if (found->begin >= found->end) continue;
    marked.push_back(*found);
    left.push_back({kind, span.begin, found->begin});
    left.push_back({kind, found->end, span.end});
  }
  return marked;
}

}  // namespace deltaleaf::internal
