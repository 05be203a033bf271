// The public Db. Each call checks that the store is open, and hands over to the part that does it.

#include "deltaleaf/db.h"

#include "api/access.h"
#include "api/cursor_state.h"
#include "api/engine_of.h"
#include "engine/copy.h"
#include "engine/exit_sync.h"
#include "format/stored_key.h"
#include "ops/catalog_edit.h"
#include "ops/compact.h"
#include "ops/estimate.h"
#include "ops/inspect.h"
#include "ops/range_removal.h"
#include "ops/shrink.h"
#include "ops/verify.h"
#include "tree/read/catalog.h"

namespace deltaleaf {
namespace {

using namespace internal;  // NOLINT(google-build-using-namespace)

template <class Call>
Status commit(const Db& db, const WriteOptions& options, Call call) {
  return while_open(db, [&](Engine& engine) {
    const Stopwatch timed = time_commit(engine, options);
    return call(engine);
  });
}

// Such work may leave stale blocks behind, and no commit that would wake the workers.
template <class Call>
Status upkeep(const Db& db, Call call) {
  return while_open(db, [&](Engine& engine) {
    Status status = call(engine);
    engine.pacer().upkeep().wake_within(std::chrono::seconds(1));
    return status;
  });
}

RangeRemoval range_removal(Engine& engine) {
  return {engine.maintenance(), engine.writer(), engine.reader()};
}

Result<Tree> create_named_tree(Engine& engine, std::string_view name, const TreeOptions* options) {
  DELTALEAF_TRY(check_tree_name(name));
  Tree tree;
  const auto plan = [&](CatalogEdit& edit, std::string& changes) -> Status {
    const Result<std::optional<Tree>> existing = edit.read(tree_name_key(name));
    DELTALEAF_TRY(existing);
    const Result<Tree> found = *existing ? **existing : edit.take_id(changes);
    DELTALEAF_TRY(found);
    tree = *found;
    if (!*existing) name_tree(name, tree, changes);
    return {};
  };
  DELTALEAF_TRY(CatalogEdit::run(engine.maintenance(), engine.writer(), engine.reader(),
                                 {.sync = true}, plan));
  DELTALEAF_TRY(engine.settings().adopt(name, tree, options));
  return tree;
}

Status write_step(Engine& engine, Tree tree, std::string_view key, Step step,
                  const WriteOptions& options) {
  DELTALEAF_TRY(ask_for({options.ttl, options.expires_at}, step));
  return engine.writer().write_step(tree, key, step, {.sync = options.sync});
}

Status write_batch(Engine& engine, const WriteBatch& batch, const WriteOptions& options) {
  DELTALEAF_TRY(Access::refusal(batch));
  const std::string_view changes = Access::changes(batch);
  Step expiry;
  DELTALEAF_TRY(ask_for({options.ttl, options.expires_at}, expiry));
  if (!changes.empty()) return engine.batch_commit().run(changes, {.sync = options.sync}, expiry);
  return options.sync && engine.options().wal ? engine.sync() : engine.state().check_writable();
}

Result<bool> get_newest(const std::shared_ptr<Engine>& engine, Tree tree, std::string_view key,
                        std::string& value) {
  const Stopwatch timed(engine->state().monitor.gets);
  const RecordKey stored(engine->storage().geometry, tree, key);
  // One key needs no snapshot, unless its tree may be hidden, or a flush overtakes the read.
  const Moment now(engine->timeline().visible());
  const bool may_be_hidden =
      tree != Tree{} && engine->maintenance().tree.rules.may_hide_at(now.sequence);
  const Result<Reader::Found> found =
      may_be_hidden ? Reader::Found::too_late : engine->reader().get(now, stored.view(), value);
  if (!found) [[unlikely]] {
    return engine->review(found.status());
  }
  if (*found == Reader::Found::too_late) [[unlikely]] {
    return engine->review(View(engine).find(tree, stored.view(), value));
  }
  return *found == Reader::Found::yes;
}

Result<Estimate> estimate_in(Engine& engine, Tree tree, const KeyRange& range) {
  const Result<bool> hidden =
      is_hidden(engine.reader(), Timeline::Registration(engine.timeline()).moment(), tree);
  DELTALEAF_TRY(hidden);
  return *hidden ? Estimate{} : internal::estimate(engine.reader().path(), tree, range);
}

Status add_tree_sizes(Engine& engine, Stats& stats) {
  const Timeline::Registration now(engine.timeline());
  Result<std::vector<std::string>> names = list_trees(engine.reader(), now.moment());
  DELTALEAF_TRY(names);
  names->insert(names->begin(), "");
  for (std::string& name : *names) {
    const Result<Tree> tree =
        name.empty() ? Tree{} : find_tree(engine.reader(), now.moment(), name);
    DELTALEAF_TRY(tree);
    const Result<Estimate> size = estimate_in(engine, *tree, {});
    DELTALEAF_TRY(size);
    stats.trees.push_back({std::move(name), size->keys, size->bytes});
  }
  return {};
}

}  // namespace

std::string_view version() { return DELTALEAF_VERSION; }

template <class Place>
Result<Db> Db::open_at(Place place, const Options& options) {
  Result<Site> site = Site::on(std::move(place), options);
  DELTALEAF_TRY(site);
  Db db;
  if (options.read_only) {
    Result<std::shared_ptr<Follower>> follower = Follower::open(std::move(*site));
    DELTALEAF_TRY(follower);
    db.follower_ = std::move(*follower);
    return db;
  }
  Result<std::shared_ptr<Engine>> engine = open_writer(*site);
  if (!engine) return site->cannot_open(engine.error());
  sync_at_exit(*engine);
  db.engine_ = std::move(*engine);
  return db;
}

Result<Db> Db::open(const std::filesystem::path& path, const Options& options) {
  return open_at(path, options);
}

Result<Db> Db::open(std::shared_ptr<Device> device, const Options& options) {
  return open_at(std::move(device), options);
}

Db::Db(Db&& other) noexcept = default;
Db::~Db() { static_cast<void>(close()); }

Db& Db::operator=(Db&& other) noexcept {
  Db taken(std::move(other));
  std::swap(engine_, taken.engine_);
  std::swap(follower_, taken.follower_);
  return *this;
}

Status Db::put(Tree tree, std::string_view key, std::string_view value, WriteOptions options) {
  return commit(*this, options, [&](Engine& engine) {
    if (options.ttl.count() != 0 || options.expires_at) [[unlikely]] {
      return write_step(engine, tree, key, {.bytes = value}, options);
    }
    return engine.writer().write_one(tree, {key, value, Kind::put}, {.sync = options.sync});
  });
}

Status Db::merge(Tree tree, std::string_view key, std::string_view operand, WriteOptions options) {
  return commit(*this, options, [&](Engine& engine) {
    return write_step(engine, tree, key, {Step::Type::operand, operand}, options);
  });
}

Status Db::remove(Tree tree, std::string_view key, WriteOptions options) {
  return commit(*this, options, [&](Engine& engine) {
    if (engine.writer().is_long(key)) [[unlikely]] {
      WriteBatch batch;
      batch.remove(tree, key);
      return write_batch(engine, batch, {.sync = options.sync});
    }
    return engine.writer().write_one(tree, {key, {}, Kind::remove}, {.sync = options.sync});
  });
}

Status Db::write(const WriteBatch& batch, WriteOptions options) {
  return commit(*this, options,
                [&](Engine& engine) { return write_batch(engine, batch, options); });
}

std::size_t Db::max_batch_size() const {
  const EngineOf engine(*this);
  return engine.get() ? engine.get()->writer().max_batch_size() : 0;
}

Status Db::remove_range(Tree tree, const KeyRange& range) {
  return commit(*this, {}, [&](Engine& engine) {
    const Writer& writer = engine.writer();
    if (!writer.is_long_bound(range.begin) && !writer.is_long_bound(range.end.value_or(""))) {
      return range_removal(engine).remove_range(tree, range);
    }
    WriteBatch batch;
    batch.remove_range(tree, range);
    return write_batch(engine, batch, {});
  });
}

Transaction Db::begin_transaction() {
  const EngineOf engine(*this);
  return Access::make<Transaction>(engine.get() ? std::make_shared<TransactionState>(engine.get())
                                                : nullptr);
}

Result<BulkLoader> Db::begin_bulk_load() {
  const EngineOf engine(*this);
  if (!engine.get()) return closed_error();
  Result<std::unique_ptr<BulkLoad>> load = internal::begin_bulk_load(engine.get());
  DELTALEAF_TRY(load);
  return Access::make<BulkLoader>(std::move(*load));
}

Result<std::optional<std::string>> Db::get(Tree tree, std::string_view key) const {
  return get_from(*this, tree, key);
}

Result<bool> Db::get_into(Tree tree, std::string_view key, std::string& value) const {
  if (engine_) return get_newest(engine_, tree, key, value);
  if (!follower_) return closed_error();
  return follower_->with_engine(
      [&](const std::shared_ptr<Engine>& engine) { return get_newest(engine, tree, key, value); });
}

Result<Estimate> Db::estimate(Tree tree, const KeyRange& range) const {
  return while_open(*this, [&](Engine& engine) { return estimate_in(engine, tree, range); });
}

Cursor Db::cursor(const CursorOptions& options) const {
  const EngineOf engine(*this);
  return Access::make<Cursor>(engine.get() ? std::make_unique<CursorState>(engine.get(), options)
                                           : nullptr);
}

Snapshot Db::snapshot() const {
  const EngineOf engine(*this);
  return Access::make<Snapshot>(engine.get() ? std::make_shared<View>(engine.get()) : nullptr);
}

Status Db::refresh() {
  if (follower_) return follower_->refresh();
  return engine_ ? engine_->state().check_open() : closed_error();
}

Result<Tree> Db::create_tree(std::string_view name) {
  return while_open(*this,
                    [&](Engine& engine) { return create_named_tree(engine, name, nullptr); });
}

Result<Tree> Db::create_tree(std::string_view name, const TreeOptions& options) {
  Result<Tree> tree = while_open(*this, [&](Engine& engine) -> Result<Tree> {
    DELTALEAF_TRY(check_tree_options(options, "the tree " + quoted(name)));
    return create_named_tree(engine, name, &options);
  });
  if (tree && follower_) follower_->keep_tree_options(name, options);
  return tree;
}

Result<std::string> Db::merge_operator_name(Tree tree) const {
  return while_open(*this, [&](Engine& engine) -> Result<std::string> {
    const TreeRules::Rule& rule = engine.maintenance().tree.rules.of(tree);
    return rule.is_recorded ? rule.merge_operator.name : std::string();
  });
}

Status Db::drop_tree(std::string_view name) {
  return upkeep(*this, [&](Engine& engine) { return range_removal(engine).drop_tree(name); });
}

Status Db::sync() {
  return while_open(*this, [](Engine& engine) { return engine.sync(); });
}

Status Db::checkpoint() {
  return upkeep(*this, [](Engine& engine) {
    DELTALEAF_TRY(engine.state().check_writable());
    Status swept = engine.pacer().sweep().status();
    if (!swept && !failed_with(swept, ErrorCode::no_space)) return swept;
    return engine.take_checkpoint();
  });
}

Status Db::backup(const std::filesystem::path& copy, const Progress& progress) const {
  return while_open(*this,
                    [&](Engine& engine) { return copy_store(engine, copy, nullptr, progress); });
}

Status Db::backup(std::shared_ptr<Device> copy, const Progress& progress) const {
  return while_open(*this, [&](Engine& engine) {
    return copy_store(engine, std::move(copy), nullptr, progress);
  });
}

Status Db::backup_as(Compression compression, const std::filesystem::path& copy,
                     const Progress& progress) const {
  return while_open(*this, [&](Engine& engine) {
    return copy_store(engine, copy, nullptr, progress, compression);
  });
}

Status Db::backup_as(Compression compression, std::shared_ptr<Device> copy,
                     const Progress& progress) const {
  return while_open(*this, [&](Engine& engine) {
    return copy_store(engine, std::move(copy), nullptr, progress, compression);
  });
}

Status Db::compact(const Progress& progress) {
  return upkeep(*this, [&](Engine& engine) {
    return internal::compact(engine.maintenance(), engine.pacer(), progress);
  });
}

Status Db::shrink(const Progress& progress) {
  return upkeep(*this,
                [&](Engine& engine) { return internal::shrink(engine.maintenance(), progress); });
}

Status Db::verify() const {
  VerifyReport report;
  return verify(report);
}

Status Db::verify(VerifyReport& report, const Progress& progress) const {
  return upkeep(*this, [&](Engine& engine) {
    const MaintenanceParts& parts = engine.maintenance();
    return internal::verify(parts.tree, parts.checkpointer, engine.reader().path().loader, report,
                            progress);
  });
}

Result<ExtentReport> Db::inspect(Tree tree, std::string_view key) const {
  return while_open(*this, [&](Engine& engine) {
    return internal::inspect(engine.reader(), Timeline::Registration(engine.timeline()).moment(),
                             tree, key);
  });
}

Stats Db::stats() const {
  const EngineOf engine(*this);
  return engine.get() ? engine.get()->stats() : Stats{};
}

Result<Stats> Db::stats_with_trees() const {
  return while_open(*this, [](Engine& engine) -> Result<Stats> {
    Stats stats = engine.stats();
    DELTALEAF_TRY(add_tree_sizes(engine, stats));
    return stats;
  });
}

Status Db::close() {
  if (follower_) follower_->close();
  if (!engine_) return {};
  Status closed = engine_->close();
  forget_at_exit(*engine_);
  return closed;
}

Result<SalvageReport> salvage(const std::filesystem::path& store, const std::filesystem::path& copy,
                              const Options& options, const Progress& progress) {
  SalvageReport report;
  Result<Site> site = Site::on(store, {.memory_budget = options.memory_budget,
                                       .read_only = true,
                                       .direct_io = options.direct_io,
                                       .io_uring = options.io_uring});
  DELTALEAF_TRY(site);
  MomentOpener opener(std::move(*site));
  const Result<std::shared_ptr<Engine>> engine = opener.open(&report.notes);
  if (!engine) return opener.site().cannot_open(engine.error());
  DELTALEAF_TRY(copy_store(**engine, copy, &report, progress));
  return report;
}

}  // namespace deltaleaf
