#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "deltaleaf/device.h"

namespace deltaleaf::internal {

/// A new file that gets its name only when it is whole. Until then it has none, so nothing is left
/// however the process ends. Where the file system cannot do that, it has a temporary name.
class PartialFile {
 public:
  /// Refuses a path that exists. The file gets exactly `options.mode`, whatever the umask is.
  static Result<PartialFile> create(const std::filesystem::path& path, const FileOptions& options);

  PartialFile(PartialFile&&) noexcept;
  PartialFile& operator=(PartialFile&&) noexcept;
  /// Discards the file unless it was published.
  ~PartialFile();

  [[nodiscard]] std::shared_ptr<Device> device() const;

  /// Makes the file durable under its name. It never replaces a file that has appeared there.
  Status publish();

 private:
  class State;

  explicit PartialFile(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// The nine permission bits of a file or block device.
Result<std::uint32_t> permissions_of(const std::filesystem::path& path);

}  // namespace deltaleaf::internal
