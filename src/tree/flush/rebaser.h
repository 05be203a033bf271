#pragma once

#include <optional>
#include <span>

#include "format/page.h"
#include "tree/flush/leaf_merge.h"
#include "tree/flush/leaf_update.h"
#include "tree/flush/page_cutter.h"
#include "tree/flush/page_filler.h"
#include "tree/flush/workspace.h"
#include "tree/node/leaf_decoder.h"

namespace deltaleaf::internal {

/// Writes records to fresh extents. Leaves split here.
class Rebaser {
 public:
  /// The keys that it is given lack `prefix`.
  Rebaser(const Storage& storage, Workspace& workspace, LeafDecoder& decoder,
          std::string_view prefix, const Rewrite& rewrite, Thrift thrift, LeafUpdate& update)
      : storage_(storage),
        workspace_(workspace),
        decoder_(decoder),
        prefix_(prefix),
        rewrite_(rewrite),
        update_(update),
        filler_(storage, workspace, prefix, !thrift.bare_pages, update) {}

  /// Leaves the free room where more keys are likely to come. `descending` is the order in which
  /// the deltas came, and `spare` is memory that the first page may take, or empty.
  Status write_leaf(const LeafMerge& merge, std::string_view separator, bool descending,
                    std::span<char> spare, bool cache_them);
  Status write_pages(std::span<const LeafMerge> sources, std::string_view separator, Fill fill,
                     std::span<char> spare, bool cache_them);
  /// A packed store's pages may wait for the next leaf's records. Call this if that is not rebased.
  Status end_series();
  /// Writes one extent, with what its page cannot take in its log. False if that is too much.
  Result<bool> write_one_extent(const LeafMerge& source, std::string_view separator,
                                std::span<char> page, std::size_t most_weight);
  /// Whether the rewrite wants the value moved, and there is a place for that.
  [[nodiscard]] bool should_move(const LargeValueRef& value) const;

  [[nodiscard]] bool made_a_small_leaf() const { return made_a_small_leaf_; }

 private:
  /// The pages of one rebase, as they are written.
  struct Pages {
    PageCutter cutter;
    std::string_view separator;
    std::span<char> spare;
    bool cache_them = false;
    std::optional<PageWriter> open;
    std::size_t target = 0;
    /// Where keys share long prefixes: the records that start a page, by their number, last first.
    std::vector<std::size_t> cuts;
  };

  /// The index of the record that all of the deltas come just before, if there is one.
  [[nodiscard]] std::optional<std::size_t> gap_of(const LeafMerge& merge) const;
  [[nodiscard]] bool fits_one_page(const LeafMerge& merge) const;
  std::string_view separator_between(std::string_view lower, std::string_view upper);
  Status fill_pages(std::span<const LeafMerge> sources, std::string_view separator,
                    bool cache_them);
  Status start_page(Pages& pages, const Record& first);
  Status finish_page(Pages& pages);
  Result<LeafRef> place_page(PageWriter& page, std::string_view separator,
                             std::size_t log_blocks = 0);
  [[nodiscard]] bool should_move(const Record& record) const;
  /// The record's new value lies in `moved`.
  Status move_large_values_of(Record& record, std::string& moved);

  const Storage& storage_;
  Workspace& workspace_;
  LeafDecoder& decoder_;
  const std::string_view prefix_;
  const Rewrite& rewrite_;
  LeafUpdate& update_;
  PageFiller filler_;
  bool made_a_small_leaf_ = false;
};

}  // namespace deltaleaf::internal
