#include "deltaleaf/write_batch.h"

#include "format/changes.h"
#include "format/stored_key.h"
#include "runtime/writer.h"

namespace deltaleaf {
namespace {

void add(std::string& changes, Status& refusal, Tree tree, const internal::Record& change) {
  if (refusal) refusal = internal::check_sizes(change.key, change.value);
  if (refusal) internal::append_change(changes, internal::TreePrefix(tree).view(), change);
}

}  // namespace

void WriteBatch::put(Tree tree, std::string_view key, std::string_view value) {
  add(changes_, refusal_, tree, {key, value, internal::Kind::put});
  ++count_;
}

void WriteBatch::remove(Tree tree, std::string_view key) {
  add(changes_, refusal_, tree, {key, {}, internal::Kind::remove});
  ++count_;
}

void WriteBatch::clear() {
  changes_.clear();
  count_ = 0;
  refusal_ = {};
}

}  // namespace deltaleaf
