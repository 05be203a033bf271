#include <gmock/gmock.h>

#include "backup/fixture.h"
#include "deltaleaf/c.h"

namespace deltaleaf::test {
namespace {

class CBackups : public testing::Test {
 protected:
  CBackups() {
    EXPECT_EQ(deltaleaf_open((dir_ / "store").c_str(), nullptr, &db_), DELTALEAF_OK);
    put("first");
  }
  ~CBackups() override { EXPECT_EQ(deltaleaf_close(db_), DELTALEAF_OK); }

  void put(const char* value) {
    EXPECT_EQ(
        deltaleaf_put(db_, DELTALEAF_DEFAULT_TREE, deltaleaf_text("key"), deltaleaf_text(value), 0),
        DELTALEAF_OK);
  }

  [[nodiscard]] Db copy() const { return must(Db::open(copy_, {.read_only = true})); }

  deltaleaf_device* new_device() const {
    fs::remove(copy_);
    deltaleaf_device* device = nullptr;
    EXPECT_EQ(deltaleaf_device_open_file(copy_.c_str(), nullptr, &device), DELTALEAF_OK);
    return device;
  }

  TempDir dir_;
  std::string folder_ = dir_ / "backups";
  std::string copy_ = dir_ / "copy";
  deltaleaf_db* db_ = nullptr;
};

TEST_F(CBackups, AFolderIsAddedToListedRestoredVerifiedAndPruned) {
  const char* folder = folder_.c_str();
  EXPECT_EQ(deltaleaf_add_backup(db_, folder, 4, nullptr, nullptr), DELTALEAF_INVALID_ARGUMENT);
  EXPECT_EQ(deltaleaf_add_backup(db_, nullptr, 0, nullptr, nullptr), DELTALEAF_INVALID_ARGUMENT);
  ASSERT_EQ(deltaleaf_add_backup(db_, folder, 0, nullptr, nullptr), DELTALEAF_OK);
  put("second");
  deltaleaf_backup_info* info = nullptr;
  ASSERT_EQ(deltaleaf_add_backup(db_, folder, DELTALEAF_BACKUP_FULL, nullptr, &info), DELTALEAF_OK);
  EXPECT_EQ(info->id, 2);
  EXPECT_EQ(info->added_bytes, info->bytes);
  deltaleaf_free(info);
  std::size_t count = 0;
  ASSERT_EQ(deltaleaf_list_backups(folder, &info, &count), DELTALEAF_OK);
  ASSERT_EQ(count, 2);
  EXPECT_EQ(info[1].made_at_ms, must(list_backups(folder_))[1].made_at.time_since_epoch().count());
  EXPECT_EQ(info[1].damage.size, 0);
  deltaleaf_free(info);

  deltaleaf_device* device = new_device();
  EXPECT_EQ(deltaleaf_restore_backup_to_device(folder, device, nullptr, nullptr, nullptr),
            DELTALEAF_OK);
  deltaleaf_device_destroy(device);
  EXPECT_EQ(must(copy().get("key")), "second");
  const deltaleaf_restore_options options{
      .id = 1, .replace = true, .convert = true, .compression = DELTALEAF_COMPRESSION_LZ4};
  ASSERT_EQ(deltaleaf_restore_backup(folder, copy_.c_str(), &options, nullptr, &info),
            DELTALEAF_OK);
  EXPECT_EQ(info->id, 1);
  deltaleaf_free(info);
  EXPECT_EQ(must(copy().get("key")), "first");
  EXPECT_EQ(copy().stats().compression, Compression::lz4);

  fs::remove(folder_ + "/000001/1.keys");
  deltaleaf_backup_verify_report* report = nullptr;
  ASSERT_EQ(deltaleaf_verify_backups(folder, 0, nullptr, &report), DELTALEAF_CORRUPTION);
  ASSERT_EQ(report->damage_count + report->damaged_id_count, 2);
  EXPECT_THAT(report->damage[0].data, testing::EndsWith("1.keys is missing"));
  EXPECT_EQ(report->damaged_ids[0], 1);
  deltaleaf_free(report);
  std::uint64_t freed = 0;
  EXPECT_EQ(deltaleaf_prune_backups(folder, 1, &freed), DELTALEAF_OK);
  EXPECT_GT(freed, 0);
  EXPECT_EQ(deltaleaf_verify_backups(folder, 0, nullptr, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_remove_backup(folder, 2, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_remove_backup(folder, 2, nullptr), DELTALEAF_NOT_FOUND);
}

TEST_F(CBackups, AStreamGoesThroughCallbacksWhoseFailuresComeBack) {
  const deltaleaf_stream_write write = [](void* stream, deltaleaf_bytes bytes) {
    if (stream == nullptr) return DELTALEAF_NO_SPACE;
    static_cast<std::string*>(stream)->append(bytes.data, bytes.size);
    return DELTALEAF_OK;
  };
  const deltaleaf_stream_read read = [](void* stream, char* to, size_t capacity, size_t* count) {
    if (stream == nullptr) return DELTALEAF_IO;
    auto& rest = *static_cast<std::string_view*>(stream);
    rest.remove_prefix(*count = rest.copy(to, capacity));
    return DELTALEAF_OK;
  };
  std::string stream;
  EXPECT_EQ(deltaleaf_write_backup_stream(db_, write, nullptr, nullptr), DELTALEAF_NO_SPACE);
  EXPECT_EQ(deltaleaf_write_backup_stream(db_, nullptr, &stream, nullptr),
            DELTALEAF_INVALID_ARGUMENT);
  ASSERT_EQ(deltaleaf_write_backup_stream(db_, write, &stream, nullptr), DELTALEAF_OK);
  EXPECT_EQ(deltaleaf_restore_backup_stream(read, nullptr, copy_.c_str(), nullptr, nullptr),
            DELTALEAF_IO);
  std::string_view rest = stream;
  ASSERT_EQ(deltaleaf_restore_backup_stream(read, &rest, copy_.c_str(), nullptr, nullptr),
            DELTALEAF_OK);
  EXPECT_EQ(must(copy().get("key")), "first");

  rest = stream;
  deltaleaf_device* device = new_device();
  EXPECT_EQ(deltaleaf_restore_backup_stream_to_device(read, &rest, device, nullptr, nullptr),
            DELTALEAF_OK);
  deltaleaf_device_destroy(device);
  EXPECT_EQ(must(copy().get("key")), "first");
}

}  // namespace
}  // namespace deltaleaf::test
