#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "format/record.h"
#include "memory/pool.h"

namespace deltaleaf::internal {

/// A view of sorted records as they lie in memory: whole keys, and a slot for each record.
class Records {
 public:
  static constexpr std::size_t kHeaderSize = sizeof(std::uint16_t);
  /// A record's header has its key's size, and above that its kind.
  static constexpr unsigned kKindShift = 14;

  Records() = default;
  /// `slots` has one more entry than there are records: the end of the last.
  Records(const char* data, const std::uint16_t* slots, std::size_t size)
      : data_(data), slots_(slots), size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  [[nodiscard]] const char* start_of(std::size_t i) const { return data_ + slots_[i]; }

  [[nodiscard]] std::string_view key(std::size_t i) const {
    const char* record = data_ + slots_[i];
    return {record + kHeaderSize, load<std::uint16_t>(record) % (std::size_t{1} << kKindShift)};
  }

  Record operator[](std::size_t i) const {
    const char* record = data_ + slots_[i];
    const auto header = load<std::uint16_t>(record);
    const char* key = record + kHeaderSize;
    const char* value = key + header % (1U << kKindShift);
    return {{key, value}, {value, data_ + slots_[i + 1]}, static_cast<Kind>(header >> kKindShift)};
  }

  /// A view for reading records. A Node can be made of it only if it starts with the first.
  [[nodiscard]] Records slice(std::size_t begin, std::size_t end) const {
    return {data_, slots_ + begin, end - begin};
  }
  /// Of the records from `begin` up to `end`.
  [[nodiscard]] std::size_t weight(std::size_t begin, std::size_t end) const {
    return std::size_t{slots_[end]} - slots_[begin] +
           (end - begin) * (kRecordOverhead - kHeaderSize);
  }
  [[nodiscard]] std::string_view data() const { return {data_, empty() ? 0U : slots_[size_]}; }
  [[nodiscard]] const std::uint16_t* slots() const { return slots_; }

 private:
  const char* data_ = nullptr;
  const std::uint16_t* slots_ = nullptr;
  std::size_t size_ = 0;
};

/// Collects Records, in memory that it keeps from one use to the next.
class RecordsBuilder {
 public:
  /// One use of it. As a local variable it stays in registers.
  class Draft {
   public:
    /// The key is `prefix`, then the record's. False, and nothing is added, if the weight would be
    /// passed.
    [[nodiscard]] bool add(std::string_view prefix, const Record& record) {
      const std::size_t weight = prefix.size() + record.weight();
      if (weight > weight_left_) [[unlikely]] {
        return false;
      }
      weight_left_ -= weight;
      const std::size_t header = prefix.size() + record.key.size() +
                                 (static_cast<std::size_t>(record.kind) << Records::kKindShift);
      end_ = store(end_, static_cast<std::uint16_t>(header));
      end_ = copy_bytes(copy_bytes(copy_bytes(end_, prefix), record.key), record.value);
      *--last_slot_ = static_cast<std::uint16_t>(end_ - begin_);
      return true;
    }

    /// They last until the builder's next start().
    Records finish() {
      std::reverse(last_slot_, first_slot_ + 1);
      return {begin_, last_slot_, static_cast<std::size_t>(first_slot_ - last_slot_)};
    }

   private:
    friend class RecordsBuilder;

    // A record's weight pays for its slot, so the slots, from the back, never meet the records.
    Draft(std::span<char> memory, std::size_t weight)
        : begin_(memory.data()),
          end_(begin_),
          first_slot_(reinterpret_cast<std::uint16_t*>(begin_ + memory.size()) - 1),
          last_slot_(first_slot_),
          weight_left_(weight) {
      *first_slot_ = 0;
    }

    char* begin_;
    char* end_;
    std::uint16_t* first_slot_;
    std::uint16_t* last_slot_;
    std::size_t weight_left_;
  };

  explicit RecordsBuilder(Pool& pool) : pool_(pool) {}

  /// Starts anew, with room for records of this weight in all.
  Draft start(std::size_t weight) {
    if (weight + sizeof(std::uint16_t) > buffer_.size()) {
      buffer_ = {};
      buffer_ = Buffer(pool_, round_up(weight + sizeof(std::uint16_t), kBlockSize));
    }
    return {buffer_.span(), weight};
  }

  /// Goes on with what the last draft finished, less the records before `first`.
  Draft resume(const Records& finished, std::size_t first, std::size_t weight) {
    const std::size_t count = finished.size() - first;
    const std::size_t weight_left = weight - finished.weight(first, finished.size());
    const std::uint16_t start = finished.slots()[first];
    const std::string_view rest = after(finished.data(), start);
    std::memmove(buffer_.data(), rest.data(), rest.size());
    auto* const end = reinterpret_cast<std::uint16_t*>(buffer_.data() + buffer_.size());
    const std::span slots(end - (count + 1), end);
    for (std::uint16_t& slot : slots) slot -= start;
    std::ranges::reverse(slots);
    Draft draft(buffer_.span(), weight_left);
    draft.end_ += rest.size();
    draft.last_slot_ = slots.data();
    return draft;
  }

 private:
  Pool& pool_;
  Buffer buffer_;
};

}  // namespace deltaleaf::internal
