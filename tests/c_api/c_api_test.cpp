#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "deltaleaf/c.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

using namespace std::string_literals;
using Strings = std::vector<std::string>;

#define ASSERT_OK(call) ASSERT_EQ((call), DELTALEAF_OK) << deltaleaf_last_error()

constexpr deltaleaf_tree kMain = DELTALEAF_DEFAULT_TREE;

deltaleaf_bytes bytes(std::string_view text) { return {text.data(), text.size()}; }
std::string text(deltaleaf_bytes bytes) { return {bytes.data, bytes.size}; }

template <class Handle, class Get>
std::optional<std::string> read(Get get, Handle* handle, std::string_view key,
                                deltaleaf_tree tree = kMain) {
  deltaleaf_bytes value{};
  EXPECT_EQ(get(handle, tree, bytes(key), &value), DELTALEAF_OK) << deltaleaf_last_error();
  if (value.data == nullptr) return std::nullopt;
  EXPECT_EQ(value.data[value.size], '\0');
  std::string copy = text(value);
  deltaleaf_free(value.data);
  return copy;
}

/// Destroys the cursor too.
Strings walk(deltaleaf_cursor* cursor) {
  Strings records;
  for (deltaleaf_cursor_first(cursor); deltaleaf_cursor_valid(cursor);
       deltaleaf_cursor_next(cursor)) {
    const std::string value = text(deltaleaf_cursor_value(cursor));
    records.push_back(text(deltaleaf_cursor_key(cursor)) + "=" + value);
  }
  EXPECT_EQ(deltaleaf_cursor_status(cursor), DELTALEAF_OK);
  deltaleaf_cursor_destroy(cursor);
  return records;
}

/// A device in memory, as a C program would write one.
struct Memory {
  std::mutex mutex;
  std::string blocks;
  std::atomic<deltaleaf_code> write_result = DELTALEAF_OK;
  int releases = 0;

  template <bool kWrite>
  static deltaleaf_code transfer(void* context, const deltaleaf_request* requests, size_t count) {
    auto& self = *static_cast<Memory*>(context);
    const std::lock_guard lock(self.mutex);
    if (kWrite && self.write_result != DELTALEAF_OK) return self.write_result;
    for (const deltaleaf_request& request : std::span(requests, count)) {
      char* const stored = &self.blocks.at(request.block * DELTALEAF_BLOCK_SIZE);
      memcpy(kWrite ? stored : request.data, kWrite ? request.data : stored,
             request.count * DELTALEAF_BLOCK_SIZE);
    }
    return DELTALEAF_OK;
  }

  deltaleaf_device* device() {
    blocks.resize(16 * kMiB);
    const deltaleaf_device_ops ops = {
        .read = transfer<false>,
        .write = transfer<true>,
        .flush = [](void*) { return DELTALEAF_OK; },
        .block_count = [](void*) -> uint64_t { return 16 * kMiB / DELTALEAF_BLOCK_SIZE; },
        .release = [](void* context) { ++static_cast<Memory*>(context)->releases; }};
    deltaleaf_device* created = nullptr;
    EXPECT_EQ(deltaleaf_device_create(&ops, this, &created), DELTALEAF_OK);
    return created;
  }
};

class CApi : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(deltaleaf_open(path("store").c_str(), nullptr, &db_)); }
  void TearDown() override { close(); }

  [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }
  void close() { ASSERT_OK(deltaleaf_close(std::exchange(db_, nullptr))); }
  void put(std::string_view key, std::string_view value, deltaleaf_tree tree = kMain) {
    ASSERT_OK(deltaleaf_put(db_, tree, bytes(key), bytes(value), DELTALEAF_NO_SYNC));
  }
  std::optional<std::string> get(std::string_view key, deltaleaf_tree tree = kMain) {
    return read(deltaleaf_get, db_, key, tree);
  }
  Strings scan(const deltaleaf_cursor_options& options = {}) {
    deltaleaf_cursor* cursor = nullptr;
    EXPECT_EQ(deltaleaf_cursor_create(db_, &options, &cursor), DELTALEAF_OK);
    return walk(cursor);
  }

  TempDir folder_;
  deltaleaf_db* db_ = nullptr;
};

TEST_F(CApi, KeepsAnyBytesAndTellsEmptyFromMissing) {
  put("a\0\xff"s, "\0v"s);
  ASSERT_OK(deltaleaf_put(db_, kMain, {}, {}, DELTALEAF_SYNC));
  EXPECT_EQ(get("a\0\xff"s), "\0v"s);
  EXPECT_EQ(get(""), "");
  EXPECT_EQ(get("a"), std::nullopt);
  ASSERT_OK(deltaleaf_remove(db_, kMain, {}, DELTALEAF_SYNC));
  EXPECT_EQ(get(""), std::nullopt);
}

TEST_F(CApi, GetIntoNamesTheRoomThatItNeeds) {
  put("k", "12345");
  std::array<char, 5> buffer{};
  size_t size = 0;
  bool found = false;
  EXPECT_EQ(deltaleaf_get_into(db_, kMain, bytes("k"), buffer.data(), 4, &size, &found),
            DELTALEAF_TOO_LARGE);
  EXPECT_EQ(size, 5);
  EXPECT_EQ(buffer[4], '\0');
  ASSERT_OK(deltaleaf_get_into(db_, kMain, bytes("k"), buffer.data(), 5, &size, &found));
  EXPECT_TRUE(found);
  EXPECT_EQ(std::string(buffer.data(), size), "12345");
  ASSERT_OK(deltaleaf_get_into(db_, kMain, bytes("x"), buffer.data(), 5, &size, &found));
  EXPECT_FALSE(found);
}

TEST_F(CApi, BatchesSpanTreesAndMultiGetKeepsOrder) {
  deltaleaf_tree other = kMain;
  ASSERT_OK(deltaleaf_create_tree(db_, bytes("other"), &other));
  put("gone", "x");
  deltaleaf_batch* batch = nullptr;
  ASSERT_OK(deltaleaf_batch_create(&batch));
  ASSERT_OK(deltaleaf_batch_put(batch, kMain, bytes("a"), bytes("1")));
  ASSERT_OK(deltaleaf_batch_put(batch, other, bytes("a"), bytes("2")));
  ASSERT_OK(deltaleaf_batch_remove(batch, kMain, bytes("gone")));
  EXPECT_EQ(deltaleaf_batch_size(batch), 3);
  ASSERT_OK(deltaleaf_write(db_, batch, DELTALEAF_SYNC));
  deltaleaf_batch_clear(batch);
  EXPECT_EQ(deltaleaf_batch_size(batch), 0);
  deltaleaf_batch_destroy(batch);

  const std::array keys = {bytes("gone"), bytes("a")};
  deltaleaf_bytes* values = nullptr;
  ASSERT_OK(deltaleaf_multi_get(db_, kMain, keys.data(), keys.size(), &values));
  EXPECT_EQ(values[0].data, nullptr);
  EXPECT_EQ(text(values[1]), "1");
  deltaleaf_free(values);
  EXPECT_EQ(get("a", other), "2");
}

TEST_F(CApi, CursorsSeekTurnAndKeepTheirBounds) {
  for (const char* key : {"a", "b1", "b2", "c"}) put(key, "");
  EXPECT_EQ(scan({.prefix = bytes("b")}), (Strings{"b1=", "b2="}));
  EXPECT_EQ(scan({.lower_bound = bytes("b2"), .upper_bound = bytes("c")}), Strings{"b2="});
  EXPECT_EQ(scan({.upper_bound = bytes("")}), Strings{});

  deltaleaf_cursor* cursor = nullptr;
  ASSERT_OK(deltaleaf_cursor_create(db_, nullptr, &cursor));
  ASSERT_OK(deltaleaf_cursor_seek(cursor, bytes("b")));
  EXPECT_EQ(text(deltaleaf_cursor_key(cursor)), "b1");
  ASSERT_OK(deltaleaf_cursor_seek_for_prev(cursor, bytes("b")));
  EXPECT_EQ(text(deltaleaf_cursor_key(cursor)), "a");
  ASSERT_OK(deltaleaf_cursor_last(cursor));
  ASSERT_OK(deltaleaf_cursor_prev(cursor));
  EXPECT_EQ(text(deltaleaf_cursor_key(cursor)), "b2");

  const deltaleaf_bytes end = bytes("c");
  ASSERT_OK(deltaleaf_remove_range(db_, kMain, bytes("b"), &end));
  EXPECT_EQ(scan(), (Strings{"a=", "c="}));
  close();
  EXPECT_EQ(deltaleaf_cursor_first(cursor), DELTALEAF_CLOSED);
  deltaleaf_cursor_destroy(cursor);
}

TEST_F(CApi, ASnapshotKeepsItsRecordsAndTrees) {
  deltaleaf_tree tree = kMain;
  ASSERT_OK(deltaleaf_create_tree(db_, bytes("t"), &tree));
  put("k", "old", tree);
  deltaleaf_snapshot* snapshot = nullptr;
  ASSERT_OK(deltaleaf_snapshot_create(db_, &snapshot));
  ASSERT_OK(deltaleaf_drop_tree(db_, bytes("t")));
  EXPECT_EQ(deltaleaf_open_tree(db_, bytes("t"), &tree), DELTALEAF_NOT_FOUND);

  deltaleaf_bytes* list = nullptr;
  size_t count = 9;
  ASSERT_OK(deltaleaf_tree_names(db_, &list, &count));
  EXPECT_EQ(count, 0);
  deltaleaf_free(list);
  ASSERT_OK(deltaleaf_snapshot_tree_names(snapshot, &list, &count));
  ASSERT_EQ(count, 1);
  ASSERT_OK(deltaleaf_snapshot_open_tree(snapshot, list[0], &tree));
  deltaleaf_free(list);

  EXPECT_EQ(read(deltaleaf_snapshot_get, snapshot, "k", tree), "old");
  const deltaleaf_bytes key = bytes("k");
  ASSERT_OK(deltaleaf_snapshot_multi_get(snapshot, tree, &key, 1, &list));
  EXPECT_EQ(text(list[0]), "old");
  deltaleaf_free(list);
  const deltaleaf_cursor_options options = {.tree = tree};
  deltaleaf_cursor* cursor = nullptr;
  ASSERT_OK(deltaleaf_snapshot_cursor_create(snapshot, &options, &cursor));
  deltaleaf_snapshot_destroy(snapshot);
  EXPECT_EQ(walk(cursor), Strings{"k=old"});
}

TEST_F(CApi, ATransactionSeesItsWritesAndReportsAConflict) {
  for (const bool race : {true, false}) {
    put("a", "1");
    deltaleaf_txn* txn = nullptr;
    ASSERT_OK(deltaleaf_txn_create(db_, &txn));
    EXPECT_EQ(read(deltaleaf_txn_get, txn, "a"), "1");
    ASSERT_OK(deltaleaf_txn_remove(txn, kMain, bytes("a")));
    ASSERT_OK(deltaleaf_txn_put(txn, kMain, bytes("b"), bytes("2")));
    deltaleaf_cursor* cursor = nullptr;
    ASSERT_OK(deltaleaf_txn_cursor_create(txn, nullptr, &cursor));
    EXPECT_EQ(walk(cursor), Strings{"b=2"});
    if (race) put("a", "3");
    EXPECT_EQ(deltaleaf_txn_commit(txn, DELTALEAF_SYNC), race ? DELTALEAF_CONFLICT : DELTALEAF_OK);
    deltaleaf_txn_destroy(txn);
    EXPECT_EQ(scan(), Strings{race ? "a=3" : "b=2"});
  }
}

TEST_F(CApi, ALoadCountsOnlyOnceCommitted) {
  for (const bool commit : {false, true}) {
    deltaleaf_loader* loader = nullptr;
    deltaleaf_tree tree = kMain;
    ASSERT_OK(deltaleaf_loader_create(db_, &loader));
    ASSERT_OK(deltaleaf_loader_create_tree(loader, bytes("t"), &tree));
    ASSERT_OK(deltaleaf_loader_put(loader, tree, bytes("k"), bytes("v")));
    EXPECT_EQ(commit ? deltaleaf_loader_commit(loader) : DELTALEAF_OK, DELTALEAF_OK);
    deltaleaf_loader_destroy(loader);
    EXPECT_EQ(scan({.tree = tree}), commit ? Strings{"k=v"} : Strings{});
  }
}

TEST_F(CApi, UpkeepFillsStatsAndReports) {
  put("key", "value");
  ASSERT_OK(deltaleaf_sync(db_));
  ASSERT_OK(deltaleaf_checkpoint(db_));
  ASSERT_OK(deltaleaf_compact(db_, nullptr));
  ASSERT_OK(deltaleaf_shrink(db_, nullptr));
  deltaleaf_stats stats{};
  ASSERT_OK(deltaleaf_get_stats(db_, &stats));
  EXPECT_EQ(stats.user_bytes, 8);
  EXPECT_EQ(stats.memory_budget, deltaleaf_default_options().memory_budget);
  EXPECT_EQ(deltaleaf_max_batch_size(db_), stats.memory_budget / 4);
  EXPECT_GT(stats.written_wal, 0);
  EXPECT_STRNE(stats.io_path, "");

  deltaleaf_verify_report* verified = nullptr;
  ASSERT_OK(deltaleaf_verify(db_, nullptr, &verified));
  EXPECT_EQ(verified->records, 1);
  deltaleaf_free(verified);

  deltaleaf_extent_report* extent = nullptr;
  ASSERT_OK(deltaleaf_inspect(db_, kMain, bytes("key"), &extent));
  const deltaleaf_extent_part& part = extent->log_count > 0 ? extent->log[0] : extent->page;
  ASSERT_EQ(part.record_count, 1);
  EXPECT_EQ(text(part.records[0].value), "value");
  deltaleaf_free(extent);
}

TEST_F(CApi, DamageIsReportedAndSalvaged) {
  for (int i = 1000; i < 3000; ++i) put(std::to_string(i), "value of " + std::to_string(i));
  ASSERT_OK(deltaleaf_backup(db_, path("copy").c_str(), nullptr));
  close();
  std::string contents = read_file(path("copy"));
  contents.at(contents.find("value of 2000")) ^= 1;
  write_file(path("copy"), contents);

  deltaleaf_options options = deltaleaf_default_options();
  options.read_only = true;
  ASSERT_OK(deltaleaf_open(path("copy").c_str(), &options, &db_));
  EXPECT_EQ(deltaleaf_remove(db_, kMain, {}, DELTALEAF_SYNC), DELTALEAF_READ_ONLY);
  deltaleaf_verify_report* verified = nullptr;
  ASSERT_EQ(deltaleaf_verify(db_, nullptr, &verified), DELTALEAF_CORRUPTION);
  ASSERT_GT(verified->damage_count, 0);
  EXPECT_GT(verified->damage[0].size, 0);
  deltaleaf_free(verified);

  deltaleaf_salvage_report* report = nullptr;
  ASSERT_OK(
      deltaleaf_salvage(path("copy").c_str(), path("new").c_str(), nullptr, nullptr, &report));
  EXPECT_GT(report->records_copied, 0);
  ASSERT_EQ(report->lost_count, 1);
  EXPECT_LE(text(report->lost[0].begin), "2000");
  EXPECT_TRUE(report->lost[0].end.data == nullptr || text(report->lost[0].end) > "2000");
  deltaleaf_free(report);
}

TEST_F(CApi, AStoreIsCreatedOrCopiedWithCompression) {
  put("k", "v");
  EXPECT_EQ(deltaleaf_backup_as(db_, 77, path("copy").c_str(), nullptr),
            DELTALEAF_INVALID_ARGUMENT);
  ASSERT_OK(deltaleaf_backup_as(db_, DELTALEAF_COMPRESSION_ZSTD, path("copy").c_str(), nullptr));
  close();
  deltaleaf_options options = deltaleaf_default_options();
  options.compression = DELTALEAF_COMPRESSION_LZ4;
  deltaleaf_stats stats{};
  ASSERT_OK(deltaleaf_open(path("copy").c_str(), &options, &db_));
  ASSERT_OK(deltaleaf_get_stats(db_, &stats));
  EXPECT_EQ(stats.compression, DELTALEAF_COMPRESSION_ZSTD);
  EXPECT_EQ(get("k"), "v");
  close();

  Memory memory;
  deltaleaf_device* device = memory.device();
  ASSERT_OK(deltaleaf_open_device(device, &options, &db_));
  deltaleaf_device_destroy(device);
  ASSERT_OK(deltaleaf_get_stats(db_, &stats));
  EXPECT_EQ(stats.compression, DELTALEAF_COMPRESSION_LZ4);
  char* note = nullptr;
  ASSERT_OK(deltaleaf_file_system_note(db_, &note));
  EXPECT_STREQ(note, "");
  deltaleaf_free(note);
  close();
}

TEST_F(CApi, AWriterAndAReaderShareARuntimeAndReportOnThemselves) {
  close();
  deltaleaf_runtime* runtime = nullptr;
  EXPECT_EQ(deltaleaf_runtime_create(1, 0, &runtime), DELTALEAF_INVALID_ARGUMENT);
  ASSERT_OK(deltaleaf_runtime_create(8 * kMiB, 0, &runtime));
  std::atomic<int> last_event = 0;
  deltaleaf_options options = deltaleaf_default_options();
  options.runtime = runtime;
  options.survive_process_death = 1;
  options.event_context = &last_event;
  options.on_event = [](void* last, const deltaleaf_event* event) {
    *static_cast<std::atomic<int>*>(last) = event->kind;
  };
  ASSERT_OK(deltaleaf_open(path("shared").c_str(), &options, &db_));
  options.read_only = true;
  deltaleaf_db* reader = nullptr;
  ASSERT_OK(deltaleaf_open(path("shared").c_str(), &options, &reader));
  deltaleaf_runtime_stats shared{};
  ASSERT_OK(deltaleaf_runtime_get_stats(runtime, &shared));
  EXPECT_EQ(shared.stores, 2);
  EXPECT_EQ(shared.memory_budget, 8 * kMiB);
  deltaleaf_runtime_destroy(runtime);

  ASSERT_OK(deltaleaf_put(db_, kMain, bytes("k"), bytes("v"), DELTALEAF_NO_SYNC));
  EXPECT_EQ(read(deltaleaf_get, reader, "k"), std::nullopt);
  ASSERT_OK(deltaleaf_refresh(reader));
  EXPECT_EQ(read(deltaleaf_get, reader, "k"), "v");

  char* text = nullptr;
  ASSERT_OK(deltaleaf_stats_json(db_, &text));
  EXPECT_NE(std::string(text).find(R"("trees":[{"name":"","keys":1,)"), std::string::npos) << text;
  deltaleaf_free(text);
  const std::array stores{db_, reader};
  const std::array names{"writer", "reader"};
  ASSERT_OK(deltaleaf_stats_prometheus(stores.data(), names.data(), 2, &text));
  EXPECT_NE(std::string(text).find(R"(deltaleaf_read_only{store="reader"} 1)"), std::string::npos);
  deltaleaf_free(text);
  deltaleaf_stats stats{};
  ASSERT_OK(deltaleaf_get_stats(db_, &stats));
  EXPECT_GT(stats.stalls_wal_ns, 0);
  ASSERT_OK(deltaleaf_close(reader));
  close();
  EXPECT_EQ(last_event, DELTALEAF_EVENT_STALL);
}

TEST_F(CApi, AStoreRunsOnACustomDeviceAndReleasesIt) {
  put("k", "v");
  Memory memory;
  deltaleaf_device* device = memory.device();
  ASSERT_OK(deltaleaf_backup_to_device(db_, device, nullptr));
  close();
  deltaleaf_options options = deltaleaf_default_options();
  options.wal_size = 2 * kMiB;
  ASSERT_OK(deltaleaf_open_device(device, &options, &db_));
  deltaleaf_device_destroy(device);
  EXPECT_EQ(get("k"), "v");
  EXPECT_EQ(memory.releases, 0);

  memory.write_result = DELTALEAF_IO;
  EXPECT_EQ(deltaleaf_put(db_, kMain, {}, {}, DELTALEAF_SYNC), DELTALEAF_IO);
  deltaleaf_close(std::exchange(db_, nullptr));
  EXPECT_EQ(memory.releases, 1);
}

TEST_F(CApi, MistakesComeBackAsCodesWithMessages) {
  const std::string long_key(DELTALEAF_MAX_KEY_SIZE + 1, 'k');
  EXPECT_EQ(deltaleaf_put(db_, kMain, bytes(long_key), {}, 0), DELTALEAF_TOO_LARGE);
  EXPECT_EQ(deltaleaf_put(nullptr, kMain, {}, {}, 0), DELTALEAF_INVALID_ARGUMENT);
  EXPECT_EQ(deltaleaf_put(db_, kMain, {nullptr, 3}, {}, 0), DELTALEAF_INVALID_ARGUMENT);
  EXPECT_EQ(deltaleaf_get(db_, kMain, {}, nullptr), DELTALEAF_INVALID_ARGUMENT);
  EXPECT_EQ(deltaleaf_cursor_next(nullptr), DELTALEAF_INVALID_ARGUMENT);
  deltaleaf_device* device = nullptr;
  EXPECT_EQ(deltaleaf_device_open_file(path("store").c_str(), nullptr, &device), DELTALEAF_LOCKED);
  EXPECT_EQ(device, nullptr);
  EXPECT_STREQ(deltaleaf_code_name(DELTALEAF_LOCKED), "locked");

  EXPECT_EQ(deltaleaf_put(db_, kMain, {}, {}, 7), DELTALEAF_INVALID_ARGUMENT);
  std::thread([] { EXPECT_STREQ(deltaleaf_last_error(), ""); }).join();
  EXPECT_STREQ(deltaleaf_last_error(), "flags must be DELTALEAF_SYNC or DELTALEAF_NO_SYNC");
}

TEST_F(CApi, NoExceptionCrossesIt) {
  deltaleaf_bytes* values = nullptr;
  const deltaleaf_bytes key{};
  EXPECT_EQ(deltaleaf_multi_get(db_, kMain, &key, SIZE_MAX, &values), DELTALEAF_TOO_LARGE);

  for (int i = 0; i < 100; ++i) put(std::to_string(i), std::string(64 * kKiB, 'v'));
  const deltaleaf_progress throws = {[](void*, uint64_t, uint64_t) { throw std::bad_alloc(); }};
  EXPECT_EQ(deltaleaf_backup(db_, path("copy").c_str(), &throws), DELTALEAF_OUT_OF_MEMORY);
  EXPECT_FALSE(std::filesystem::exists(path("copy")));
  put("still", "works");
}

}  // namespace
}  // namespace deltaleaf::test
