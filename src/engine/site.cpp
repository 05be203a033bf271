#include "engine/site.h"

#include "base/errors.h"
#include "runtime/tree_settings.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kMinWalSize = 256 * kKiB;

Status check_store_options(const Options& options) {
  const auto invalid = [](const std::string& message) {
    return Error(ErrorCode::invalid_argument, message);
  };
  if (options.page_size > kMaxPageSize ||
      !Geometry{static_cast<std::uint32_t>(options.page_size), 0}.valid()) {
    return invalid("page_size is " + std::to_string(options.page_size) +
                   "; it must be 4096, 8192, 16384 or 32768");
  }
  if (options.log_blocks > kMaxLongLogBlocks) {
    return invalid("log_blocks is " + std::to_string(options.log_blocks) + "; it must be 0 to " +
                   std::to_string(kMaxLongLogBlocks));
  }
  if (options.max_key_size < kMaxKeySize || options.max_key_size > kMaxLongKeySize) {
    return invalid("max_key_size is " + std::to_string(options.max_key_size) +
                   "; it must be 1024 to 65536");
  }
  if (!*options.runtime &&
      (options.memory_budget < kMinMemoryBudget || options.memory_budget > kMaxMemoryBudget)) {
    return invalid("memory_budget is " + std::to_string(options.memory_budget) +
                   "; it must be from 512 KiB to 4 TiB");
  }
  if (options.wal_size != 0 && (options.wal_size < kMinWalSize || options.wal_size > kMaxBlocks)) {
    return invalid("wal_size is " + std::to_string(options.wal_size) +
                   "; it must be 0, or from 256 KiB to 1 TiB");
  }
  if (options.twig_logs > TwigLogs::never) {
    return invalid("twig_logs must be automatic, always or never");
  }
  if (options.compression > Compression::lz4)
    return invalid("compression must be none, zstd or lz4");
  if (options.reserve_size > kMaxBlocks) return invalid("reserve_size must be at most 1 TiB");
  if (options.sync_interval.count() <= 0 || options.sync_interval > std::chrono::hours(24)) {
    return invalid("sync_interval must be from 1 ms to 24 hours");
  }
  if (options.survive_process_death && !options.wal)
    return invalid("survive_process_death needs the WAL");
  for (const auto& [name, tree] : *options.trees) {
    DELTALEAF_TRY(check_tree_name(name));
    DELTALEAF_TRY(check_tree_options(tree, "the tree " + quoted(name)));
  }
  return check_tree_options({*options.merge_operator, options.ttl}, "the default tree");
}

Result<Site> site_without_device(const Options& options) {
  DELTALEAF_TRY(check_store_options(options));
  std::shared_ptr<Commons> runtime = Commons::of(*options.runtime);
  if (runtime && runtime->in_forked_child()) {
    return Error(ErrorCode::closed,
                 "the runtime belongs to the process that created it, not to its child");
  }
  Result<std::shared_ptr<Commons>> commons =
      runtime ? std::move(runtime) : Commons::for_one_store(options);
  DELTALEAF_TRY(commons);
  Site site{options, std::move(*commons), nullptr};
  site.options.memory_budget = site.commons->arena->capacity();
  return site;
}

}  // namespace

Result<Site> Site::on(std::shared_ptr<Device> device, const Options& options) {
  Result<Site> site = site_without_device(options);
  DELTALEAF_TRY(site);
  if (!device) return Error(ErrorCode::invalid_argument, "the device is null");
  site->device = std::move(device);
  return site;
}

Result<Site> Site::on(const std::filesystem::path& path, const Options& options) {
  Result<Site> site = site_without_device(options);
  DELTALEAF_TRY(site);
  Result<std::shared_ptr<StoreFile>> file =
      open_store_file(path,
                      {.read_only = options.read_only,
                       .create_if_missing = options.create_if_missing && !options.read_only,
                       .direct_io = options.direct_io,
                       .io_uring = options.io_uring,
                       .mode = options.file_mode},
                      site->commons->rings);
  DELTALEAF_TRY(file);
  site->device = site->file = std::move(*file);
  site->serves_readers = !options.read_only &&
                         site->file->marks().set(FileMarks::Span::one(FileMarks::Kind::writer, 0));
  site->given_path = path.string();
  std::error_code unknown;
  site->path = std::filesystem::absolute(path, unknown);
  if (!site->file->file().is_block_device()) {
    site->options.erase_device = false;
    // A file that exists and is blank is a store whose creation was cut off.
    site->options.create_if_missing = true;
  }
  return site;
}

Error Site::cannot_open(const Error& cause) const {
  if (!file) return cause;
  const bool could_erase = file->file().is_block_device() && cause.code() == ErrorCode::not_a_store;
  return {cause.code(), "cannot open " + given_path + ": " + cause.message() +
                            (could_erase ? "; erase_device would replace it" : "")};
}

}  // namespace deltaleaf::internal
