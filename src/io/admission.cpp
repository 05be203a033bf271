#include "io/admission.h"

#include <chrono>
#include <thread>

namespace deltaleaf::internal {

// The mark comes first: a writer that knows of no marks looks for it after its flock().
Standing admit_reader(const LockedFile& file, FileMarks& marks) {
  // A writer sets its mark just after its flock(), and loses it just before.
  constexpr int kAttempts = 20;
  const FileMarks::Span presence = FileMarks::Span::one(FileMarks::Kind::reader, 0);
  if (!marks.set(presence)) return keep_writers_out(file);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (marks.others_have({FileMarks::Kind::writer})) return Standing::registered;
    if (file.try_lock_shared()) {
      file.unlock();
      return Standing::registered;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  marks.clear(presence);
  return Standing::unprotected;
}

Standing keep_writers_out(const LockedFile& file) {
  return file.try_lock_shared() ? Standing::keeps_writers_out : Standing::unprotected;
}

Status refuse_beside_readers(const LockedFile& file, const FileMarks& marks) {
  const Result<std::vector<FileMarks::Span>> readers = marks.list_others(FileMarks::Kind::reader);
  if (!readers || readers->empty()) return {};
  return Error(ErrorCode::locked,
               file.path() + " is in use: a reader has it open, in this process or another");
}

}  // namespace deltaleaf::internal
