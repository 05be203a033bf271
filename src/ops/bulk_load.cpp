#include "ops/bulk_load.h"

#include "format/changes.h"
#include "format/stored_key.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kCommitSize = 4 * kKiB;
constexpr Commit kTerms{.is_exclusive = true};

}  // namespace

Error bulk_load_ended() { return {ErrorCode::closed, "the bulk load has ended"}; }

Result<std::unique_ptr<BulkLoad>> BulkLoad::begin(std::shared_ptr<void> store,
                                                  const MaintenanceParts& parts, Pacer& pacer,
                                                  Writer& writer, Reader& reader, TreeSettings& settings) {
  StoreState& state = parts.tree.storage().state;
  const Epochs::Guard call = state.enter();
  std::unique_ptr<BulkLoad> load(new BulkLoad(std::move(store), state, writer, reader, settings));
  Result<WriterExclusion::Hold> exclusion = parts.committer.exclusion().acquire();
  DELTALEAF_TRY(exclusion);
  load->exclusion_ = std::move(*exclusion);
  if (state.is_full()) {
    DELTALEAF_TRY(pacer.admit(0, true));
  }
  Result<std::unique_ptr<Overhaul>> overhaul = Overhaul::begin(parts, CheckpointDepth::full);
  DELTALEAF_TRY(overhaul);
  load->overhaul_ = std::move(*overhaul);
  return load;
}

Status BulkLoad::check_active() {
  if (!overhaul_) return bulk_load_ended();
  return state_.check_writable();
}

void BulkLoad::end() {
  overhaul_.reset();
  exclusion_.reset();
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
  Result<Tree> tree = find_tree(reader_, overhaul_->before(), name);
  if (tree || tree.error().code() != ErrorCode::not_found) return tree;
  const auto last = read_tree(reader_, overhaul_->before(), last_tree_key());
  DELTALEAF_TRY(last);
  DELTALEAF_TRY(end_on_failure([&] {
    tree = add_tree(name,
                    {std::max<std::uint32_t>(last->value_or(Tree{}).id, writer_.last_loaded_tree)},
                    changes_);
    if (!tree) return Status{};
    writer_.last_loaded_tree = tree->id;
    created_.emplace(name, *tree);
    known_trees_.insert(tree->id);
    DELTALEAF_TRY(settings_.adopt(name, *tree));
    return submit_if_full();
  }));
  return tree;
}

Status BulkLoad::put(Tree tree, std::string_view key, std::string_view value, const Expiry& expiry) {
  const Epochs::Guard call = state_.enter();
  DELTALEAF_TRY(check_active());
  DELTALEAF_TRY(check_sizes(key, value));
  if (!known_trees_.contains(tree.id)) {
    DELTALEAF_TRY(check_tree_exists(reader_, overhaul_->before(), tree));
    known_trees_.insert(tree.id);
  }
  Step put{.bytes = value};
  DELTALEAF_TRY(ask_for(expiry, put));
  start_ttl(put, reader_.path().clock);
  if (writer_.is_large(value)) {
    DELTALEAF_TRY(submit());
    return end_on_failure([&] { return writer_.write_step(tree, key, put, kTerms); });
  }
  append_step_change(changes_, TreePrefix(tree).view(), key, put);
  return submit_if_full();
}

Status BulkLoad::put_stored(const Record& record) {
  DELTALEAF_TRY(check_active());
  source_ = Writer::Source::store;
  append_change(changes_, {}, record);
  return submit_if_full();
}

Status BulkLoad::submit_if_full() { return changes_.size() < kCommitSize ? Status{} : submit(); }

Status BulkLoad::submit() {
  exclusion_->move_to_this_thread();
  if (changes_.empty()) return {};
  Status status = end_on_failure([&] { return writer_.write_changes(changes_, kTerms, source_); });
  changes_.clear();
  return status;
}

Status BulkLoad::commit() {
  const Epochs::Guard call = state_.enter();
  if (!overhaul_) return bulk_load_ended();
  Status status = catch_bad_alloc([&] {
    DELTALEAF_TRY(check_active());
    DELTALEAF_TRY(submit());
    return overhaul_->commit();
  });
  end();
  return status;
}

}  // namespace deltaleaf::internal
