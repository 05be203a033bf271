#include "memory/pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>

namespace deltaleaf::internal {

// Each piece of the mapping starts with one, and knows its neighbours' places by their sizes.
struct Pool::Header {
  Header(Pool* owner, std::size_t size, std::uint32_t size_before)
      : pool(owner), units(static_cast<std::uint32_t>(size)), units_before(size_before) {}

  Pool* pool;
  // These two hold still while the piece is in use, so its owner may read them without the latch.
  std::uint32_t units : 31;
  std::uint32_t is_spill : 1 = 0;
  std::uint32_t : 0;
  std::uint32_t units_before : 31;
  std::uint32_t is_hole : 1 = 0;
};

struct Pool::Hole {
  Header header;
  Hole* next;
  Hole* previous;
};

namespace {

constexpr std::size_t kUnit = Pool::kOverhead;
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

Pool::Pool(std::size_t capacity) : capacity_(capacity), plan_(capacity) {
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

Pool::~Pool() {
  if (mapped()) munmap(begin_, capacity_);
}

void* Pool::allocate(std::size_t bytes) {
  // What is evicted lies scattered, so one round may not open a hole that is large enough.
  constexpr int kEvictionRounds = 8;
  for (int round = 0;; ++round) {
    if (void* memory = try_allocate(units_for(bytes))) return memory;
    if (round == kEvictionRounds || !evictor_ || !evictor_(bytes)) return spill(bytes);
  }
}

void* Pool::try_allocate(std::size_t units) {
  const std::lock_guard lock(latch_);
  if (units > kMaxUnits || used_ + units * kUnit > capacity_) return nullptr;
  Header* header = take_hole(units);
  if (kUseMalloc) {
    header = new (allocate_outside(units * kUnit)) Header(this, units, 0);
  } else if (header == nullptr) {
    if (units * kUnit > static_cast<std::size_t>(begin_ + capacity_ - top_)) return nullptr;
    header = new (top_) Header(this, units, units_below_top_);
    top_ += units * kUnit;
    units_below_top_ = header->units;
  }
  count(header->units * kUnit);
  return header + 1;
}

void* Pool::spill(std::size_t bytes) {
  const std::size_t units = units_for(bytes);
  if (units > kMaxUnits) throw std::bad_alloc();
  auto* header = new (allocate_outside(units * kUnit)) Header(this, units, 0);
  header->is_spill = 1;
  const std::lock_guard lock(latch_);
  count(units * kUnit);
  spilled_ += units * kUnit;
  return header + 1;
}

void Pool::count(std::size_t bytes) {
  used_ += bytes;
  if (used_ > peak_) peak_ = std::size_t{used_};
}

Pool::Header* Pool::take_hole(std::size_t units) {
  std::size_t size_class = class_of(units);
  Hole* hole = holes_[size_class];
  if (hole == nullptr || hole->header.units < units) {
    ++size_class;
    std::size_t word = size_class / 64;
    std::uint64_t classes = classes_with_holes_[word] & (~std::uint64_t{0} << (size_class % 64));
    while (classes == 0) {
      if (++word == classes_with_holes_.size()) return nullptr;
      classes = classes_with_holes_[word];
    }
    hole = holes_[word * 64 + static_cast<std::size_t>(std::countr_zero(classes))];
  }
  Header* header = &hole->header;
  unlink(header);
  const auto spare = static_cast<std::uint32_t>(header->units - units);
  if (spare >= kMinUnits) {
    header->units -= spare;
    auto* rest = new (header + header->units) Header(this, spare, header->units);
    rest[spare].units_before = spare;
    link(rest);
  }
  return header;
}

void Pool::release(void* memory) {
  if (memory == nullptr) return;
  Header* header = static_cast<Header*>(memory) - 1;
  Pool& pool = *header->pool;
  {
    const std::lock_guard lock(pool.latch_);
    pool.used_ -= header->units * kUnit;
    if (header->is_spill != 0) {
      pool.spilled_ -= header->units * kUnit;
    } else if (!kUseMalloc) {
      pool.give_back(header);
      return;
    }
  }
  std::free(header);
}

void Pool::release_unused_pages() {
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

std::size_t Pool::footprint(const void* memory) {
  return (static_cast<const Header*>(memory) - 1)->units * kUnit;
}

bool Pool::is_spill(const void* memory) {
  return (static_cast<const Header*>(memory) - 1)->is_spill != 0;
}

void Pool::give_back(Header* header) {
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

void Pool::link(Header* header) {
  const std::size_t size_class = class_of(header->units);
  auto* hole = reinterpret_cast<Hole*>(header);
  header->is_hole = 1;
  hole->previous = nullptr;
  hole->next = std::exchange(holes_[size_class], hole);
  if (hole->next != nullptr) hole->next->previous = hole;
  classes_with_holes_[size_class / 64] |= std::uint64_t{1} << (size_class % 64);
}

void Pool::unlink(Header* header) {
  const std::size_t size_class = class_of(header->units);
  auto* hole = reinterpret_cast<Hole*>(header);
  header->is_hole = 0;
  (hole->previous != nullptr ? hole->previous->next : holes_[size_class]) = hole->next;
  if (hole->next != nullptr) hole->next->previous = hole->previous;
  if (holes_[size_class] == nullptr) {
    classes_with_holes_[size_class / 64] &= ~(std::uint64_t{1} << (size_class % 64));
  }
}

Buffer::Buffer(Pool& pool, std::size_t size, std::size_t alignment)
    : memory_(pool.allocate(size + alignment - Pool::kOverhead)) {
  const auto address = reinterpret_cast<std::uintptr_t>(memory_);
  bytes_ = {static_cast<char*>(memory_) + (round_up(address, alignment) - address), size};
}

}  // namespace deltaleaf::internal
