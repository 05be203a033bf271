#include <gtest/gtest.h>

#include "format/extent.h"
#include "format/stored_key.h"
#include "format/superblock.h"
#include "format/wal_group.h"
#include "tree/page_cutter.h"

namespace deltaleaf::internal {
namespace {

using namespace std::string_view_literals;

TEST(Format, SuperblockFieldsLieWhereTheFormatSays) {
  const Superblock superblock{.store_id = 11,
                              .generation = 12,
                              .geometry = {8192, 3},
                              .device_blocks = 900,
                              .root = {.node = {.address = Address{13}}, .level = 2},
                              .reserve = {Address{14}, 15},
                              .newest = Sequence{17},
                              .complete = Sequence{16},
                              .wal = {.epoch = 18, .runs = {{Address{100}, 19}}}};
  std::string block(kBlockSize, 'x');
  encode_superblock(superblock, block);
  EXPECT_TRUE(block.starts_with("DELTALF\n"));
  const std::vector<std::pair<std::size_t, std::uint32_t>> fields{
      {8, 1},    {12, 8192}, {16, 3},   {20, 2},   {24, 11},  {32, 12}, {40, 900},  {48, 13},
      {104, 14}, {112, 15},  {120, 17}, {128, 16}, {168, 18}, {172, 1}, {176, 100}, {184, 19}};
  for (const auto& [offset, value] : fields) {
    EXPECT_EQ(load<std::uint32_t>(block.data() + offset), value) << offset;
  }
  EXPECT_TRUE(all_zero(std::string_view(block).substr(kSuperblockSize)));
  EXPECT_EQ(decode_superblock(block)->wal.end(), 19);
  block[300] ^= 1;
  EXPECT_EQ(decode_superblock(block).error().code(), ErrorCode::corruption);
}

TEST(Format, PageIsFrontCoded) {
  std::string page(kBlockSize, 'x');
  PageWriter writer(page, "p");
  ASSERT_TRUE(writer.add({"abc", "1"}));
  ASSERT_TRUE(writer.add({"abd", ""}));
  const LeafRef ref = writer.finish(Address{8});
  EXPECT_EQ(page.substr(0, ref.page_bytes), "\x11\0\1pabc1\5\3\0d"sv);
  EXPECT_TRUE(all_zero(std::string_view(page).substr(ref.page_bytes)));
}

TEST(Format, OneReferenceVouchesForTheWholeLog) {
  constexpr Geometry kGeometry{4096, 2};
  std::string extent(3 * kBlockSize, 'x');
  const auto block = [&](std::size_t i) {
    return std::span(extent).subspan(i * kBlockSize, kBlockSize);
  };
  PageWriter page(block(0), {});
  ASSERT_TRUE(page.add({"a", "old"}));
  LeafRef ref = page.finish(Address{3});
  const auto append = [&](std::size_t index, const Record& delta) {
    LogAppender appender(ref, block(index), false, {});
    appender.add(delta);
    ref = appender.finish();
  };
  append(1, {"a", "new"});
  append(2, {"b", {}, Kind::remove});

  extent[2 * kBlockSize - 1] = 'z';
  const Result<ExtentImage> image = open_extent(extent, ref, kGeometry);
  ASSERT_TRUE(image) << "bytes past the referenced length are ignored";
  EXPECT_EQ(find_in_extent(*image, "a")->value_or(Record{}).value, "new");
  EXPECT_EQ(find_in_extent(*image, "b")->value_or(Record{}).kind, Kind::remove);
  EXPECT_FALSE(*find_in_extent(*image, "ab"));

  extent[kBlockSize + 4] ^= 1;
  EXPECT_EQ(open_extent(extent, ref, kGeometry).error().message(),
            "the log block at block 4 fails its checksum");
}

TEST(Format, WalGroupIsValidOnlyInItsOwnStoreAndPlace) {
  std::string group(kBlockSize, 'x');
  seal_wal_group(group, {.body_size = 3, .epoch = 2, .first = Sequence{9}}, {7, 100});
  const WalHeader header = decode_wal_header(group, {7, 100}).value_or(WalHeader{});
  EXPECT_EQ(header.first, Sequence{9});
  EXPECT_EQ(open_wal_body(group, header, {7, 100}), "xxx");
  EXPECT_TRUE(all_zero(std::string_view(group).substr(kWalHeaderSize + 3)));
  EXPECT_FALSE(decode_wal_header(group, {8, 100}));
  EXPECT_FALSE(decode_wal_header(group, {7, 101}));
}

TEST(Format, EveryTreeKeepsItsKeysBetweenItsPrefixAndItsEnd) {
  for (const std::uint32_t id : {0U, 126U, 127U, 16383U, 0xFFFFFFFFU}) {
    const TreePrefix prefix(Tree{id});
    const std::string key = prefix.with("\xff\xff");
    EXPECT_LT(key, prefix.end());
    EXPECT_LT(prefix.end(), kEndOfKeys);
    EXPECT_GE(prefix.view(), kCatalogEnd);
    const UserKey user = split_stored_key(key).value_or(UserKey{});
    EXPECT_EQ(user.tree.id, id);
    EXPECT_EQ(user.key, "\xff\xff");
  }
}

}  // namespace
}  // namespace deltaleaf::internal
