#include "format/long_keys.h"

#include <bit>

#include "base/checksum.h"
#include "format/changes.h"

namespace deltaleaf::internal {

namespace {

using Hash = std::array<std::uint64_t, 2>;

constexpr std::size_t kLinkTimeSize = 6;
static_assert(kKeyHeadSize + sizeof(Hash) + kKeyPieceSize + 1 + kLinkTimeSize < kMaxKeySize);

}  // namespace

PieceList::PieceList(std::string_view head, std::uint64_t seed) : prefix_(head) {
  prefix_.append(bytes_of(Hash{seed, scatter(~seed)}));
  add_to_hash(head);
}

PieceList PieceList::after(std::string_view piece) const {
  PieceList next = *this;
  next.add_to_hash(piece);
  return next;
}

void PieceList::add_to_hash(std::string_view bytes) {
  char* const place = prefix_.data() + prefix_.size() - sizeof(Hash);
  const auto old = load<Hash>(place);
  const std::string input = std::string(bytes_of(old)).append(bytes);
  store(place, Hash{checksum64(input, old[0]), checksum64(input, old[1])});
}

bool LongKeys::is_link(std::string_view stored) const {
  const std::optional<std::string_view> head = head_of(stored);
  return head && stored.size() > head->size() + sizeof(Hash) + kKeyPieceSize;
}

std::string LongKeys::lower_bound(std::string whole) const {
  if (const std::optional<std::string_view> head = head_of(whole)) whole.resize(head->size());
  return whole;
}

std::string LongKeys::upper_bound(std::string whole) const {
  const std::optional<std::string_view> head = head_of(whole);
  return head ? past_prefix(std::string(*head)) : std::move(whole);
}

std::string append_links(std::string& changes, const LongKeys& keys, std::string_view whole,
                         Time until, Time now) {
  // Rounded up by at most an eighth of the time to live, so that few of one piece live at once.
  const Time unit = std::bit_ceil(std::max<Time>((until - std::min(until, now)) / 16, 1000));
  const Step link{.until = std::min(round_up(until, unit), kNever)};
  const std::string_view time =
      bytes_of(link.until).substr(0, link.until == kNever ? 0 : kLinkTimeSize);
  return keys.walk(whole, [&](const PieceList& list, std::string_view piece) {
    append_step_change(changes, list.links(piece), time, link);
  });
}

}  // namespace deltaleaf::internal
