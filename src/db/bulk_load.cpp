#include "db/bulk_load.h"

#include "db/catalog.h"
#include "db/writes.h"
#include "deltaleaf/bulk_loader.h"
#include "format/changes.h"
#include "format/stored_key.h"

namespace deltaleaf {
namespace internal {
namespace {

constexpr std::size_t kCommitSize = 4 * kKiB;
constexpr Commit kTerms{.through_gate = true};

Error ended() { return {ErrorCode::closed, "the bulk load has ended"}; }

}  // namespace

Result<std::unique_ptr<BulkLoad>> BulkLoad::begin(std::shared_ptr<Engine> engine) {
  const Epochs::Guard call = engine->enter();
  Result<std::unique_ptr<Committer::Gate>> gate = Committer::Gate::close(engine->committer);
  DELTALEAF_TRY(gate);
  if (engine->full.is_full()) {
    DELTALEAF_TRY(engine->upkeep.admit_put());
  }
  Result<std::unique_ptr<Overhaul>> overhaul = Overhaul::begin(*engine, std::move(*gate));
  DELTALEAF_TRY(overhaul);
  return std::unique_ptr<BulkLoad>(new BulkLoad(std::move(engine), std::move(*overhaul)));
}

Status BulkLoad::check_active() {
  if (!overhaul_) return ended();
  return engine_->check_writable();
}

Status BulkLoad::end_on_failure(Status status) {
  if (!status) overhaul_.reset();
  return status;
}

Result<Tree> BulkLoad::create_tree(std::string_view name) {
  const Epochs::Guard call = engine_->enter();
  DELTALEAF_TRY(check_active());
  if (const auto created = created_.find(name); created != created_.end()) return created->second;
  const Timeline::Registration before(engine_->timeline);
  Result<Tree> tree = find_tree(engine_->reader, before.moment(), name);
  if (tree || tree.error().code() != ErrorCode::not_found) return tree;
  const auto last = read_tree(engine_->reader, before.moment(), last_tree_key());
  DELTALEAF_TRY(last);
  tree = add_tree(name,
                  {std::max<std::uint32_t>(last->value_or(Tree{}).id, engine_->last_loaded_tree)},
                  changes_);
  DELTALEAF_TRY(tree);
  engine_->last_loaded_tree = tree->id;
  created_.emplace(name, *tree);
  known_trees_.insert(tree->id);
  DELTALEAF_TRY(submit_if_full());
  return tree;
}

Status BulkLoad::put(Tree tree, std::string_view key, std::string_view value) {
  const Epochs::Guard call = engine_->enter();
  DELTALEAF_TRY(check_active());
  DELTALEAF_TRY(check_sizes(key, value));
  if (!known_trees_.contains(tree.id)) {
    DELTALEAF_TRY(check_tree_exists(engine_->reader,
                                    Timeline::Registration(engine_->timeline).moment(), tree));
    known_trees_.insert(tree.id);
  }
  if (value.size() > engine_->geometry.max_inline_value()) {
    DELTALEAF_TRY(submit());
    return end_on_failure(write_one(*engine_, tree, {key, value}, kTerms));
  }
  append_change(changes_, TreePrefix(tree).view(), {key, value});
  return submit_if_full();
}

Status BulkLoad::put_stored(const Record& record) {
  DELTALEAF_TRY(check_active());
  append_change(changes_, {}, record);
  return submit_if_full();
}

Status BulkLoad::submit_if_full() { return changes_.size() < kCommitSize ? Status{} : submit(); }

Status BulkLoad::submit() {
  overhaul_->gate().claim_for_this_thread();
  if (changes_.empty()) return {};
  const Status status = write_changes(*engine_, changes_, kTerms, false);
  changes_.clear();
  return end_on_failure(status);
}

Status BulkLoad::commit() {
  const Epochs::Guard call = engine_->enter();
  if (!overhaul_) return ended();
  DELTALEAF_TRY(end_on_failure(check_active()));
  DELTALEAF_TRY(submit());
  Status status = overhaul_->commit();
  overhaul_.reset();
  return status;
}

}  // namespace internal

BulkLoader::BulkLoader(std::unique_ptr<internal::BulkLoad> load) : load_(std::move(load)) {}
BulkLoader::BulkLoader(BulkLoader&& other) noexcept = default;

BulkLoader& BulkLoader::operator=(BulkLoader&& other) noexcept {
  BulkLoader taken(std::move(other));
  std::swap(load_, taken.load_);
  return *this;
}

BulkLoader::~BulkLoader() {
  // Ending it takes locks, which a forked child may never get.
  if (load_ && load_->in_forked_child()) static_cast<void>(load_.release());
}

Result<Tree> BulkLoader::create_tree(std::string_view name) {
  return load_ ? load_->create_tree(name) : internal::ended();
}

Status BulkLoader::put(Tree tree, std::string_view key, std::string_view value) {
  return load_ ? load_->put(tree, key, value) : internal::ended();
}

Status BulkLoader::commit() { return load_ ? load_->commit() : internal::ended(); }

}  // namespace deltaleaf
