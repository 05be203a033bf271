#include "support/checked_cursor.h"

#include <algorithm>
#include <utility>

#include "support/check.h"

namespace deltaleaf::test {
namespace {

KeyRange range_of(const CursorOptions& options) {
  KeyRange range{std::max(options.lower_bound, options.prefix), options.upper_bound};
  // No key is this long, so it follows all keys with the prefix and precedes all later ones.
  const std::string past_prefix = options.prefix + std::string(2048, '\xff');
  if (!range.end || past_prefix < *range.end) range.end = past_prefix;
  return range;
}

}  // namespace

CheckedCursor::CheckedCursor(Cursor cursor, const CursorOptions& options, const Records& records)
    : cursor_(std::move(cursor)), records_(&records), range_(range_of(options)) {
  require(!cursor_.valid(), "a cursor starts at no record");
}

void CheckedCursor::seek(const std::string& key) {
  cursor_.seek(key);
  expect_from(records_->lower_bound(std::max(key, range_.begin)));
}

void CheckedCursor::seek_for_prev(const std::string& key) {
  cursor_.seek_for_prev(key);
  expect_before(key < range_.end ? records_->upper_bound(key) : end_of_range());
}

void CheckedCursor::first() {
  cursor_.first();
  expect_from(records_->lower_bound(range_.begin));
}

void CheckedCursor::last() {
  cursor_.last();
  expect_before(end_of_range());
}

void CheckedCursor::next() {
  cursor_.next();
  expect_from(key_ ? records_->upper_bound(*key_) : records_->end());
}

void CheckedCursor::prev() {
  cursor_.prev();
  expect_before(key_ ? records_->lower_bound(*key_) : records_->begin());
}

Records::const_iterator CheckedCursor::end_of_range() const {
  return range_.end ? records_->lower_bound(*range_.end) : records_->end();
}

void CheckedCursor::expect_from(Records::const_iterator candidate) {
  const bool inside = candidate != records_->end() && candidate->first < range_.end;
  expect_at(inside ? candidate : records_->end());
}

void CheckedCursor::expect_before(Records::const_iterator limit) {
  const bool inside = limit != records_->begin() && std::prev(limit)->first >= range_.begin;
  expect_at(inside ? std::prev(limit) : records_->end());
}

void CheckedCursor::expect_at(Records::const_iterator record) {
  const std::string_view value = cursor_.value();
  must(cursor_.status());
  key_ = record == records_->end() ? std::nullopt : std::optional(record->first);
  const auto found = cursor_.valid() ? std::optional<std::string>(cursor_.key()) : std::nullopt;
  if (found != key_) {
    throw Violation("a cursor should be at " + show_value(key_) + " and is at " +
                    show_value(found));
  }
  if (key_ && value != record->second) require_value(*key_, std::string(value), *records_);
}

}  // namespace deltaleaf::test
