#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "ops/overhaul.h"
#include "runtime/writer.h"

namespace deltaleaf::internal {

/// An Overhaul that consists of ordinary puts, gathered into commits that skip the WAL.
class BulkLoad {
 public:
  /// `store` owns the other arguments, and is kept for as long as the load.
  static Result<std::unique_ptr<BulkLoad>> begin(std::shared_ptr<void> store,
                                                 const MaintenanceParts& parts, Pacer& pacer,
                                                 Writer& writer, Reader& reader, TreeSettings& settings);

  Result<Tree> create_tree(std::string_view name);
  Status put(Tree tree, std::string_view key, std::string_view value, const Expiry& expiry = {});
  /// For a load that takes nothing but records of a store. A large value is in this one already.
  Status put_stored(const Record& record);
  Status commit();

  [[nodiscard]] bool in_forked_child() const { return state_.in_forked_child(); }

 private:
  BulkLoad(std::shared_ptr<void> store, StoreState& state, Writer& writer, Reader& reader, TreeSettings& settings)
      : store_(std::move(store)), state_(state), writer_(writer), reader_(reader), settings_(settings) {}

  Status check_active();
  Status submit_if_full();
  Status submit();
  /// A failure that may have lost a put ends the load.
  template <class Step>
  Status end_on_failure(Step step);
  void end();

  std::shared_ptr<void> store_;
  StoreState& state_;
  Writer& writer_;
  Reader& reader_;
  TreeSettings& settings_;
  Writer::Source source_ = Writer::Source::part;
  WriterExclusion::Hold exclusion_;
  std::unique_ptr<Overhaul> overhaul_;
  std::string changes_;
  std::map<std::string, Tree, std::less<>> created_;
  std::set<std::uint32_t> known_trees_{0};
};

Error bulk_load_ended();

}  // namespace deltaleaf::internal
