#include "space/bitmap.h"

#include <algorithm>
#include <bit>

#include "base/bytes.h"

namespace deltaleaf::internal {
namespace {

constexpr std::uint64_t kAllBits = ~std::uint64_t{0};

}  // namespace

std::uint64_t Bitmap::word(std::uint64_t index) const {
  const std::uint64_t page = index / kWordsPerPage;
  return page < pages_.size() && pages_[page] ? pages_[page]->words[index % kWordsPerPage] : 0;
}

void Bitmap::set_word(std::uint64_t index, std::uint64_t value) {
  const std::uint64_t old = word(index);
  if (old == value) return;
  if (index / kWordsPerPage >= pages_.size()) pages_.resize(index / kWordsPerPage + 1);
  Shared<Page>& page = pages_[index / kWordsPerPage];
  if (!page || !page->has_one_owner()) {
    Shared<Page> own(new (*pool_) Page);
    if (page) {
      own->count = page->count;
      own->words = page->words;
    }
    page = std::move(own);
  }
  page->words[index % kWordsPerPage] = value;
  const int change = std::popcount(value) - std::popcount(old);
  page->count += static_cast<std::uint32_t>(change);
  count_ += static_cast<std::uint64_t>(change);
  if (page->count == 0) page = {};
}

void Bitmap::assign(Run run, bool member) {
  for (std::uint64_t block = number(run.start); block < number(run.end());) {
    const std::uint64_t bits = std::min(64 - block % 64, number(run.end()) - block);
    const std::uint64_t mask = kAllBits >> (64 - bits) << (block % 64);
    const std::uint64_t old = word(block / 64);
    set_word(block / 64, member ? old | mask : old & ~mask);
    block += bits;
  }
}

void Bitmap::add(const Bitmap& other) {
  for (std::size_t page = 0; page < other.pages_.size(); ++page) {
    if (!other.pages_[page]) continue;
    if (page >= pages_.size()) pages_.resize(page + 1);
    if (!pages_[page]) {
      pages_[page] = other.pages_[page];
      count_ += pages_[page]->count;
      continue;
    }
    for (std::uint64_t i = page * kWordsPerPage; i < (page + 1) * kWordsPerPage; ++i) {
      set_word(i, word(i) | other.word(i));
    }
  }
}

void Bitmap::remove(const Bitmap& other) {
  for (std::size_t page = 0; page < std::min(pages_.size(), other.pages_.size()); ++page) {
    if (!pages_[page] || !other.pages_[page]) continue;
    if (pages_[page].get() == other.pages_[page].get()) {
      count_ -= pages_[page]->count;
      pages_[page] = {};
      continue;
    }
    for (std::uint64_t i = page * kWordsPerPage; i < (page + 1) * kWordsPerPage; ++i) {
      set_word(i, word(i) & ~other.word(i));
    }
  }
}

std::uint64_t Bitmap::count_outside(const Bitmap& other) const {
  std::uint64_t count = 0;
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    if (!pages_[page]) continue;
    if (page < other.pages_.size() && pages_[page].get() == other.pages_[page].get()) continue;
    for (std::uint64_t i = page * kWordsPerPage; i < (page + 1) * kWordsPerPage; ++i) {
      count += static_cast<std::uint64_t>(std::popcount(word(i) & ~other.word(i)));
    }
  }
  return count;
}

std::uint64_t Bitmap::find(std::uint64_t from, std::uint64_t limit, bool member) const {
  while (from < limit) {
    const std::uint64_t page = from / kBitsPerPage;
    if (page >= pages_.size()) return member ? limit : from;
    if (member && !pages_[page]) {
      from = (page + 1) * kBitsPerPage;
      continue;
    }
    const std::uint64_t bits = (member ? word(from / 64) : ~word(from / 64)) >> (from % 64);
    if (bits != 0) {
      return std::min(limit, from + static_cast<std::uint64_t>(std::countr_zero(bits)));
    }
    from += 64 - from % 64;
  }
  return limit;
}

Run Bitmap::next_run(Address from) const {
  const std::uint64_t start = find(number(from), kAllBits, true);
  if (start == kAllBits) return {};
  return {Address{start}, find(start, kAllBits, false) - start};
}

std::uint64_t Bitmap::end() const {
  for (std::size_t page = pages_.size(); page-- > 0;) {
    if (!pages_[page]) continue;
    std::uint64_t index = (page + 1) * kWordsPerPage - 1;
    while (word(index) == 0) --index;
    return index * 64 + static_cast<std::uint64_t>(std::bit_width(word(index)));
  }
  return 0;
}

std::string_view Bitmap::page_bytes(std::size_t index) const {
  return index < pages_.size() && pages_[index] ? bytes_of(pages_[index]->words) : "";
}

void Bitmap::load_page(std::size_t index, std::string_view bytes) {
  for (std::size_t i = 0; i < kWordsPerPage; ++i) {
    set_word(index * kWordsPerPage + i, load<std::uint64_t>(bytes.data() + i * 8));
  }
}

}  // namespace deltaleaf::internal
