#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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
  /// What the load gave the record.
  std::string_view loaded_value(std::uint64_t record);
  /// The value with one of its fields replaced.
  std::string_view changed_value(std::string_view value, Random& random);

  [[nodiscard]] std::size_t value_size(std::uint64_t record) const;

 private:
  [[nodiscard]] std::size_t size_of(const RangeSampler& sizes, std::uint64_t record,
                                    std::uint64_t salt) const;
  void fill_field(std::size_t size, std::uint64_t field, Random& random);

  DataSpec spec_;
  RangeSampler key_sizes_;
  RangeSampler value_sizes_;
  std::string key_;
  std::string value_;
};

struct MeanSizes {
  double key = 0;
  double value = 0;

  [[nodiscard]] double record() const { return key + value; }
};

/// Over the records, or over the first 100,000 of them.
MeanSizes mean_sizes(const DataSpec& spec);

}  // namespace deltaleaf::bench
