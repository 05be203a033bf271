#pragma once

#include <filesystem>
#include <memory>

#include "io/file_device.h"
#include "runtime/commons.h"

namespace deltaleaf::internal {

/// Where a store lies, and what it runs on. A reader opens one engine after another here.
struct Site {
  /// Both check the options.
  static Result<Site> on(std::shared_ptr<Device> device, const Options& options);
  static Result<Site> on(const std::filesystem::path& path, const Options& options);

  /// The options as they hold here.
  Options options;
  std::shared_ptr<Commons> commons;
  std::shared_ptr<Device> device;
  /// The same device, if it was opened by a path. That is as it was given, and then absolute.
  std::shared_ptr<StoreFile> file{};
  std::string given_path{};
  std::filesystem::path path{};
  /// It is a writer's, whose mark says that it keeps what readers need.
  bool serves_readers = false;

  [[nodiscard]] std::shared_ptr<FileMarks> marks() const { return {file, &file->marks()}; }
  /// Names the path in a failure to open the store.
  [[nodiscard]] Error cannot_open(const Error& cause) const;
};

}  // namespace deltaleaf::internal
