#include "deltaleaf/bulk_loader.h"

#include "ops/bulk_load.h"

namespace deltaleaf {

BulkLoader::BulkLoader(std::unique_ptr<internal::BulkLoad> load) : load_(std::move(load)) {}
BulkLoader::BulkLoader(BulkLoader&& other) noexcept = default;

BulkLoader& BulkLoader::operator=(BulkLoader&& other) noexcept {
  BulkLoader taken(std::move(other));
  std::swap(load_, taken.load_);
  return *this;
}

BulkLoader::~BulkLoader() {
  // Ending it takes locks, which a forked child may never get.
  if (load_ && load_->in_forked_child()) static_cast<void>(load_.release());
}

Result<Tree> BulkLoader::create_tree(std::string_view name) {
  return load_ ? load_->create_tree(name) : internal::bulk_load_ended();
}

Status BulkLoader::put(Tree tree, std::string_view key, std::string_view value) {
  return load_ ? load_->put(tree, key, value) : internal::bulk_load_ended();
}

Status BulkLoader::put(Tree tree, std::string_view key, std::string_view value,
                       const Expiry& expiry) {
  return load_ ? load_->put(tree, key, value, expiry) : internal::bulk_load_ended();
}

Status BulkLoader::commit() { return load_ ? load_->commit() : internal::bulk_load_ended(); }

}  // namespace deltaleaf
