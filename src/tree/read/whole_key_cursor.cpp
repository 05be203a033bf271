#include "tree/read/whole_key_cursor.h"

namespace deltaleaf::internal {

WholeKeyCursor::WholeKeyCursor(Reader& reader, const Moment& moment, std::string lower,
                               std::string upper)
    : keys_(reader.path().storage.geometry),
      long_(keys_.longest_plain() == SIZE_MAX ? nullptr
                                              : std::make_unique<Long>(Long{lower, upper})),
      stored_(reader, moment, keys_.lower_bound(std::move(lower)),
              keys_.upper_bound(std::move(upper))) {}

bool WholeKeyCursor::seek(std::string_view key) {
  if (!long_) return stored_.seek(key);
  key = std::max<std::string_view>(key, lower());
  if (!keys_.head_of(key)) return settle_upward(stored_.seek(key));
  const std::string from(key);
  const std::string_view head = *keys_.head_of(from);
  long_->key = head;
  if (first_in(keys_.pieces_after(head), after(from, head.size()))) return long_->key < upper();
  return status() && settle_upward(stored_.seek(past_prefix(std::string(head))));
}

bool WholeKeyCursor::seek_before(std::string_view key) {
  if (!long_) return stored_.seek_before(key);
  key = std::min<std::string_view>(key, upper());
  if (!keys_.head_of(key)) return settle_downward(stored_.seek_before(key));
  const std::string from(key);
  const std::string_view head = *keys_.head_of(from);
  long_->key = head;
  if (last_in(keys_.pieces_after(head), after(from, head.size()))) return long_->key >= lower();
  return status() && settle_downward(stored_.seek_before(std::string(head) + '\0'));
}

bool WholeKeyCursor::settle_upward(bool valid) {
  if (!long_) return valid;
  for (; valid; valid = status() && stored_.seek(past_prefix(long_->key))) {
    const std::optional<std::string_view> head = keys_.head_of(stored_.record().key);
    if (!head) break;
    long_->key = *head;
    if (first_in(keys_.pieces_after(long_->key), {})) return long_->key < upper();
  }
  long_->key.clear();
  return valid;
}

bool WholeKeyCursor::settle_downward(bool valid) {
  if (!long_) return valid;
  for (; valid; valid = status() && stored_.seek_before(long_->key + '\0')) {
    const std::optional<std::string_view> head = keys_.head_of(stored_.record().key);
    if (!head) break;
    long_->key = *head;
    if (last_in(keys_.pieces_after(long_->key), std::nullopt)) return long_->key >= lower();
  }
  long_->key.clear();
  // The stored bound is a long one's head, which is a key too.
  return valid && stored_.record().key >= lower();
}

// A link's piece comes with the byte after it. Only damage could make a key endless.
bool WholeKeyCursor::is_in(const PieceList& list, std::string& piece) const {
  const std::string_view key = stored_.record().key;
  if (!key.starts_with(list.prefix()) || long_->key.size() > kMaxTreePrefixSize + kMaxLongKeySize)
    return false;
  piece = key.substr(list.prefix().size(), kKeyPieceSize + 1);
  return true;
}

bool WholeKeyCursor::first_in(const PieceList& list, std::string_view bound) {
  const std::size_t size = long_->key.size();
  const std::string_view own = bound.substr(0, kKeyPieceSize);
  std::string piece;
  for (bool valid = stored_.seek(bound.size() > own.size() ? list.links(own) : list.last(own));
       valid && is_in(list, piece); valid = status() && stored_.seek(list.past_links(piece))) {
    const bool is_link = piece.size() > kKeyPieceSize;
    if (is_link) piece.pop_back();
    long_->key += piece;
    if (!is_link || first_in(list.after(piece), piece == own ? after(bound, own.size()) : ""))
      return true;
    long_->key.resize(size);
  }
  return false;
}

bool WholeKeyCursor::last_in(const PieceList& list, std::optional<std::string_view> bound) {
  const std::size_t size = long_->key.size();
  const std::string_view own = bound.value_or("").substr(0, kKeyPieceSize);
  const bool goes_on = bound && bound->size() > own.size();
  std::string piece;
  for (bool valid = stored_.seek_before(!bound    ? list.end()
                                        : goes_on ? list.past_links(own)
                                                  : list.last(own));
       valid && is_in(list, piece); valid = status() && stored_.seek_before(list.links(piece))) {
    const bool is_link = piece.size() > kKeyPieceSize;
    if (is_link) piece.pop_back();
    long_->key += piece;
    const auto rest =
        goes_on && piece == own ? std::optional(after(*bound, own.size())) : std::nullopt;
    if (!is_link || last_in(list.after(piece), rest)) return true;
    long_->key.resize(size);
  }
  return false;
}

}  // namespace deltaleaf::internal
