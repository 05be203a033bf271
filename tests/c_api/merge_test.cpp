#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <string>

#include "deltaleaf/c.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

// Joins operands with commas, and refuses an empty one.
bool join(void*, deltaleaf_bytes, const deltaleaf_bytes* value, deltaleaf_bytes operand,
          deltaleaf_merge_result* result) {
  std::string joined = value != nullptr ? std::string(value->data, value->size) + "," : "";
  joined.append(operand.data, operand.size);
  return operand.size != 0 &&
         deltaleaf_merge_result_set(result, {joined.data(), joined.size()}) == DELTALEAF_OK;
}

class CMerge : public testing::Test {
 protected:
  CMerge() {
    const deltaleaf_tree_options tree{.merge_operator = {"join", join}, .ttl_ms = 5000};
    deltaleaf_options options = deltaleaf_default_options();
    options.trees = &tree;
    options.tree_count = 1;
    options.clock = [](void* now) { return static_cast<std::atomic<std::int64_t>*>(now)->load(); };
    options.clock_context = &now_;
    EXPECT_EQ(deltaleaf_open((dir_ / "store").c_str(), &options, &db_), DELTALEAF_OK);
  }
  ~CMerge() override { EXPECT_EQ(deltaleaf_close(db_), DELTALEAF_OK); }

  /// The value, "missing", or the error's name.
  std::string get(const char* key, deltaleaf_tree tree = DELTALEAF_DEFAULT_TREE) {
    deltaleaf_snapshot* snapshot = nullptr;
    EXPECT_EQ(deltaleaf_snapshot_create(db_, &snapshot), DELTALEAF_OK);
    std::array<char, 64> buffer{};
    std::size_t size = 0;
    bool found = false;
    const deltaleaf_code code = deltaleaf_snapshot_get_into(
        snapshot, tree, deltaleaf_text(key), buffer.data(), buffer.size(), &size, &found);
    deltaleaf_snapshot_destroy(snapshot);
    return code != DELTALEAF_OK ? deltaleaf_code_name(code)
           : found              ? std::string(buffer.data(), size)
                                : "missing";
  }

  const deltaleaf_bytes a_ = deltaleaf_text("a");
  const deltaleaf_bytes b_ = deltaleaf_text("b");
  TempDir dir_;
  std::atomic<std::int64_t> now_{1'000'000};
  deltaleaf_db* db_ = nullptr;
};

TEST_F(CMerge, OperatorsAndExpiryComeThroughTheOptions) {
  const deltaleaf_expiry never{.ttl_ms = DELTALEAF_NO_EXPIRY};
  EXPECT_EQ(deltaleaf_merge(db_, 0, a_, a_, nullptr, DELTALEAF_SYNC), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_merge(db_, 0, a_, b_, nullptr, DELTALEAF_SYNC), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_put_expiring(db_, 0, b_, b_, &never, DELTALEAF_SYNC), DELTALEAF_OK);
  EXPECT_EQ(get("a"), "a,b");
  deltaleaf_cursor* cursor = nullptr;
  EXPECT_EQ(deltaleaf_cursor_create(db_, nullptr, &cursor), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_cursor_first(cursor), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_cursor_expires_at_ms(cursor), 1'005'000);
  deltaleaf_cursor_destroy(cursor);
  now_ += 5000;
  EXPECT_EQ(get("a"), "missing");
  EXPECT_EQ(get("b"), "b");
  EXPECT_EQ(deltaleaf_merge(db_, 0, b_, {}, nullptr, DELTALEAF_SYNC), DELTALEAF_OK);
  EXPECT_EQ(get("b"), "merge_failed");

  const deltaleaf_tree_options lists{deltaleaf_text("lists"), {DELTALEAF_MERGE_APPEND}};
  deltaleaf_tree tree = 0;
  deltaleaf_bytes name{};
  EXPECT_EQ(deltaleaf_create_tree_with_options(db_, &lists, &tree), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_merge(db_, tree, a_, b_, nullptr, DELTALEAF_SYNC), DELTALEAF_OK);
  EXPECT_EQ(get("a", tree), "b");
  EXPECT_EQ(deltaleaf_merge_operator_name(db_, tree, &name), DELTALEAF_OK);
  EXPECT_STREQ(name.data, DELTALEAF_MERGE_APPEND);
  deltaleaf_free(name.data);
}

TEST_F(CMerge, BatchesAndTransactionsTakeEveryKindOfChange) {
  const deltaleaf_expiry soon{.expires_at_ms = 1'000'001};
  deltaleaf_batch* batch = nullptr;
  EXPECT_EQ(deltaleaf_batch_create(&batch), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_batch_remove_range(batch, 0, b_, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_batch_merge(batch, 0, a_, a_, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_batch_put_expiring(batch, 0, b_, b_, &soon), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_batch_append(batch, batch), DELTALEAF_OK);
  std::string types;
  const auto note = [](void* seen, const deltaleaf_change* change) {
    *static_cast<std::string*>(seen) += std::to_string(change->type);
  };
  EXPECT_EQ(deltaleaf_batch_for_each(batch, note, &types), DELTALEAF_OK);
  EXPECT_EQ(types, "320320");
  EXPECT_EQ(deltaleaf_write(db_, batch, DELTALEAF_SYNC), DELTALEAF_OK);
  deltaleaf_batch_destroy(batch);

  deltaleaf_txn* txn = nullptr;
  EXPECT_EQ(deltaleaf_txn_create(db_, &txn), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_txn_merge(txn, 0, a_, b_, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_txn_set_savepoint(txn), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_txn_remove_range(txn, 0, {}, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_txn_rollback_to_savepoint(txn), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_txn_release_savepoint(txn), DELTALEAF_NOT_FOUND);
  std::size_t size = 0;
  bool found = false;
  EXPECT_EQ(deltaleaf_txn_get_into(txn, 0, a_, nullptr, 0, &size, &found), DELTALEAF_TOO_LARGE);
  EXPECT_EQ(size, 5);
  EXPECT_EQ(deltaleaf_txn_commit(txn, DELTALEAF_SYNC), DELTALEAF_OK);
  deltaleaf_txn_destroy(txn);
  ++now_;
  EXPECT_EQ(get("a"), "a,a,b");
  EXPECT_EQ(get("b"), "missing");

  std::uint64_t keys = 0;
  std::uint64_t bytes = 0;
  EXPECT_EQ(deltaleaf_compact(db_, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_estimate(db_, 0, {}, nullptr, &keys, &bytes), DELTALEAF_OK);
  EXPECT_NEAR(keys, 1, 1);
  EXPECT_GT(bytes, 0);
}

}  // namespace
}  // namespace deltaleaf::test
