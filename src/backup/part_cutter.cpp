#include "backup/part_cutter.h"

#include "backup/layer_policy.h"
#include "backup/survey.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {

PartCutter::PartCutter(BackupDraft& draft, const StoreMoment& store, FrameWriter& manifest,
                       ProgressMeter& meter)
    : draft_(draft),
      store_(store),
      manifest_(manifest),
      meter_(meter),
      part_bytes_(usual_part_bytes(store.estimate_bytes())) {}

Status PartCutter::add_range(const std::string& lower, const std::string& upper) {
  Engine& engine = store_.engine();
  const StoreMoment::Use add = [&](const Record& record) {
    return files_->add(record, full_size(record));
  };
  TreeCursor cursor(engine.reader(), store_.moment(), lower, upper);
  bool valid = cursor.seek(lower);
  for (std::string from = lower; from < upper;) {
    DELTALEAF_TRY(valid && files_ && files_->bytes() >= part_bytes_ ? end_part() : Status{});
    if (!files_) {
      part_ = {.lower = from};
      files_.emplace(draft_, store_);
    }
    const Result<LeafSurvey> leaf =
        survey_leaf(engine.reader().path(), store_.moment(), from, upper, nullptr);
    DELTALEAF_TRY(leaf);
    DELTALEAF_TRY(files_->add(leaf->mark));
    part_.upper = from = leaf->mark.upper;
    for (; valid && cursor.record().key < from; valid = cursor.next()) {
      DELTALEAF_TRY(engine.state().check_open());
      DELTALEAF_TRY(store_.with_large_values(store_.usual_form(cursor.record()), add));
      meter_.add(full_size(cursor.record()));
    }
    DELTALEAF_TRY(cursor.status());
  }
  return {};
}

Status PartCutter::end_part() {
  if (!files_) return {};
  const Result<std::uint64_t> digest =
      digest_range(store_.engine().reader().path(), store_.moment(), part_.lower, part_.upper);
  DELTALEAF_TRY(digest);
  part_.digest = *digest;
  DELTALEAF_TRY(files_->finish(part_));
  files_.reset();
  return write_backup_part(manifest_, part_);
}

}  // namespace deltaleaf::internal
