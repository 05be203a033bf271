#include "format/backup_records.h"

#include "base/errors.h"
#include "format/piece.h"

namespace deltaleaf::internal {
namespace {

// However long the keys are, the index takes at most one part in so many of its file.
constexpr std::size_t kBytesPerIndexByte = 256;

}  // namespace

std::uint64_t full_size(const Record& record) {
  std::uint64_t size = record.key.size() + record.value.size();
  for_each_large_value(record, [&](const LargeValueRef& value) { size += value.size; });
  return size;
}

Status BackupRecordWriter::add(const Record& record, bool borrows) {
  if (keys_.starts_frame()) {
    previous_.clear();
    const std::size_t entry_size = record.key.size() + kMaxVarintSize;
    if (&keys_ != &values_ && keys_.offset() >= last_indexed_ + kBytesPerIndexByte * entry_size) {
      append_counted(index_, record.key);
      append_varint(index_, last_indexed_ = keys_.offset());
    }
  }
  const std::size_t shared = common_prefix(previous_, record.key);
  item_.clear();
  append_varint(item_, make_tag(record.key.size() - shared, record.kind));
  append_varint(item_, shared);
  append_varint(item_, record.value.size());
  item_.append(after(record.key, shared)).append(record.value);
  if (&keys_ != &values_ && has_large_value(record)) {
    append_varint(item_, borrows ? 0 : values_.offset());
  }
  previous_ = record.key;
  return keys_.add_item(FrameType::records, item_);
}

Status BackupRecordWriter::add_value(std::string_view parts) {
  for (std::size_t offset = 0; offset < parts.size(); offset += kUsualPieceSize) {
    DELTALEAF_TRY(values_.write(FrameType::value, parts.substr(offset, kUsualPieceSize)));
  }
  return {};
}

Result<std::uint64_t> BackupRecordWriter::finish() {
  DELTALEAF_TRY(keys_.end_items());
  const std::uint64_t index_offset = keys_.offset();
  DELTALEAF_TRY(keys_.write(FrameType::end, index_));
  return index_offset;
}

Status BackupRecordReader::next() {
  is_on_record_ = false;
  const Result<bool> found = keys_.find_item(FrameType::records);
  DELTALEAF_TRY(found);
  has_ended_ = !*found;
  if (has_ended_) return {};
  ByteReader& in = keys_.items();
  const std::uint64_t tag = in.varint();
  const std::size_t shared = in.varint_up_to(key_.size());
  const std::uint64_t value_size = in.varint();
  const std::string_view rest = in.bytes(length_of_tag(tag));
  const std::string_view value = in.bytes(value_size);
  const Kind kind = kind_of_tag(tag);
  // Operands that are still pending may be far longer than a page allows.
  const bool suits = kind == Kind::steps ? steps_suit(value) : value_suits(kind, value);
  if (!in.ok() || !suits || shared + rest.size() > kMaxStoredKeySize ||
      compare(rest, after(key_, shared)) <= 0) {
    return malformed();
  }
  key_.resize(shared);
  key_.append(rest);
  if (key_ < lower_ || key_ >= upper_) return malformed();
  record_ = {key_, value, kind};
  value_source_ = has_large_value(record_) ? values_ : nullptr;
  needs_lender_ = false;
  if (values_ != &keys_ && has_large_value(record_)) {
    const std::uint64_t offset = in.varint_up_to(kMaxSequence);
    needs_lender_ = offset == 0;
    if (needs_lender_) value_source_ = nullptr;
    if (!in.ok() || (!needs_lender_ && values_ == nullptr)) return malformed();
    if (!needs_lender_) values_->seek(offset);
  }
  is_on_record_ = true;
  return {};
}

void BackupRecordReader::borrow_from(const BackupRecordReader& older) {
  value_source_ = older.value_source_;
  needs_lender_ = false;
}

Status BackupRecordReader::advance_to(std::string_view key) {
  const auto is_there = [&] { return has_ended_ || (is_on_record_ && key_ >= key); };
  if (!is_there() && key > lower_) {
    DELTALEAF_TRY(jump_toward(key));
  }
  while (!is_there()) {
    DELTALEAF_TRY(next());
  }
  return {};
}

Status BackupRecordReader::jump_toward(std::string_view key) {
  if (index_offset_ != 0) {
    const std::uint64_t here = keys_.offset();
    keys_.seek(std::exchange(index_offset_, 0));
    DELTALEAF_TRY(keys_.read(FrameType::end, index_));
    keys_.seek(here);
    index_rest_ = ByteReader(index_);
  }
  for (ByteReader in = index_rest_; !in.at_end(); index_rest_ = in) {
    const std::string_view first_key = read_counted(in);
    const std::uint64_t offset = in.varint_up_to(kMaxSequence);
    if (!in.ok()) return malformed();
    if (first_key > key) break;
    if (offset < keys_.offset()) continue;
    keys_.seek(offset);
    keys_.items() = ByteReader({});
  }
  return {};
}

Status BackupRecordReader::read_value(const LargeValueRef& value,
                                      const std::function<Status(std::string_view)>& use) {
  if (value_source_ == nullptr) return malformed();
  std::string part;
  for (std::size_t left = value.size; left != 0; left -= part.size()) {
    DELTALEAF_TRY(value_source_->read(FrameType::value, part));
    if (part.size() != std::min(left, kUsualPieceSize)) return value_source_->malformed();
    DELTALEAF_TRY(use(part));
  }
  return {};
}

}  // namespace deltaleaf::internal
