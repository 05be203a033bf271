#include "engine/open.h"

#include <sys/random.h>

#include <chrono>

#include "base/errors.h"
#include "io/file_device.h"
#include "ops/range_removal.h"
#include "space/superblocks.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kMinWalSize = 256 * kKiB;
constexpr std::size_t kMaxMemoryBudget = std::size_t{1} << 42;

Status check_options(const Options& options) {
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
  if (options.memory_budget < kMinMemoryBudget || options.memory_budget > kMaxMemoryBudget) {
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
  for (const auto& [name, tree] : *options.trees) {
    DELTALEAF_TRY(check_tree_name(name));
    DELTALEAF_TRY(check_tree_options(tree, "the tree " + quoted(name)));
  }
  return check_tree_options({*options.merge_operator, options.ttl}, "the default tree");
}

Status check_codec(Compression codec) {
  if (is_available(codec)) return {};
  return Error(
      ErrorCode::unsupported_format,
      "the store needs " + std::string(to_string(codec)) +
          ", and this build of deltaleaf has no codecs; build it with DELTALEAF_WITH_CODECS");
}

// It only has to differ from that of an earlier store on the same device.
std::uint64_t new_store_id() {
  std::uint64_t id = 0;
  if (getrandom(&id, sizeof id, GRND_NONBLOCK) == sizeof id) return id;
  return scatter(
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count()));
}

// Nothing for a store that is yet to be created.
Result<std::optional<Superblock>> find_store(Foundation& base, const Options& options,
                                             const OpenMode& mode) {
  Result<std::optional<Superblock>> found = find_superblock(base.disk, base.pool);
  if (!found) {
    const bool may_erase = options.erase_device && options.create_if_missing && !options.read_only;
    return may_erase && found.error().code() == ErrorCode::not_a_store ? std::nullopt : found;
  }
  if (!*found) {
    if (options.create_if_missing) return found;
    return Error(ErrorCode::not_found, "the device is blank, and create_if_missing is off");
  }
  if (mode.as_copy) return Error(ErrorCode::invalid_argument, "the device holds a store already");
  if ((*found)->version < kFormatVersion && !options.read_only && !options.upgrade_format) {
    return Error(ErrorCode::unsupported_format,
                 "the store has format version " + std::to_string((*found)->version) +
                     ", and writing to it would upgrade it to version " +
                     std::to_string(kFormatVersion) + "; upgrade_format is off");
  }
  if (base.disk.block_count() < (*found)->device_blocks) {
    const Error cut(ErrorCode::corruption,
                    "the store was cut short: it has " + std::to_string(base.disk.block_count()) +
                        " of its " + std::to_string((*found)->device_blocks) + " blocks");
    if (mode.tolerated == nullptr) return cut;
    mode.tolerated->push_back(cut.message());
  }
  return found;
}

Result<std::unique_ptr<Engine>> recover(const std::shared_ptr<Foundation>& base,
                                        const Options& options, const Superblock& superblock,
                                        const OpenMode& mode) {
  const Result<WalSurvey> survey = survey_wal(base->disk, base->pool, superblock, mode.tolerated);
  DELTALEAF_TRY(survey);
  Superblock current = superblock;
  if (!options.read_only) {
    DELTALEAF_TRY(start_epoch(base->disk, base->pool, current, *survey));
  }
  auto engine = std::make_unique<Engine>(base, options, current, survey->last);
  DELTALEAF_TRY(engine->recover(current, *survey, mode.tolerated));
  return engine;
}

std::shared_ptr<Engine> share(std::unique_ptr<Engine> engine) {
  // In a forked child the threads are gone and locks may be held, so everything is left as it is.
  return {engine.release(), [](Engine* unused) {
            if (!unused->state().in_forked_child()) delete unused;
          }};
}

}  // namespace

Result<std::shared_ptr<Engine>> open_engine(std::shared_ptr<Device> device, const Options& options,
                                            const OpenMode& mode) {
  DELTALEAF_TRY(check_options(options));
  if (!device) return Error(ErrorCode::invalid_argument, "the device is null");
  const auto base = std::make_shared<Foundation>(std::move(device), options);
  DELTALEAF_TRY(base->disk.measure());
  if (!base->pool.mapped()) {
    return Error(ErrorCode::out_of_memory, "the system refused a memory_budget of " +
                                               std::to_string(options.memory_budget) + " bytes");
  }
  const Result<std::optional<Superblock>> found = find_store(*base, options, mode);
  DELTALEAF_TRY(found);
  const bool is_new = !*found;
  Superblock superblock = found->value_or(Superblock{
      .store_id = new_store_id(),
      .geometry = mode.geometry.value_or(Geometry{
          static_cast<std::uint32_t>(options.page_size), options.log_blocks,
          static_cast<std::uint32_t>(options.max_key_size), new_store_id(), options.compression})});
  DELTALEAF_TRY(check_codec(superblock.geometry.compression));
  if (superblock.geometry.is_packed()) base->disk.write_no_zeros();
  if (is_new && !options.read_only && base->disk.block_count() < kMinStoreBlocks) {
    DELTALEAF_TRY(base->disk.resize(kMinStoreBlocks));
  }

  Result<std::unique_ptr<Engine>> engine = recover(base, options, superblock, mode);
  DELTALEAF_TRY(engine);
  Checkpointer& checkpointer = (*engine)->maintenance().checkpointer;
  if (mode.as_copy) {
    // A copy gets its reserve when it is first written to.
    checkpointer.writer(checkpointer.lock()).limit_reserve(0);
  } else if (is_new && !options.read_only) {
    // This one writes the reserve.
    const CheckpointLock lock = checkpointer.lock();
    checkpointer.writer(lock).mark_changed();
    DELTALEAF_TRY(checkpointer.checkpoint(lock, CheckpointDepth::full));
  } else if (superblock.version < kFormatVersion && !options.read_only) {
    // If it fails, as on a full device, the next one that succeeds is the upgrade.
    const CheckpointLock lock = checkpointer.lock();
    checkpointer.writer(lock).mark_changed();
    static_cast<void>(checkpointer.checkpoint(lock, CheckpointDepth::full));
  }
  // What stays is hidden, and takes only space.
  const Status dropped =
      RangeRemoval((*engine)->maintenance(), (*engine)->writer(), (*engine)->reader())
          .drop_all_hidden();
  if (failed_with(dropped, ErrorCode::out_of_memory)) return dropped;
  DELTALEAF_TRY((*engine)->start_workers());
  return share(std::move(*engine));
}

Result<std::shared_ptr<Engine>> open_engine(const std::filesystem::path& path, Options options,
                                            const OpenMode& mode) {
  DELTALEAF_TRY(check_options(options));
  Result<std::shared_ptr<Device>> device =
      open_store_file(path, {.read_only = options.read_only,
                             .create_if_missing = options.create_if_missing && !options.read_only,
                             .direct_io = options.direct_io,
                             .io_uring = options.io_uring,
                             .mode = options.file_mode});
  DELTALEAF_TRY(device);
  std::error_code unknown;
  std::filesystem::path absolute = std::filesystem::absolute(path, unknown);
  const bool is_block_device = std::filesystem::is_block_file(path, unknown);
  if (!is_block_device) {
    options.erase_device = false;
    // A file that exists and is blank is a store whose creation was cut off.
    options.create_if_missing = true;
  }
  Result<std::shared_ptr<Engine>> engine = open_engine(std::move(*device), options, mode);
  if (engine) {
    (*engine)->path = std::move(absolute);
    return engine;
  }
  const bool could_erase = is_block_device && engine.error().code() == ErrorCode::not_a_store;
  return Error(engine.error().code(), "cannot open " + path.string() + ": " +
                                          engine.error().message() +
                                          (could_erase ? "; erase_device would replace it" : ""));
}

}  // namespace deltaleaf::internal
