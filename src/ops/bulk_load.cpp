#include "ops/bulk_load.h"

#include "format/changes.h"
#include "ops/catalog_edit.h"
#include "ops/range_removal.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {

namespace {

constexpr std::size_t kLoadedAtOnce = 4 * kKiB;

Error name_is_taken(std::string_view name) {
  return {ErrorCode::conflict,
          "the tree " + quoted(name) + " was created while it was being loaded"};
}

}  // namespace

Error bulk_load_ended() { return {ErrorCode::closed, "the bulk load has ended"}; }

Result<std::unique_ptr<BulkLoad>> BulkLoad::begin(std::shared_ptr<void> store, const Parts& parts) {
  StoreState& state = parts.maintenance.tree.storage().state;
  const Epochs::Guard call = state.enter();
  std::unique_ptr<BulkLoad> load(new BulkLoad(std::move(store), parts));
  DELTALEAF_TRY(load->stop_writers());
  return load;
}

Status BulkLoad::stop_writers() {
  if (exclusion_) return {};
  Result<WriterExclusion::Hold> exclusion = parts_.maintenance.committer.exclusion().acquire();
  DELTALEAF_TRY(exclusion);
  exclusion_ = std::move(*exclusion);
  DELTALEAF_TRY(parts_.maintenance.committer.show_through(parts_.maintenance.timeline.last()));
  return state_.is_full() ? parts_.pacer.admit(0, true) : Status{};
}

Status BulkLoad::begin_overhaul() {
  DELTALEAF_TRY(submit());
  DELTALEAF_TRY(stop_writers());
  Result<std::unique_ptr<Overhaul>> overhaul =
      Overhaul::begin(parts_.maintenance, CheckpointDepth::full);
  DELTALEAF_TRY(overhaul);
  overhaul_ = std::move(*overhaul);
  return {};
}

Status BulkLoad::check_active() { return is_active_ ? state_.check_writable() : bulk_load_ended(); }

// A hidden tree that cannot be dropped now stays hidden, and goes at the next open.
void BulkLoad::end() noexcept {
  is_active_ = false;
  overhaul_.reset();
  exclusion_.reset();
  for (const Tree tree : std::exchange(hidden_, {})) {
    static_cast<void>(catch_bad_alloc([&] {
      const Epochs::Guard call = state_.enter();
      DELTALEAF_TRY(state_.check_writable());
      return RangeRemoval(parts_.maintenance, parts_.writer, parts_.reader).drop_hidden(tree);
    }));
  }
}

template <class Step>
Status BulkLoad::end_on_failure(Step step) {
  Status status = catch_bad_alloc(step);
  if (!status) end();
  return status;
}

Result<Tree> BulkLoad::create_tree(std::string_view name) {
  const Epochs::Guard call = state_.enter();
  DELTALEAF_TRY(check_active());
  if (const auto created = created_.find(name); created != created_.end()) return created->second;
  Result<Tree> tree =
      find_tree(parts_.reader, Timeline::Registration(parts_.maintenance.timeline).moment(), name);
  if (tree || tree.error().code() != ErrorCode::not_found) return tree;
  DELTALEAF_TRY(end_on_failure([&] {
    tree = overhaul_ ? make_tree_in_overhaul() : make_hidden_tree();
    DELTALEAF_TRY(tree);
    created_.emplace(name, *tree);
    known_trees_.insert(tree->id);
    return parts_.settings.adopt(name, *tree);
  }));
  return tree;
}

Result<Tree> BulkLoad::make_hidden_tree() {
  Tree tree;
  const auto plan = [&](CatalogEdit& edit, std::string& changes) -> Status {
    const Result<Tree> taken = edit.take_id(changes);
    DELTALEAF_TRY(taken);
    tree = *taken;
    append_change(changes, {}, {hidden_key(tree), {}});
    return {};
  };
  exclusion_.reset();
  hidden_.reserve(hidden_.size() + 1);
  parts_.maintenance.tree.rules.begin_hiding();
  DELTALEAF_TRY(CatalogEdit::run(parts_.maintenance, parts_.writer, parts_.reader, {}, plan));
  hidden_.push_back(tree);
  return tree;
}

Result<Tree> BulkLoad::make_tree_in_overhaul() {
  const auto last = read_tree(parts_.reader, overhaul_->before(), last_tree_key());
  DELTALEAF_TRY(last);
  Published<std::uint32_t>& loaded = parts_.writer.last_loaded_tree;
  Result<Tree> tree =
      take_tree_id({std::max<std::uint32_t>(last->value_or(Tree{}).id, loaded)}, changes_);
  if (tree) loaded = tree->id;
  return tree;
}

Status BulkLoad::admit_tree(Tree tree) {
  const auto check_exists = [&] {
    return check_tree_exists(parts_.reader,
                             Timeline::Registration(parts_.maintenance.timeline).moment(), tree);
  };
  DELTALEAF_TRY(check_exists());
  if (!overhaul_) {
    DELTALEAF_TRY(end_on_failure([&] { return begin_overhaul(); }));
    DELTALEAF_TRY(check_exists());
  }
  known_trees_.insert(tree.id);
  return {};
}

Status BulkLoad::put(Tree tree, std::string_view key, std::string_view value,
                     const Expiry& expiry) {
  const Epochs::Guard call = state_.enter();
  DELTALEAF_TRY(check_active());
  DELTALEAF_TRY(parts_.writer.check_sizes(key, value));
  Step put{.bytes = value};
  DELTALEAF_TRY(ask_for(expiry, put));
  if (!known_trees_.contains(tree.id)) {
    DELTALEAF_TRY(admit_tree(tree));
  }
  start_ttl(put, parts_.maintenance.timeline.clock());
  if (parts_.writer.is_large(value)) {
    DELTALEAF_TRY(submit());
    return end_on_failure([&] { return parts_.writer.write_step(tree, key, put, terms()); });
  }
  append_step_change(changes_, TreePrefix(tree).view(), key, put);
  return submit_if_full();
}

Status BulkLoad::begin_copy() {
  source_ = Writer::Source::store;
  return begin_overhaul();
}

Status BulkLoad::put_stored(const Record& record) {
  DELTALEAF_TRY(check_active());
  append_change(changes_, {}, record);
  return submit_if_full();
}

Status BulkLoad::submit_if_full() { return changes_.size() < kLoadedAtOnce ? Status{} : submit(); }

Status BulkLoad::submit() {
  if (exclusion_) exclusion_->move_to_this_thread();
  if (changes_.empty()) return {};
  Status status =
      end_on_failure([&] { return parts_.writer.write_changes(changes_, terms(), source_); });
  changes_.clear();
  return status;
}

void BulkLoad::show_trees(std::string& changes) const {
  for (const auto& [name, tree] : created_) name_tree(name, tree, changes);
  for (const Tree tree : hidden_) append_change(changes, {}, {hidden_key(tree), {}, Kind::remove});
}

Status BulkLoad::commit_overhaul() {
  for (const auto& [name, tree] : created_) {
    const auto other = read_tree(parts_.reader, overhaul_->before(), tree_name_key(name));
    DELTALEAF_TRY(other);
    if (*other) return name_is_taken(name);
  }
  show_trees(changes_);
  DELTALEAF_TRY(submit());
  return overhaul_->commit();
}

// Returns once none of the tree's deltas is pending.
Status BulkLoad::flush(Tree tree) {
  const MaintenanceParts& parts = parts_.maintenance;
  const TreePrefix prefix(tree);
  const std::string end = prefix.end();
  const Sequence last = RecentWritesKept(parts.committer).since();
  DELTALEAF_TRY(parts.committer.show_through(last));
  while (true) {
    std::vector<std::string> keys;
    bool is_damaged = false;
    bool in_overhaul = false;
    {
      const std::lock_guard latch(parts.tree.latch());
      in_overhaul = state_.in_overhaul();
      parts.tree.queue().for_each([&](const Segment& segment) {
        if (!segment.fences().overlaps({prefix.view(), end}) || segment.deltas.oldest() > last)
          return;
        keys.emplace_back(segment.fences().lower);
        is_damaged |= segment.damaged;
      });
    }
    // Undoing someone's overhaul would bring back the deltas that it has flushed.
    if (in_overhaul) {
      DELTALEAF_TRY(state_.check_writable());
      DELTALEAF_TRY(parts.committer.exclusion().wait());
      continue;
    }
    if (is_damaged)
      return Error(ErrorCode::corruption,
                   "the load has keys in a range that is damaged; run verify");
    if (keys.empty()) return {};
    for (const std::string& key : keys) {
      DELTALEAF_TRY(parts.full.attempt([&] { return parts.scheduler.flush_to_leaves(key); }));
    }
  }
}

// The keys are durable first, with a checkpoint, and then one commit gives the trees their names.
Status BulkLoad::commit_hidden_trees() {
  const MaintenanceParts& parts = parts_.maintenance;
  if (hidden_.empty()) return parts.committer.make_durable(parts.timeline.last());
  const auto checkpoint = [&]() -> Status {
    const Result<CheckpointLock> lock = lock_between_overhauls(parts);
    DELTALEAF_TRY(lock);
    parts.checkpointer.writer(*lock).note_bypass();
    return parts.checkpointer.checkpoint(*lock, CheckpointDepth::light);
  };
  const auto plan = [&](CatalogEdit& edit, std::string& changes) -> Status {
    for (const auto& [name, tree] : created_) {
      const Result<std::optional<Tree>> other = edit.read(tree_name_key(name));
      DELTALEAF_TRY(other);
      if (*other) return name_is_taken(name);
    }
    show_trees(changes);
    return {};
  };
  // Without a WAL, every checkpoint holds one moment, so the last one is enough.
  const bool uses_wal = parts.checkpointer.policy().uses_wal();
  for (const Tree tree : hidden_) {
    DELTALEAF_TRY(flush(tree));
  }
  DELTALEAF_TRY(uses_wal ? checkpoint() : Status{});
  bool accepted = false;
  const Status named = catch_bad_alloc([&] {
    return CatalogEdit::run(parts, parts_.writer, parts_.reader,
                            {.sync = true, .accepted = &accepted}, plan);
  });
  if (!named && accepted) hidden_.clear();
  if (!named || uses_wal) return named;
  const Status saved = catch_bad_alloc(checkpoint);
  if (saved) return {};
  hidden_.clear();
  return Error(ErrorCode::io,
               "the load is in doubt, and may be gone after reopening: " + saved.error().message());
}

Status BulkLoad::commit() {
  const Epochs::Guard call = state_.enter();
  if (!is_active_) return bulk_load_ended();
  Status status = catch_bad_alloc([&] {
    DELTALEAF_TRY(check_active());
    DELTALEAF_TRY(submit());
    return overhaul_ ? commit_overhaul() : commit_hidden_trees();
  });
  for (; status && !hidden_.empty(); hidden_.pop_back()) {
    parts_.maintenance.tree.rules.end_hiding(parts_.maintenance.timeline.visible());
  }
  end();
  return status;
}

}  // namespace deltaleaf::internal
