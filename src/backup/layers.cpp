#include "backup/layers.h"

#include "base/errors.h"

namespace deltaleaf::internal {

Result<OpenLayer> OpenLayer::open(const BackupFolder& folder, const BackupPart& part,
                                  const BackupLayer& layer) {
  Result<std::unique_ptr<FrameReader>> keys = folder.read(layer.keys);
  DELTALEAF_TRY(keys);
  Result<std::unique_ptr<FrameReader>> values = nullptr;
  if (layer.values.exists()) values = folder.read(layer.values);
  DELTALEAF_TRY(values);
  auto records = std::make_unique<BackupRecordReader>(**keys, values->get(), part.lower, part.upper,
                                                      layer.index_offset);
  return OpenLayer{std::move(*keys), std::move(*values), std::move(records)};
}

Result<LayerMerge> LayerMerge::open(const BackupFolder& folder, const BackupPart& part) {
  LayerMerge merge;
  for (const BackupLayer& layer : part.layers) {
    Result<OpenLayer> opened = OpenLayer::open(folder, part, layer);
    DELTALEAF_TRY(opened);
    merge.layers_.push_back(std::move(*opened));
  }
  return merge;
}

Status LayerMerge::advance_to(std::string_view key) {
  for (const OpenLayer& layer : layers_) {
    DELTALEAF_TRY(layer.records->advance_to(key));
  }
  return settle_on_record();
}

Status LayerMerge::next() {
  DELTALEAF_TRY(pass_current_key());
  return settle_on_record();
}

Status LayerMerge::pass_current_key() {
  const std::string_view key = current_->record()->key;
  for (const OpenLayer& layer : layers_) {
    const Record* record = layer.records->record();
    if (layer.records.get() == current_ || record == nullptr || record->key != key) continue;
    DELTALEAF_TRY(layer.records->next());
  }
  return current_->next();
}

// The layers are few, so looking at each is about as quick as a heap.
Status LayerMerge::settle_on_record() {
  while (true) {
    current_ = nullptr;
    for (const OpenLayer& layer : layers_) {
      const Record* record = layer.records->record();
      if (record == nullptr) continue;
      const int order = current_ == nullptr ? -1 : compare(record->key, current_->record()->key);
      if (order == 0 && layer.records->needs_lender()) layer.records->borrow_from(*current_);
      if (order <= 0) current_ = layer.records.get();
    }
    if (current_ == nullptr || current_->record()->kind != Kind::remove) return {};
    DELTALEAF_TRY(pass_current_key());
  }
}

}  // namespace deltaleaf::internal
