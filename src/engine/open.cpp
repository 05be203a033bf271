#include "engine/open.h"

#include <sys/random.h>

#include <chrono>

#include "base/errors.h"
#include "ops/range_removal.h"
#include "space/superblocks.h"

namespace deltaleaf::internal {
namespace {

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
Result<std::optional<Superblock>> check_found(Result<std::optional<Superblock>> found,
                                              Foundation& base, const Options& options,
                                              const OpenMode& mode) {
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

Status take_first_checkpoint(Engine& engine, const Superblock& found, const OpenMode& mode) {
  Checkpointer& checkpointer = engine.maintenance().checkpointer;
  const CheckpointLock lock = checkpointer.lock();
  if (mode.as_copy) {
    // A copy gets its reserve when it is first written to.
    checkpointer.writer(lock).limit_reserve(0);
    return {};
  }
  const bool is_new = found.generation == 0;
  if (!is_new && found.version == kFormatVersion) return {};
  checkpointer.writer(lock).mark_changed();
  // For a new store it writes the reserve. If an upgrade fails, as on a full device, the next
  // checkpoint that succeeds is the upgrade.
  const Status taken = checkpointer.checkpoint(lock, CheckpointDepth::full);
  return is_new ? taken : Status{};
}

}  // namespace

Result<Superblock> superblock_to_open(Result<std::optional<Superblock>> found, Foundation& base,
                                      const Options& options, const OpenMode& mode) {
  found = check_found(std::move(found), base, options, mode);
  DELTALEAF_TRY(found);
  Superblock superblock = found->value_or(Superblock{
      .store_id = new_store_id(),
      .geometry = mode.geometry.value_or(Geometry{
          static_cast<std::uint32_t>(options.page_size), options.log_blocks,
          static_cast<std::uint32_t>(options.max_key_size), new_store_id(), options.compression})});
  DELTALEAF_TRY(check_codec(superblock.geometry.compression));
  if (superblock.geometry.is_packed()) base.disk.write_no_zeros();
  return superblock;
}

Result<std::unique_ptr<Engine>> recover_engine(const std::shared_ptr<Foundation>& base,
                                               const Site& site, const Superblock& superblock,
                                               const WalSurvey& survey, ToleratedDamage tolerated) {
  auto engine = std::make_unique<Engine>(base, site.options, superblock, survey.last);
  engine->path = site.path;
  if (site.serves_readers) engine->storage().space.watch_readers(site.marks());
  DELTALEAF_TRY(engine->recover(superblock, survey, tolerated));
  return engine;
}

Result<std::shared_ptr<Engine>> start_engine(std::unique_ptr<Engine> engine) {
  // What stays is hidden, and takes only space.
  const Status dropped =
      RangeRemoval(engine->maintenance(), engine->writer(), engine->reader()).drop_all_hidden();
  if (failed_with(dropped, ErrorCode::out_of_memory)) return dropped;
  DELTALEAF_TRY(engine->start_workers());
  // In a forked child the threads are gone and locks may be held, so everything is left as it is.
  return std::shared_ptr<Engine>(engine.release(), [](Engine* unused) {
    if (!unused->state().in_forked_child()) delete unused;
  });
}

Result<std::shared_ptr<Engine>> open_writer(const Site& site, const OpenMode& mode) {
  const auto base = std::make_shared<Foundation>(site.commons, site.device, site.options);
  DELTALEAF_TRY(base->disk.measure());
  const Result<Superblock> found =
      superblock_to_open(find_superblock(base->disk, base->pool), *base, site.options, mode);
  DELTALEAF_TRY(found);
  if (found->generation == 0 && base->disk.block_count() < kMinStoreBlocks) {
    DELTALEAF_TRY(base->disk.resize(kMinStoreBlocks));
  }
  const Result<WalSurvey> survey = survey_wal(base->disk, base->pool, *found, mode.tolerated);
  DELTALEAF_TRY(survey);
  Superblock current = *found;
  DELTALEAF_TRY(start_epoch(base->disk, base->pool, current, *survey));
  Result<std::unique_ptr<Engine>> engine =
      recover_engine(base, site, current, *survey, mode.tolerated);
  DELTALEAF_TRY(engine);
  DELTALEAF_TRY(take_first_checkpoint(**engine, *found, mode));
  return start_engine(std::move(*engine));
}

}  // namespace deltaleaf::internal
