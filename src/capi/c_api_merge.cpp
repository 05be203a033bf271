// The C API: merge operators and the other options of a tree.
#include "capi/c_api.h"

using namespace deltaleaf;
using namespace deltaleaf::c_api;

struct deltaleaf_merge_result {
  std::optional<std::string> value;
};

namespace {

MergeOperator built_in(std::string_view name) {
  for (const auto make :
       {MergeOperator::add, MergeOperator::min, MergeOperator::max, MergeOperator::append}) {
    if (MergeOperator found = make(); found.name == name) return found;
  }
  throw std::invalid_argument("a merge operator that is not built in needs `apply`");
}

MergeOperator to_operator(const deltaleaf_merge_operator& given) {
  if (given.name == nullptr && given.apply == nullptr) return {};
  const std::string name = &required(given.name);
  if (given.apply == nullptr) return built_in(name);
  const auto apply = [given](std::string_view key, std::optional<std::string>& value,
                             std::string_view operand) -> Status {
    const deltaleaf_bytes old = value ? borrow(*value) : deltaleaf_bytes{};
    deltaleaf_merge_result result;
    if (!given.apply(given.context, borrow(key), value ? &old : nullptr, borrow(operand),
                     &result)) {
      return Error(ErrorCode::merge_failed, "it returned false");
    }
    value = std::move(result.value);
    return {};
  };
  return {name, apply, given.is_associative, given.operand_size};
}

}  // namespace

TreeOptions c_api::to_tree_options(const deltaleaf_tree_options& options) {
  return {to_operator(options.merge_operator), std::chrono::milliseconds(options.ttl_ms)};
}

deltaleaf_code deltaleaf_merge_result_set(deltaleaf_merge_result* result, deltaleaf_bytes value) {
  return guard([&] { required(result).value = view(value); });
}

deltaleaf_code deltaleaf_create_tree_with_options(deltaleaf_db* db,
                                                  const deltaleaf_tree_options* options,
                                                  deltaleaf_tree* tree) {
  return guard([&] {
    deltaleaf_tree& created = output(tree);
    const TreeOptions converted = to_tree_options(required(options));
    return hand_out(required(db).inner.create_tree(view(options->name), converted), created);
  });
}

deltaleaf_code deltaleaf_merge_operator_name(const deltaleaf_db* db, deltaleaf_tree tree,
                                             deltaleaf_bytes* name) {
  return guard([&] {
    deltaleaf_bytes& copy = output(name);
    const Result<std::string> found = required(db).inner.merge_operator_name(Tree{tree});
    ResultMemory memory;
    if (found) copy = memory.copy(*found);
    memory.release();
    return found.status();
  });
}
