// The public Db. Each call checks that the store is open, and hands over to the part that does it.

#include "deltaleaf/db.h"

#include "api/access.h"
#include "api/cursor_state.h"
#include "engine/copy.h"
#include "engine/open.h"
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

// Runs `call` so that close() waits for it.
template <class Call>
auto while_open(const std::shared_ptr<Engine>& engine, Call call) -> decltype(call()) {
  if (!engine) return closed_error();
  const Epochs::Guard entered = engine->state().enter();
  DELTALEAF_TRY(engine->state().check_open());
  return call();
}

Status take_checkpoint(Engine& engine) {
  DELTALEAF_TRY(engine.state().check_writable());
  Checkpointer& checkpointer = engine.maintenance().checkpointer;
  return checkpointer.checkpoint(checkpointer.lock(), CheckpointDepth::full);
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

}  // namespace

std::string_view version() { return DELTALEAF_VERSION; }

Result<Db> Db::open(const std::filesystem::path& path, const Options& options) {
  Result<std::shared_ptr<Engine>> engine = open_engine(path, options);
  DELTALEAF_TRY(engine);
  return Db(std::move(*engine));
}

Result<Db> Db::open(std::shared_ptr<Device> device, const Options& options) {
  Result<std::shared_ptr<Engine>> engine = open_engine(std::move(device), options);
  DELTALEAF_TRY(engine);
  return Db(std::move(*engine));
}

Db::Db(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}
Db::Db(Db&& other) noexcept = default;
Db::~Db() { static_cast<void>(close()); }

Db& Db::operator=(Db&& other) noexcept {
  Db taken(std::move(other));
  std::swap(engine_, taken.engine_);
  return *this;
}

Status Db::put(Tree tree, std::string_view key, std::string_view value, WriteOptions options) {
  return while_open(engine_, [&] {
    if (options.ttl.count() != 0 || options.expires_at) [[unlikely]] {
      return write_step(*engine_, tree, key, {.bytes = value}, options);
    }
    return engine_->writer().write_one(tree, {key, value, Kind::put}, {.sync = options.sync});
  });
}

Status Db::merge(Tree tree, std::string_view key, std::string_view operand, WriteOptions options) {
  return while_open(engine_, [&] {
    return write_step(*engine_, tree, key, {Step::Type::operand, operand}, options);
  });
}

Status Db::remove(Tree tree, std::string_view key, WriteOptions options) {
  return while_open(engine_, [&] {
    if (engine_->writer().is_long(key)) [[unlikely]] {
      WriteBatch batch;
      batch.remove(tree, key);
      return write(batch, {.sync = options.sync});
    }
    return engine_->writer().write_one(tree, {key, {}, Kind::remove}, {.sync = options.sync});
  });
}

Status Db::write(const WriteBatch& batch, WriteOptions options) {
  return while_open(engine_, [&] {
    DELTALEAF_TRY(Access::refusal(batch));
    const std::string_view changes = Access::changes(batch);
    Step expiry;
    DELTALEAF_TRY(ask_for({options.ttl, options.expires_at}, expiry));
    if (!changes.empty())
      return engine_->batch_commit().run(changes, {.sync = options.sync}, expiry);
    return options.sync && engine_->options().wal ? sync() : engine_->state().check_writable();
  });
}

std::size_t Db::max_batch_size() const { return engine_ ? engine_->writer().max_batch_size() : 0; }

Status Db::remove_range(Tree tree, const KeyRange& range) {
  return while_open(engine_, [&] {
    const Writer& writer = engine_->writer();
    if (!writer.is_long_bound(range.begin) && !writer.is_long_bound(range.end.value_or(""))) {
      return range_removal(*engine_).remove_range(tree, range);
    }
    WriteBatch batch;
    batch.remove_range(tree, range);
    return write(batch);
  });
}

Transaction Db::begin_transaction() {
  return Access::make<Transaction>(engine_ ? std::make_shared<TransactionState>(engine_) : nullptr);
}

Result<BulkLoader> Db::begin_bulk_load() {
  if (!engine_) return closed_error();
  Result<std::unique_ptr<BulkLoad>> load = internal::begin_bulk_load(engine_);
  DELTALEAF_TRY(load);
  return Access::make<BulkLoader>(std::move(*load));
}

Result<std::optional<std::string>> Db::get(Tree tree, std::string_view key) const {
  return get_from(*this, tree, key);
}

Result<bool> Db::get_into(Tree tree, std::string_view key, std::string& value) const {
  if (!engine_) return closed_error();
  const RecordKey stored(engine_->storage().geometry, tree, key);
  Timeline& timeline = engine_->timeline();
  // One key needs no snapshot, unless its tree may be hidden, or a flush overtakes the read.
  const Moment now(timeline.visible());
  const bool may_be_hidden =
      tree != Tree{} && engine_->maintenance().tree.rules.may_hide_at(now.sequence);
  const Result<Reader::Found> found =
      may_be_hidden ? Reader::Found::too_late : engine_->reader().get(now, stored.view(), value);
  DELTALEAF_TRY(found);
  if (*found == Reader::Found::too_late) [[unlikely]] {
    return View(engine_).get(tree, stored.view(), value);
  }
  return *found == Reader::Found::yes;
}

Result<Estimate> Db::estimate(Tree tree, const KeyRange& range) const {
  return while_open(engine_, [&]() -> Result<Estimate> {
    const Result<bool> hidden =
        is_hidden(engine_->reader(), Timeline::Registration(engine_->timeline()).moment(), tree);
    DELTALEAF_TRY(hidden);
    return *hidden ? Estimate{} : internal::estimate(engine_->reader().path(), tree, range);
  });
}

Cursor Db::cursor(const CursorOptions& options) const {
  return Access::make<Cursor>(engine_ ? std::make_unique<CursorState>(engine_, options) : nullptr);
}

Snapshot Db::snapshot() const {
  return Access::make<Snapshot>(engine_ ? std::make_shared<View>(engine_) : nullptr);
}

Result<Tree> Db::create_tree(std::string_view name) {
  return while_open(engine_, [&] { return create_named_tree(*engine_, name, nullptr); });
}

Result<Tree> Db::create_tree(std::string_view name, const TreeOptions& options) {
  return while_open(engine_, [&]() -> Result<Tree> {
    DELTALEAF_TRY(check_tree_options(options, "the tree " + quoted(name)));
    return create_named_tree(*engine_, name, &options);
  });
}

Result<std::string> Db::merge_operator_name(Tree tree) const {
  return while_open(engine_, [&]() -> Result<std::string> {
    const TreeRules::Rule& rule = engine_->maintenance().tree.rules.of(tree);
    return rule.is_recorded ? rule.merge_operator.name : std::string();
  });
}

Status Db::drop_tree(std::string_view name) {
  return while_open(engine_, [&] { return range_removal(*engine_).drop_tree(name); });
}

Status Db::sync() {
  return while_open(engine_, [&] {
    if (!engine_->options().wal) return take_checkpoint(*engine_);
    DELTALEAF_TRY(engine_->state().check_writable());
    DELTALEAF_TRY(engine_->maintenance().committer.make_durable(engine_->timeline().last()));
    engine_->pacer().after_commit();
    return Status{};
  });
}

Status Db::checkpoint() {
  return while_open(engine_, [&] {
    DELTALEAF_TRY(engine_->state().check_writable());
    Status swept = engine_->pacer().sweep();
    if (!swept && !failed_with(swept, ErrorCode::no_space)) return swept;
    return take_checkpoint(*engine_);
  });
}

Status Db::backup(const std::filesystem::path& copy, const Progress& progress) const {
  return while_open(engine_, [&] { return copy_store(*engine_, copy, nullptr, progress); });
}

Status Db::backup(std::shared_ptr<Device> copy, const Progress& progress) const {
  return while_open(engine_,
                    [&] { return copy_store(*engine_, std::move(copy), nullptr, progress); });
}

Status Db::backup_as(Compression compression, const std::filesystem::path& copy,
                     const Progress& progress) const {
  return while_open(engine_,
                    [&] { return copy_store(*engine_, copy, nullptr, progress, compression); });
}

Status Db::backup_as(Compression compression, std::shared_ptr<Device> copy,
                     const Progress& progress) const {
  return while_open(engine_, [&] {
    return copy_store(*engine_, std::move(copy), nullptr, progress, compression);
  });
}

Status Db::compact(const Progress& progress) {
  return while_open(engine_, [&] {
    return internal::compact(engine_->maintenance(), engine_->pacer(), progress);
  });
}

Status Db::shrink(const Progress& progress) {
  return while_open(engine_, [&] { return internal::shrink(engine_->maintenance(), progress); });
}

Status Db::verify() const {
  VerifyReport report;
  return verify(report);
}

Status Db::verify(VerifyReport& report, const Progress& progress) const {
  return while_open(engine_, [&] {
    const MaintenanceParts& parts = engine_->maintenance();
    return internal::verify(parts.tree, parts.checkpointer, engine_->reader().path().loader, report,
                            progress);
  });
}

Result<ExtentReport> Db::inspect(Tree tree, std::string_view key) const {
  return while_open(engine_, [&] {
    return internal::inspect(engine_->reader(),
                             Timeline::Registration(engine_->timeline()).moment(), tree, key);
  });
}

Stats Db::stats() const { return engine_ ? engine_->stats() : Stats{}; }

Status Db::close() { return engine_ ? engine_->close() : Status{}; }

Result<SalvageReport> salvage(const std::filesystem::path& store, const std::filesystem::path& copy,
                              const Options& options, const Progress& progress) {
  SalvageReport report;
  const Options reading{.memory_budget = options.memory_budget,
                        .read_only = true,
                        .direct_io = options.direct_io,
                        .io_uring = options.io_uring};
  const auto engine = open_engine(store, reading, {.tolerated = &report.notes});
  DELTALEAF_TRY(engine);
  DELTALEAF_TRY(copy_store(**engine, copy, &report, progress));
  return report;
}

}  // namespace deltaleaf
