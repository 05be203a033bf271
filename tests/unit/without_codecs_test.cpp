// This program links a build of the codecs' file that has none.

#include <gtest/gtest.h>

#include "deltaleaf/db.h"
#include "deltaleaf/emulator.h"
#include "format/superblock.h"

namespace deltaleaf::internal {
namespace {

void expect_refused(const Status& status, const char* codec) {
  ASSERT_FALSE(status);
  EXPECT_EQ(status.error().code(), ErrorCode::unsupported_format);
  EXPECT_NE(status.error().message().find(codec), std::string::npos) << status.error().message();
}

TEST(WithoutCodecs, TheDefaultLayoutWorksAndNoOtherIsCreated) {
  EXPECT_FALSE(is_available(Compression::zstd));
  const auto drive = *EmulatedDrive::create({});
  expect_refused(Db::open(drive, {.compression = Compression::lz4}).status(), "lz4");
  EXPECT_EQ(drive->counters().host_bytes_written, 0);

  Db db = *Db::open(drive);
  ASSERT_TRUE(db.put("key", "value"));
  EXPECT_EQ(*db.get("key"), "value");
  expect_refused(db.backup_as(Compression::zstd, *EmulatedDrive::create({})), "zstd");
}

TEST(WithoutCodecs, AStoreThatNeedsOneIsRefusedByName) {
  const auto drive = *EmulatedDrive::create({});
  ASSERT_TRUE(drive->resize(kMinStoreBlocks));
  std::string block(kBlockSize, '\0');
  encode_superblock({.geometry = {.page_size = kMaxPageSize, .compression = Compression::zstd}},
                    block);
  const WriteRequest request{0, std::as_bytes(std::span(block))};
  ASSERT_TRUE(drive->write({&request, 1}));
  expect_refused(Db::open(drive).status(), "zstd");
  EXPECT_EQ(drive->counters().host_bytes_written, kBlockSize);
}

}  // namespace
}  // namespace deltaleaf::internal
