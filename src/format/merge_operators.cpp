#include "format/merge_operators.h"

#include <algorithm>
#include <cstdint>

#include "base/bytes.h"

namespace deltaleaf {

namespace {

template <class Combine>
MergeOperator integer_operator(const char* name, Combine combine) {
  using internal::load;
  constexpr std::size_t kSize = sizeof(std::int64_t);
  const auto apply = [combine](std::string_view, std::optional<std::string>& value,
                               std::string_view operand) -> Status {
    if (operand.size() != kSize || (value && value->size() != kSize)) {
      return Error(ErrorCode::invalid_argument,
                   "it needs integers of 8 bytes, and met " +
                       std::to_string(value ? value->size() : operand.size()));
    }
    if (value) {
      internal::store(value->data(), combine(load<std::int64_t>(value->data()),
                                             load<std::int64_t>(operand.data())));
    } else {
      value = operand;
    }
    return {};
  };
  return {name, apply, true, kSize};
}

}  // namespace

MergeOperator MergeOperator::add() {
  return integer_operator("deltaleaf.add", [](std::int64_t a, std::int64_t b) {
    return static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b);
  });
}

MergeOperator MergeOperator::min() {
  return integer_operator("deltaleaf.min",
                          [](std::int64_t a, std::int64_t b) { return std::min(a, b); });
}

MergeOperator MergeOperator::max() {
  return integer_operator("deltaleaf.max",
                          [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
}

MergeOperator MergeOperator::append() {
  const auto apply = [](std::string_view, std::optional<std::string>& value,
                        std::string_view operand) {
    (value ? *value : value.emplace()).append(operand);
    return Status{};
  };
  return {"deltaleaf.append", apply, true};
}

MergeOperator internal::operator_named(std::string_view name) {
  for (const auto make :
       {MergeOperator::add, MergeOperator::min, MergeOperator::max, MergeOperator::append}) {
    if (MergeOperator built_in = make(); built_in.name == name) return built_in;
  }
  return {std::string(name)};
}

}  // namespace deltaleaf
