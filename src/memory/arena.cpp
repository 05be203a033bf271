#include "memory/arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>

namespace deltaleaf::internal {

// Each piece of the mapping starts with one, and knows its neighbours' places by their sizes.
struct Arena::Header {
  Header(Account* owner, std::size_t size, std::uint32_t size_before)
      : account(owner), units(static_cast<std::uint32_t>(size)), units_before(size_before) {}

  Account* account;
  // These two hold still while the piece is in use, so its owner may read them without the latch.
  std::uint32_t units : 31;
  std::uint32_t is_spill : 1 = 0;
  std::uint32_t : 0;
  std::uint32_t units_before : 31;
  std::uint32_t is_hole : 1 = 0;
};

struct Arena::Hole {
  Header header;
  Hole* next;
  Hole* previous;
};

namespace {

constexpr std::size_t kUnit = Arena::kOverhead;
constexpr std::size_t kMinUnits = 2;
constexpr std::size_t kMaxUnits = (std::size_t{1} << 30) - 1;
constexpr int kStepBits = 4;
// Below this, a huge page's worth of rounding would be a real share of the budget.
constexpr std::size_t kMinHugePageCapacity = 32 * kMiB;

// AddressSanitizer sees overruns and stale pointers only in memory from malloc.
#if defined(__SANITIZE_ADDRESS__)
constexpr bool kUseMalloc = true;
#elif defined(__has_feature)
constexpr bool kUseMalloc = __has_feature(address_sanitizer);
#else
constexpr bool kUseMalloc = false;
#endif

// Sixteen classes for each power of two.
std::size_t class_of(std::size_t units) {
  const int shift = std::max(0, static_cast<int>(std::bit_width(units)) - 1 - kStepBits);
  return (static_cast<std::size_t>(shift) << kStepBits) + (units >> shift);
}

void* allocate_outside(std::size_t bytes) {
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

std::size_t units_for(std::size_t bytes) {
  return std::max<std::size_t>(kMinUnits, divide_up(bytes, kUnit) + 1);
}

}  // namespace

Arena::Arena(std::size_t capacity) : capacity_(capacity) {
  static_assert(sizeof(Header) == kUnit && sizeof(Hole) == kMinUnits * kUnit);
  void* memory = mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return;
  begin_ = top_ = static_cast<char*>(memory);
  // The first pages stay small, so that a store that holds little takes little.
  if (capacity >= kMinHugePageCapacity) {
    madvise(begin_ + 2 * kMiB, capacity - 2 * kMiB, MADV_HUGEPAGE);
  }
}

Arena::~Arena() {
  if (mapped()) munmap(begin_, capacity_);
}

void Arena::close_account(Account& account) {
  {
    const std::lock_guard lock(latch_);
    account.is_closed = true;
    if (account.used != 0) return;
  }
  delete &account;
}

void* Arena::allocate(Account& account, std::size_t bytes, Stay stay) {
  // What is evicted lies scattered, so one round may not open a hole that is large enough.
  constexpr int kEvictionRounds = 8;
  for (int round = 0;; ++round) {
    if (void* memory = try_allocate(account, units_for(bytes))) return memory;
    if (round == kEvictionRounds || !evictor_ || !evictor_(worth_evicting(bytes, stay, round))) {
      return spill(account, bytes);
    }
  }
}

// Where the budget has the room, but not in one piece, opening a hole among small nodes would cost
// much of the cache, and again for the next buffer. So a little memory comes from malloc instead.
std::size_t Arena::worth_evicting(std::size_t bytes, Stay stay, int round) const {
  // A few buffers would be much of a smaller budget, whose cache has little to lose.
  if (capacity_ < 4 * kMiB) return bytes;
  const std::size_t most_spilled = std::max(std::min(capacity_ / 8, kMiB), capacity_ / 32);
  if (used_ + bytes > capacity_ || spilled_ + bytes > most_spilled) return bytes;
  if (stay == Stay::brief) return 0;
  if (used_ + capacity_ / 8 > capacity_) return bytes;
  // Small nodes that nobody uses must still make way in the end.
  return round == 0 ? divide_up(bytes, 16) : 0;
}

void* Arena::try_allocate(Account& account, std::size_t units) {
  const std::lock_guard lock(latch_);
  if (units > kMaxUnits || used_ + units * kUnit > capacity_) return nullptr;
  Header* header = take_hole(units);
  if (kUseMalloc) {
    header = new (allocate_outside(units * kUnit)) Header(&account, units, 0);
  } else if (header == nullptr) {
    if (units * kUnit > static_cast<std::size_t>(begin_ + capacity_ - top_)) return nullptr;
    header = new (top_) Header(&account, units, units_below_top_);
    top_ += units * kUnit;
    units_below_top_ = header->units;
  }
  header->account = &account;
  count(account, header->units * kUnit);
  return header + 1;
}

void* Arena::spill(Account& account, std::size_t bytes) {
  const std::size_t units = units_for(bytes);
  if (units > kMaxUnits) throw std::bad_alloc();
  auto* header = new (allocate_outside(units * kUnit)) Header(&account, units, 0);
  header->is_spill = 1;
  const std::lock_guard lock(latch_);
  count(account, units * kUnit);
  spilled_ += units * kUnit;
  return header + 1;
}

void Arena::count(Account& account, std::size_t bytes) {
  account.used += bytes;
  if (account.used > account.peak) account.peak = std::size_t{account.used};
  used_ += bytes;
  if (used_ > peak_) peak_ = std::size_t{used_};
}

bool Arena::has_hole(std::size_t bytes) {
  const std::lock_guard lock(latch_);
  return bytes <= static_cast<std::size_t>(begin_ + capacity_ - top_) ||
         hole_above(class_of(units_for(bytes))) != nullptr;
}

Arena::Hole* Arena::hole_above(std::size_t size_class) const {
  ++size_class;
  std::size_t word = size_class / 64;
  std::uint64_t classes = classes_with_holes_[word] & (~std::uint64_t{0} << (size_class % 64));
  while (classes == 0) {
    if (++word == classes_with_holes_.size()) return nullptr;
    classes = classes_with_holes_[word];
  }
  return holes_[word * 64 + static_cast<std::size_t>(std::countr_zero(classes))];
}

Arena::Header* Arena::take_hole(std::size_t units) {
  const std::size_t size_class = class_of(units);
  Hole* hole = holes_[size_class];
  if (hole == nullptr || hole->header.units < units) hole = hole_above(size_class);
  if (hole == nullptr) return nullptr;
  Header* header = &hole->header;
  unlink(header);
  const auto spare = static_cast<std::uint32_t>(header->units - units);
  if (spare >= kMinUnits) {
    header->units -= spare;
    auto* rest = new (header + header->units) Header(nullptr, spare, header->units);
    rest[spare].units_before = spare;
    link(rest);
  }
  return header;
}

void Arena::release(void* memory) {
  if (memory == nullptr) return;
  Header* header = static_cast<Header*>(memory) - 1;
  Account& account = *header->account;
  Arena& arena = account.arena;
  const std::size_t bytes = header->units * kUnit;
  const bool is_outside = kUseMalloc || header->is_spill != 0;
  bool was_last = false;
  {
    const std::lock_guard lock(arena.latch_);
    arena.used_ -= bytes;
    account.used -= bytes;
    was_last = account.is_closed && account.used == 0;
    if (header->is_spill != 0) arena.spilled_ -= bytes;
    if (!is_outside) arena.give_back(header);
  }
  if (is_outside) std::free(header);
  if (was_last) delete &account;
}

void Arena::release_unused_pages() {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto drop = [&](const void* from, const void* to) {
    const auto first =
        round_up(static_cast<std::size_t>(static_cast<const char*>(from) - begin_), page);
    const auto end = static_cast<std::size_t>(static_cast<const char*>(to) - begin_) / page * page;
    if (first < end) madvise(begin_ + first, end - first, MADV_DONTNEED);
  };
  const std::lock_guard lock(latch_);
  // The kernel would otherwise fill the gaps around what stays, to make huge pages again.
  madvise(begin_, capacity_, MADV_NOHUGEPAGE);
  drop(top_, begin_ + capacity_);
  for (const Hole* hole : holes_) {
    for (; hole != nullptr; hole = hole->next) drop(hole + 1, &hole->header + hole->header.units);
  }
}

std::size_t Arena::footprint(const void* memory) {
  return (static_cast<const Header*>(memory) - 1)->units * kUnit;
}

bool Arena::is_spill(const void* memory) {
  return (static_cast<const Header*>(memory) - 1)->is_spill != 0;
}

Arena::Account& Arena::account_of(const void* memory) {
  return *(static_cast<const Header*>(memory) - 1)->account;
}

void Arena::give_back(Header* header) {
  const auto can_join = [](const Header* hole, const Header* piece) {
    return hole->is_hole != 0 && std::size_t{hole->units} + piece->units <= kMaxUnits;
  };
  const auto is_last = [&](Header* piece) {
    return reinterpret_cast<char*>(piece + piece->units) == top_;
  };
  // The last piece takes every hole below it along, so no hole ever touches the top.
  while (is_last(header)) {
    top_ = reinterpret_cast<char*>(header);
    units_below_top_ = header->units_before;
    header -= header->units_before;
    if (units_below_top_ == 0 || header->is_hole == 0) return;
    unlink(header);
  }
  if (Header* before = header - header->units_before; can_join(before, header)) {
    unlink(before);
    before->units += header->units;
    header = before;
  }
  if (Header* next = header + header->units; can_join(next, header)) {
    unlink(next);
    header->units += next->units;
  }
  header[header->units].units_before = header->units;
  link(header);
}

void Arena::link(Header* header) {
  const std::size_t size_class = class_of(header->units);
  auto* hole = reinterpret_cast<Hole*>(header);
  header->is_hole = 1;
  hole->previous = nullptr;
  hole->next = std::exchange(holes_[size_class], hole);
  if (hole->next != nullptr) hole->next->previous = hole;
  classes_with_holes_[size_class / 64] |= std::uint64_t{1} << (size_class % 64);
}

void Arena::unlink(Header* header) {
  const std::size_t size_class = class_of(header->units);
  auto* hole = reinterpret_cast<Hole*>(header);
  header->is_hole = 0;
  (hole->previous != nullptr ? hole->previous->next : holes_[size_class]) = hole->next;
  if (hole->next != nullptr) hole->next->previous = hole->previous;
  if (holes_[size_class] == nullptr) {
    classes_with_holes_[size_class / 64] &= ~(std::uint64_t{1} << (size_class % 64));
  }
}

}  // namespace deltaleaf::internal
