#include "tree/node/census.h"

#include "base/errors.h"
#include "tree/node/leaf_decoder.h"
#include "tree/node/twig_log_reader.h"

namespace deltaleaf::internal {
namespace {

class CensusWalk {
 public:
  CensusWalk(const Storage& storage, Census& census)
      : storage_(storage), census_(census), decoder_(storage.pool) {}

  Status visit_node(const NodeRef& ref, unsigned level) {
    if (!ref.exists()) return {};
    DELTALEAF_TRY(count(ref.run()));
    if (ref.log.is_packed() && !ref.log.empty()) {
      DELTALEAF_TRY(visit_packed_log(ref));
    }
    const Result<Shared<const Node>> read = read_inner_node(storage_, ref, level);
    DELTALEAF_TRY(read);
    const Node& node = **read;
    for (std::size_t i = 0; i < node.size(); ++i) {
      DELTALEAF_TRY(level == 0 ? visit_leaf(node.child<LeafRef>(i))
                               : visit_node(node.child<NodeRef>(i), level - 1));
    }
    return {};
  }

 private:
  Status visit_packed_log(const NodeRef& twig) {
    const Result<LoggedTwig> read = read_logged_twig(storage_, twig);
    DELTALEAF_TRY(read);
    for (const Run& run : packed_runs_of(*read->summary, twig)) {
      DELTALEAF_TRY(count(run));
    }
    return for_each_logged_large_value(
        storage_, twig, [&](auto, const LargeValueRef& value) { return count(value.run()); });
  }

  Status visit_leaf(const LeafRef& leaf) {
    DELTALEAF_TRY(count(leaf.run(storage_.geometry)));
    ++census_.leaves;
    census_.page_bytes += leaf.page_bytes;
    if (!leaf.may_own_large_values) return {};
    const Buffer buffer = Buffer::of_blocks(storage_.pool, leaf.blocks_in_use());
    DELTALEAF_TRY(storage_.disk.read(leaf.extent, buffer.span()));
    const Result<Records> records = decoder_.decode(view_of(buffer.span()), leaf);
    DELTALEAF_TRY(records);
    Status counted;
    for (std::size_t i = 0; i < records->size(); ++i) {
      for_each_large_value((*records)[i], [&](const LargeValueRef& value) {
        if (counted) counted = count(value.run());
      });
    }
    return counted;
  }

  Status count(Run run) {
    if (number(run.end()) > storage_.disk.block_count() || census_.blocks.intersects(run)) {
      return damage("data", run.start, "lies past the end, or shares blocks with something else");
    }
    census_.blocks.add(run);
    return {};
  }

  const Storage& storage_;
  Census& census_;
  LeafDecoder decoder_;
};

}  // namespace

Result<Census> take_census(const Storage& storage, const TreeRoot& root) {
  Census census{BlockSet(storage.pool)};
  DELTALEAF_TRY(CensusWalk(storage, census).visit_node(root.node, root.level));
  return census;
}

}  // namespace deltaleaf::internal
