#include "ops/catalog_edit.h"

#include "tree/read/catalog.h"

namespace deltaleaf::internal {

Status CatalogEdit::run(const CheckpointParts& parts, Writer& writer, Reader& reader, Commit terms,
                        const Plan& plan) {
  while (true) {
    const RecentWritesKept kept(parts.committer);
    DELTALEAF_TRY(parts.committer.show_through(kept.since()));
    const Timeline::Registration now(parts.timeline);
    CatalogEdit edit(writer, reader, now.moment());
    std::string changes;
    DELTALEAF_TRY(plan(edit, changes));
    if (changes.empty()) return {};
    terms.reads = &edit.reads_;
    terms.read_at = &now.moment();
    Status status = writer.write_changes(changes, terms, Writer::Source::store);
    if (!failed_with(status, ErrorCode::conflict)) return status;
  }
}

Result<std::optional<Tree>> CatalogEdit::read(const std::string& key) {
  reads_.add_key(key);
  return read_tree(reader_, moment_, key);
}

Result<Tree> CatalogEdit::take_id(std::string& changes) {
  const Result<std::optional<Tree>> last = read(last_tree_key());
  DELTALEAF_TRY(last);
  return take_tree_id(
      {std::max<std::uint32_t>(last->value_or(Tree{}).id, writer_.last_loaded_tree)}, changes);
}

}  // namespace deltaleaf::internal
