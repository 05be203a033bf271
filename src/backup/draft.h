#pragma once

#include <cstdint>
#include <string>

#include "backup/folder.h"

namespace deltaleaf::internal {

/// A number that no earlier backup or stream has had.
std::uint64_t new_backup_seed(const BackupHead& head);

/// The files of a backup that is being made. One rename makes them a backup, and until then they
/// go away with this. The next backup or prune removes what a killed process has left.
class BackupDraft {
 public:
  /// It is created at its first frame, and removed again unless it is finished.
  class File {
   public:
    File(BackupDraft& draft, BackupFileRef::Holds holds);
    /// The manifest.
    explicit File(BackupDraft& draft);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    FrameWriter& frames() { return frames_; }
    [[nodiscard]] bool is_empty() const { return !fd_; }
    /// Makes it durable. Its end frame must have been written.
    Result<BackupFileRef> finish();

   private:
    Status append(std::string_view bytes);

    BackupDraft& draft_;
    BackupFileRef ref_;
    const std::string name_;
    FrameWriter frames_;
    Descriptor fd_;
  };

  BackupDraft(const BackupFolder& folder, const BackupHead& head)
      : folder_(folder), head_(head), seed_(new_backup_seed(head)) {}
  BackupDraft(const BackupDraft&) = delete;
  BackupDraft& operator=(const BackupDraft&) = delete;
  ~BackupDraft();

  Status begin();
  /// All its files must be finished.
  Status commit();

  [[nodiscard]] const BackupFolder& folder() const { return folder_; }
  /// Of its finished files.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  BackupFileRef next_file(BackupFileRef::Holds holds);

  const BackupFolder& folder_;
  const BackupHead head_;
  const std::uint64_t seed_;
  std::uint64_t files_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace deltaleaf::internal
