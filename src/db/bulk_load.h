#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "db/overhaul.h"

namespace deltaleaf::internal {

/// An Overhaul that consists of ordinary puts, gathered into commits that skip the WAL.
class BulkLoad {
 public:
  static Result<std::unique_ptr<BulkLoad>> begin(std::shared_ptr<Engine> engine);

  Result<Tree> create_tree(std::string_view name);
  Status put(Tree tree, std::string_view key, std::string_view value);
  /// Takes a stored key. A large value is in this store already.
  Status put_stored(const Record& record);
  Status commit();

  [[nodiscard]] bool in_forked_child() const { return engine_->reader.in_forked_child(); }

 private:
  BulkLoad(std::shared_ptr<Engine> engine, std::unique_ptr<Overhaul> overhaul)
      : engine_(std::move(engine)), overhaul_(std::move(overhaul)) {}

  Status check_active();
  Status submit_if_full();
  Status submit();
  /// A failure that may have lost a put ends the load.
  Status end_on_failure(Status status);

  std::shared_ptr<Engine> engine_;
  std::unique_ptr<Overhaul> overhaul_;
  std::string changes_;
  std::map<std::string, Tree, std::less<>> created_;

  std::set<std::uint32_t> known_trees_{0};
};

}  // namespace deltaleaf::internal
