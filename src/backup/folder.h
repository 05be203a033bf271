#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "format/backup_manifest.h"
#include "io/descriptor.h"

namespace deltaleaf::internal {

/// A folder of backups, and the lock on it. Each backup has a subfolder, with its manifest and the
/// files that it wrote. Names are relative to the folder.
class BackupFolder {
 public:
  enum class Use : std::uint8_t { read, add, prune };

  /// Where a backup is written until it is whole, and where a subfolder goes to be removed.
  static constexpr const char* kUnfinished = "unfinished";
  static constexpr const char* kManifest = "manifest";
  /// It takes the manifest's place, which tells a pruned backup from one that has lost its own.
  static constexpr const char* kPruned = "pruned";

  struct Contents {
    /// Both ascend. The subfolders of the pruned ones may have files that later backups need.
    std::vector<std::uint64_t> backups;
    std::vector<std::uint64_t> pruned;

    [[nodiscard]] std::uint64_t last_id() const;
  };

  /// To add, it creates the folder if that is missing, for files of this mode.
  static Result<BackupFolder> open(const std::filesystem::path& path, Use use,
                                   std::uint32_t file_mode = 0);
  BackupFolder(BackupFolder&&) noexcept = default;
  BackupFolder& operator=(BackupFolder&&) = delete;
  ~BackupFolder();

  static std::string subfolder_of(std::uint64_t id);
  /// Its name within its subfolder.
  static std::string name_of(const BackupFileRef& file);
  /// The number in such a name.
  static std::optional<std::uint64_t> number_in(std::string_view name);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path_of(const std::string& name) const;

  Result<Contents> contents() const;
  /// Checks an id that a user gave, where 0 is the newest.
  Result<std::uint64_t> choose(std::uint64_t id) const;

  // For these three, a file that is missing or has another size is ErrorCode::corruption.
  Status check_present(const BackupFileRef& file) const;
  Result<std::unique_ptr<FrameReader>> read(const BackupFileRef& file) const;
  Result<std::unique_ptr<FrameReader>> read_manifest(std::uint64_t id) const;

  Status for_each_name(const std::string& subfolder,
                       const std::function<Status(const std::string&)>& visit) const;

  // Both of these give exactly the mode, whatever the umask is.
  Result<Descriptor> create_file(const std::string& name, std::uint32_t mode) const;
  Status create_subfolder(const std::string& name, std::uint32_t file_mode) const;
  Status rename(const std::string& from, const std::string& to) const;
  Status sync(const std::string& subfolder) const;
  // Both of these return the bytes that they freed.
  Result<std::uint64_t> remove_file(const std::string& name) const;
  Result<std::uint64_t> remove_unfinished() const;

 private:
  explicit BackupFolder(std::string path);

  Status create_if_missing(std::uint32_t file_mode) const;
  Status open_lock_file(Use use, std::uint32_t file_mode);
  Status lock(Use use) const;
  /// Without a `file`, any size will do.
  Status check_present(const std::string& name, const BackupFileRef* file) const;
  Result<std::unique_ptr<FrameReader>> read(const std::string& name,
                                            const BackupFileRef* file) const;

  std::string path_;
  int opener_;
  Descriptor folder_;
  Descriptor lock_file_;
};

}  // namespace deltaleaf::internal
