#include "backup/part_files.h"

namespace deltaleaf::internal {
namespace {

Status finish_file(BackupDraft::File& file, BackupFileRef& ref) {
  const Result<BackupFileRef> finished = file.finish();
  if (finished) ref = *finished;
  return finished.status();
}

}  // namespace

Status PartFiles::add(const Record& record, std::uint64_t weight) {
  weight_ += weight;
  return store_.write(record, records_);
}

Status PartFiles::add_moved(const Record& record) {
  weight_ += record.key.size() + record.value.size();
  return records_.add(record, true);
}

Status PartFiles::finish(BackupPart& part) {
  DELTALEAF_TRY(marks_.frames().write(FrameType::end, {}));
  DELTALEAF_TRY(finish_file(marks_, part.marks));
  if (weight_ == 0 && !part.layers.empty()) return {};
  const Result<std::uint64_t> index_offset = records_.finish();
  DELTALEAF_TRY(index_offset);
  BackupLayer& layer = part.layers.emplace_back();
  layer.index_offset = *index_offset;
  layer.weight = weight_;
  DELTALEAF_TRY(finish_file(keys_, layer.keys));
  if (values_.is_empty()) return {};
  DELTALEAF_TRY(values_.frames().write(FrameType::end, {}));
  return finish_file(values_, layer.values);
}

}  // namespace deltaleaf::internal
