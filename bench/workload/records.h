#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "workload/distributions.h"
#include "workload/random.h"
#include "workload/spec.h"

namespace deltaleaf::bench {

/// Turns record numbers into keys and values. A view lasts until the next call for a key or for a
/// value, and each thread needs its own RecordMaker.
class RecordMaker {
 public:
  explicit RecordMaker(const DataSpec& spec);

  std::string_view key(std::uint64_t record);
  std::string_view fresh_value(std::uint64_t record, Random& random);
  /// Of a size that the caller chooses. A sample's values are joined and cut to make it.
  std::string_view sized_value(std::size_t size, Random& random);
  /// What the load gave the record.
  std::string_view loaded_value(std::uint64_t record);
  /// The record's value with one of its fields replaced.
  std::string_view changed_value(std::uint64_t record, std::string_view value, Random& random);

  [[nodiscard]] std::size_t loaded_size(std::uint64_t record) const;

 private:
  /// The numbers that one property of a record comes from, apart from all the others.
  [[nodiscard]] Random numbers_for(std::uint64_t record, std::uint64_t salt) const;
  [[nodiscard]] std::string_view sampled_value(Random& random) const;
  [[nodiscard]] std::size_t value_size(std::uint64_t record, Random& random) const;
  std::string_view text_key(std::uint64_t record);
  /// Sets where each field of the value begins, and makes room for it.
  void lay_out_fields(std::uint64_t record, std::size_t size);
  void fill(std::size_t begin, std::size_t end, Random& random);

  DataSpec spec_;
  RangeSampler key_sizes_;
  RangeSampler value_sizes_;
  RangeSampler field_lengths_;
  std::string key_;
  std::string value_;
  /// One more than there are fields: the last is the value's end.
  std::vector<std::size_t> field_starts_;
};

struct MeanSizes {
  double key = 0;
  double value = 0;

  [[nodiscard]] double record() const { return key + value; }
};

/// Over a sample or a trace, or else over the first 100,000 records.
MeanSizes mean_sizes(const DataSpec& spec);

}  // namespace deltaleaf::bench
