#include "backup/patcher.h"

#include "backup/layer_policy.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {

PartPatcher::PartPatcher(BackupDraft& draft, const StoreMoment& store, BackupPart part)
    : folder_(draft.folder()),
      store_(store),
      part_(std::move(part)),
      most_weight_(weight_left_for_layer(part_)),
      files_(draft, store) {}

Result<std::optional<BackupPart>> PartPatcher::run(bool trusts_marks) {
  if (trusts_marks) {
    const Result<std::unique_ptr<FrameReader>> file = folder_.read(part_.marks);
    DELTALEAF_TRY(file);
    LeafMarkReader marks(**file, part_.lower);
    DELTALEAF_TRY(walk_leaves(&marks));
  } else {
    DELTALEAF_TRY(walk_leaves(nullptr));
  }
  if (is_outgrown_) return std::nullopt;
  // The twig has changed only in the leaves of other parts.
  if (!marks_differ_) return std::move(part_);
  DELTALEAF_TRY(files_.finish(part_));
  return std::move(part_);
}

// Neighbours that need comparing share one cursor, which can then read ahead.
Status PartPatcher::walk_leaves(LeafMarkReader* old_marks) {
  Engine& engine = store_.engine();
  std::string unsettled = part_.lower;
  for (std::string from = part_.lower; from < part_.upper && !is_outgrown_;) {
    DELTALEAF_TRY(engine.state().check_open());
    const Result<const LeafMark*> old = old_marks != nullptr ? old_marks->find(from) : nullptr;
    DELTALEAF_TRY(old);
    const Result<LeafSurvey> leaf =
        survey_leaf(engine.reader().path(), store_.moment(), from, part_.upper, *old);
    DELTALEAF_TRY(leaf);
    DELTALEAF_TRY(files_.add(leaf->mark));
    marks_differ_ |= *old == nullptr || **old != leaf->mark;
    if (leaf->changes) {
      DELTALEAF_TRY(compare_range(unsettled, from));
      DELTALEAF_TRY(add_changes(*leaf->changes));
      unsettled = leaf->mark.upper;
    }
    from = leaf->mark.upper;
  }
  return compare_range(unsettled, part_.upper);
}

Status PartPatcher::add_changes(const LeafSurvey::Changes& changes) {
  const StoreMoment::Use add = [&](const Record& record) { return add_change(record, 0); };
  for (const auto& [key, steps] : changes) {
    DELTALEAF_TRY(steps.empty() ? store_.look_up(key, add)
                                : store_.with_large_values(
                                      store_.usual_form({key, steps, Kind::steps}), add));
  }
  return {};
}

Status PartPatcher::compare_range(const std::string& lower, const std::string& upper) {
  if (lower == upper || is_outgrown_) return {};
  if (!old_records_) {
    Result<LayerMerge> opened = LayerMerge::open(folder_, part_);
    DELTALEAF_TRY(opened);
    old_records_ = std::move(*opened);
  }
  DELTALEAF_TRY(old_records_->advance_to(lower));
  TreeCursor cursor(store_.engine().reader(), store_.moment(), lower, upper);
  for (bool has_new = cursor.seek(lower); !is_outgrown_;) {
    DELTALEAF_TRY(cursor.status());
    BackupRecordReader* old = old_records_->current();
    const bool has_old = old != nullptr && old->record()->key < upper;
    if (!has_old && !has_new) break;
    const int order = !has_old   ? 1
                      : !has_new ? -1
                                 : compare(old->record()->key, cursor.record().key);
    DELTALEAF_TRY(
        order < 0 ? add_change({old->record()->key, {}, Kind::remove}, full_size(*old->record()))
                  : compare_record(store_.usual_form(cursor.record()), order == 0 ? old : nullptr));
    DELTALEAF_TRY(order <= 0 ? old_records_->next() : Status{});
    if (order >= 0) has_new = cursor.next();
  }
  return {};
}

Status PartPatcher::compare_record(const Record& record, BackupRecordReader* old) {
  if (old != nullptr && old->record()->kind == record.kind &&
      old->record()->value == record.value) {
    return {};
  }
  return store_.with_large_values(record, [&](const Record& now) -> Status {
    if (old == nullptr) return add_change(now, 0);
    const Result<bool> is_same = store_.has_only_moved(now, *old);
    DELTALEAF_TRY(is_same);
    return *is_same ? files_.add_moved(now) : add_change(now, full_size(*old->record()));
  });
}

Status PartPatcher::add_change(const Record& record, std::uint64_t old_size) {
  const std::uint64_t weight = weight_of_change(full_size(record), old_size);
  is_outgrown_ |= files_.weight() + weight > most_weight_;
  return is_outgrown_ ? Status{} : files_.add(record, weight);
}

}  // namespace deltaleaf::internal
