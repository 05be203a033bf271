#include "engine/engine.h"

#include "space/superblocks.h"
#include "tree/node/census.h"

namespace deltaleaf::internal {

Sharing* Engine::sharing() const {
  return base_->commons->sharing ? &*base_->commons->sharing : nullptr;
}

bool Engine::has_threads() const { return sharing() != nullptr || options_.flush_threads != 0; }

std::size_t Engine::flusher_count() const {
  if (options_.read_only) return 0;
  if (sharing() != nullptr) return sharing()->flushers_per_store();
  return flushers_for(options_, base_->pool.plan(), storage_.geometry.is_packed());
}

Engine::Engine(std::shared_ptr<Foundation> base, const Options& options,
               const Superblock& superblock, Sequence last)
    : base_(std::move(base)),
      options_(options),
      format_version_at_open_(superblock.version),
      generation_at_open_(superblock.generation),
      storage_{superblock.geometry, base_->state, base_->pool, base_->disk, space_,
               reclaimer_,          cache_},
      parts_{{tree_, timeline_, scheduler_, committer_, wal_, reserve_, full_},
             checkpointer_,
             history_},
      reclaimer_(base_->commons->retired),
      cache_(base_->commons->cache, base_->pool),
      space_(base_->disk, base_->pool, base_->state, superblock,
             [this](const TreeRoot& root) -> Result<BlockSet> {
               Result<Census> census = take_census(storage_, root);
               DELTALEAF_TRY(census);
               return std::move(census->blocks);
             }),
      reserve_(base_->disk, space_, base_->pool, superblock.reserve, !superblock.wal.runs.empty()),
      full_(base_->state, space_, reserve_),
      wal_(base_->disk, base_->pool, superblock.store_id, superblock.wal, last,
           superblock.geometry.compression),
      timeline_(base_->state, superblock.complete, *options.clock),
      tree_(storage_),
      history_(storage_, timeline_),
      reads_(tree_, history_, timeline_.clock(), base_->commons->scanners),
      reader_(reads_),
      twig_logs_(tree_, base_->commons->split, options),
      limits_(tree_, base_->commons->split, twig_logs_, has_workers() ? flusher_count() : 0),
      scheduler_(tree_, history_, timeline_, limits_, twig_logs_, flusher_count()),
      committer_(tree_, timeline_, wal_, full_, options.wal),
      policy_(options, superblock.geometry, base_->pool.plan()),
      checkpointer_(parts_, history_, policy_, superblock),
      pacer_(parts_, checkpointer_, limits_, base_->commons->split, sharing(), reads_,
             has_workers()),
      driver_(parts_, pacer_, reader_, limits_, options),
      settings_(tree_.rules, timeline_, reader_, driver_, options_),
      writer_(parts_, driver_, pacer_, checkpointer_, settings_),
      workers_(parts_, checkpointer_, pacer_) {
  reads_.on_demand([this] { pacer_.rebalance(); });
}

Status Engine::recover(const Superblock& superblock, const WalSurvey& survey,
                       ToleratedDamage tolerated) {
  if (const Status opened = tree_.open(superblock.root); !opened) {
    // What the WAL holds can still be saved.
    DELTALEAF_TRY(tolerate(opened, tolerated, "every key from before the last checkpoint is lost"));
    DELTALEAF_TRY(tree_.open({}));
  }
  tree_.rules.set_features(superblock.features);
  const Sharing::Demand room(
      sharing(), std::min<std::uint64_t>(survey.change_bytes, base_->pool.capacity() / 4));
  Replay replay(parts_, limits_, policy_.reserve_bytes(checkpointer_.gauges()));
  DELTALEAF_TRY(replay.run(superblock, survey, tolerated));
  if (replay.ran_out_of_space()) full_.note();
  DELTALEAF_TRY(settings_.load());
  tree_.is_recovered = true;
  // So that the first write need not. Reads need no map, and a write will hear of a failure.
  if (!options_.read_only) static_cast<void>(space_.load_if_small());
  return {};
}

Status Engine::replay_more(const Superblock& superblock, const WalSurvey& survey) {
  return Replay(parts_, limits_, 0).run(superblock, survey, nullptr);
}

Status Engine::start_workers() {
  Executor& executor = base_->commons->executor;
  if (EventQueue& events = state().monitor.events; events.has_handler() && has_threads()) {
    DELTALEAF_TRY(executor.start());
    events.start(executor);
  }
  if (has_workers()) {
    DELTALEAF_TRY(workers_.start(
        executor,
        {.flushers = flusher_count(),
         .sync_interval = options_.wal ? std::optional(options_.sync_interval) : std::nullopt,
         .has_own_clock = *options_.clock != nullptr}));
  }
  if (sharing() != nullptr) sharing()->join(pacer_);
  return {};
}

void Engine::stop_workers() {
  if (sharing() != nullptr) sharing()->leave(pacer_);
  workers_.stop();
}

Status Engine::take_checkpoint() {
  DELTALEAF_TRY(state().check_writable());
  return checkpointer_.checkpoint(checkpointer_.lock(), CheckpointDepth::full);
}

Status Engine::sync() {
  if (!options_.wal) {
    pacer_.upkeep().wake_within(std::chrono::seconds(1));
    return take_checkpoint();
  }
  DELTALEAF_TRY(state().check_writable());
  DELTALEAF_TRY(committer_.make_durable(timeline_.last()));
  pacer_.after_commit();
  return {};
}

Status Engine::review_failure(Status failure) {
  if (state().in_forked_child()) return failure;
  if (may_be_overtaken && failed_with(failure, ErrorCode::corruption)) {
    const Epochs::Guard reading = reclaimer_.protect_blocks();
    if (state().refuses_reads()) return state().why_closed();
    const Result<std::optional<Superblock>> now = find_superblock(base_->disk, base_->pool);
    if (now && *now && (*now)->generation != generation_at_open_) {
      return Error(ErrorCode::conflict,
                   "a writer has reused what this reader needs, since the reader could not "
                   "register; call refresh(), and try again");
    }
  }
  state().monitor.note(failure);
  state().monitor.events.deliver_if_threadless();
  return failure;
}

Status Engine::close(bool is_last) noexcept {
  if (state().in_forked_child()) return {};
  const std::lock_guard lock(close_mutex_);
  if (!state().begin_closing()) return {};
  committer_.exclusion().wake_waiters();
  state().finish_closing();
  reads_.close();
  const auto save = [&] { return catch_bad_alloc([&] { return write_last_checkpoint(); }); };
  Status status = options_.read_only ? Status{} : save();
  // The caller has no second try.
  if (failed_with(status, ErrorCode::out_of_memory)) status = save();
  stop_workers();
  {
    // The handler may ask for the stats, or use other stores.
    const lock_order::DeviceCall programs_code;
    state().monitor.events.stop();
  }

  const std::lock_guard stats_lock(stats_mutex_);
  is_closed_ = true;
  static_cast<void>(catch_bad_alloc([&] {
    final_stats_ = std::make_unique<Stats>(read_stats());
    return Status{};
  }));
  free_memory(is_last);
  lease.reset();
  base_->disk.close();
  return status;
}

Status Engine::write_last_checkpoint() {
  // If the rest fails, the WAL should at least hold every commit.
  DELTALEAF_TRY(committer_.make_durable(timeline_.last()));
  const CheckpointLock lock = checkpointer_.lock();
  // An open bulk load is undone by leaving the checkpoint that it began with.
  if (state().in_overhaul()) return state().check_device_writable();
  DELTALEAF_TRY(checkpointer_.checkpoint(lock, CheckpointDepth::final));
  checkpointer_.tail(lock).before_closing();
  DELTALEAF_TRY(space_.truncate(checkpointer_.writer(lock).superblock().device_blocks));
  // Closing should not take long. What is left costs only flash, until it is reused.
  space_.clear_stale_blocks(Space::Stale::all, 16 * Space::kStalePiecesAtOnce);
  return {};
}

// What stays is the leaves that open cursors rest on.
void Engine::free_memory(bool is_last) {
  committer_.forget_recent_writes();
  scheduler_.close();
  wal_.close();
  history_.close();
  tree_.close();
  space_.unload();
  cache_.close();
  reclaimer_.collect_all();
  if (sharing() == nullptr && is_last) base_->commons->close();
  if (final_stats_) final_stats_->memory = read_memory();
}

Stats::Memory Engine::read_memory() const {
  const Pool& pool = base_->pool;
  const Arena::Account& own = pool.account();
  if (sharing() == nullptr) return {pool.capacity(), pool.used(), pool.peak(), 0, cache_.bytes()};
  return {pool.capacity(), own.used, own.peak, 0, own.cached};
}

Stats Engine::stats() {
  if (state().in_forked_child()) return {};
  const std::lock_guard lock(stats_mutex_);
  if (!is_closed_) return read_stats();
  return final_stats_ ? *final_stats_ : Stats{};
}

Stats Engine::read_stats() {
  Stats stats;
  stats.memory = read_memory();
  state().monitor.report(stats);
  stats.format_version = checkpointer_.format_version();
  stats.format_version_at_open = format_version_at_open_;
  stats.page_size = storage_.geometry.page_size;
  stats.max_key_size = storage_.geometry.max_key_size;
  stats.compression = storage_.geometry.compression;
  stats.log_blocks = storage_.geometry.log_blocks;
  stats.read_only = !state().check_device_writable();
  stats.out_of_space = state().is_full();
  stats.commits = committer_.commits();
  stats.user_bytes = committer_.user_bytes();
  base_->disk.report(stats);
  stats.log_appends = scheduler_.counters().log_appends;
  stats.rebases = scheduler_.counters().rebases;
  stats.twig_log_appends = scheduler_.counters().twig_log_appends;
  stats.twig_log_drains = scheduler_.counters().twig_log_drains;
  stats.checkpoints = checkpointer_.checkpoints();
  stats.cuts = history_.kept();
  stats.write_stalls = pacer_.write_stalls();
  stats.cache_hits = reads_.hits.total();
  stats.cache_misses = reads_.misses();
  stats.deltas_skipped = reads_.deltas_skipped.total();
  stats.operands_read = reads_.operands_read.total();
  stats.records_expired = scheduler_.counters().records_expired;
  stats.open_snapshots = timeline_.open_snapshots();
  {
    const std::lock_guard latch(tree_.latch());
    const TreeRoot root = tree_.stored_root();
    stats.leaves = root.leaves;
    stats.page_bytes = root.page_bytes;
    stats.memory.deltas =
        tree_.queue().bytes() - std::min(tree_.queue().bytes(), tree_.queue().held_bytes());
  }
  space_.report(stats.space);
  stats.space.wal = wal_.blocks_held() * kBlockSize;
  stats.space.reserve = reserve_.run().blocks * kBlockSize;
  return stats;
}

Result<std::unique_ptr<BulkLoad>> begin_bulk_load(const std::shared_ptr<Engine>& engine) {
  return BulkLoad::begin(engine, {engine->maintenance(), engine->pacer(), engine->writer(),
                                  engine->reader(), engine->settings()});
}

}  // namespace deltaleaf::internal
