#include <gtest/gtest.h>

#include "format/extent.h"
#include "format/page.h"
#include "format/stored_key.h"
#include "format/superblock.h"
#include "format/wal_group.h"

namespace deltaleaf::internal {
namespace {

using namespace std::string_view_literals;

TEST(Format, SuperblockFieldsLieWhereTheFormatSays) {
  const Superblock superblock{
      .store_id = 11,
      .generation = 12,
      .geometry = {8192, 3},
      .device_blocks = 900,
      .root = {.node = {.address = Address{13}}, .level = 2},
      .reserve = {Address{14}, 15},
      .newest = Sequence{17},
      .complete = Sequence{16},
      .wal = {.epoch = 18, .runs = {{Address{100}, 19}}, .ring = {Address{200}, 20}}};
  std::string block(kBlockSize, 'x');
  encode_superblock(superblock, block);
  EXPECT_TRUE(block.starts_with("DELTALF\n"));
  const std::vector<std::pair<std::size_t, std::uint32_t>> fields{
      {8, 2},    {12, 8192}, {16, 3},    {20, 2},   {24, 11},   {32, 12},
      {40, 900}, {48, 13},   {104, 14},  {112, 15}, {120, 17},  {128, 16},
      {168, 18}, {172, 1},   {176, 100}, {184, 19}, {464, 200}, {472, 20}};
  for (const auto& [offset, value] : fields) {
    EXPECT_EQ(load<std::uint32_t>(block.data() + offset), value) << offset;
  }
  EXPECT_TRUE(all_zero(std::string_view(block).substr(kSuperblockSize)));
  EXPECT_EQ(decode_superblock(block)->wal.end(), 19);
  block[300] ^= 1;
  EXPECT_EQ(decode_superblock(block).error().code(), ErrorCode::corruption);
}

TEST(Format, ASuperblockWithBytesThatNoFieldAccountsForIsMalformed) {
  constexpr std::size_t kChecked = kSuperblockSize - sizeof(std::uint64_t);
  for (const std::size_t offset : {200, 484, 485, 486, 487, 496}) {
    std::string block(kBlockSize, 'x');
    encode_superblock({.geometry = {kMaxPageSize, 8}}, block);
    block[offset] = ' ';
    store(&block[kChecked], checksum64({block.data(), kChecked}));
    EXPECT_EQ(decode_superblock(block).error().message(), "is malformed") << offset;
  }
}

TEST(Format, APieceOpensOnlyIfEveryLengthAgrees) {
  const std::string plain(1000, 'x');
  for (const Compression codec : {Compression::zstd, Compression::lz4}) {
    std::string piece(kPieceHeaderSize + plain.size(), '\0');
    piece.resize(static_cast<std::size_t>(store_piece(codec, plain, piece.data()) - piece.data()));
    EXPECT_LT(piece.size(), 40);
    const auto open = [codec](std::string_view pieces, std::size_t size) {
      std::string memory(size, '\0');
      std::span<char> room(memory);
      return std::optional<std::string>(open_pieces(codec, pieces, room));
    };
    EXPECT_EQ(open(piece + piece, 2000), plain + plain);
    EXPECT_FALSE(open(piece, 999));
    EXPECT_FALSE(open(piece + "x", 2000));
    EXPECT_FALSE(open(piece.substr(0, piece.size() - 1), 2000));
    for (const std::uint16_t claimed : {0, 999, 1001, 40'000}) {
      store(piece.data(), claimed);
      EXPECT_FALSE(open(piece, 50'000)) << claimed;
    }
  }
}

TEST(Format, PageIsFrontCoded) {
  std::string page(kBlockSize, 'x');
  PageWriter writer(page, "p");
  ASSERT_TRUE(writer.add({"abc", "1"}));
  ASSERT_TRUE(writer.add({"abd", ""}));
  const LeafRef ref = writer.finish(Address{8});
  EXPECT_EQ(load<std::uint16_t>(page.data()), ref.page_bytes);
  EXPECT_EQ(page.substr(kPageHeaderSize, ref.page_bytes), "\x11\0\1pabc1\5\3\0d"sv);
  EXPECT_TRUE(all_zero(std::string_view(page).substr(kPageHeaderSize + ref.page_bytes)));
}

/// A full page of those keys.
struct FullPage {
  FullPage(const std::vector<std::string>& keys, std::string_view value) {
    PageWriter writer(bytes, {});
    PageSizer sizer(kMaxPageSize, {});
    for (const std::string& key : keys) {
      sizer.add({key, value});
      const bool added = writer.add({key, value});
      EXPECT_EQ(added, sizer.total() <= bytes.size());
      if (!added) break;
    }
    ref = writer.finish(Address{12});
  }

  [[nodiscard]] Result<ExtentImage> open(const ExtentPart& part) const {
    return open_extent(std::string_view(bytes).substr(part.first * kBlockSize, part.bytes()), part);
  }

  std::string bytes = std::string(kMaxPageSize, 'x');
  LeafRef ref;
};

std::vector<std::string> keys_apart(const std::string& middle, unsigned step) {
  std::vector<std::string> keys;
  for (unsigned i = 0; i < 200; ++i) {
    keys.push_back("key" + (i == 0 ? "" : middle + std::to_string(100'000 + i * step)));
  }
  return keys;
}

TEST(Format, TheReferenceLeadsToTheBlockOfEachKey) {
  std::vector<std::string> spread;
  for (char c = 1; c < 'z'; ++c) spread.push_back(std::string("key") + c + "m");
  // Digits need longer heads, and in the last case the longest tells no keys apart.
  const std::vector<std::string> alike = keys_apart("same", 1);
  for (const auto& keys : {spread, keys_apart("", 700), alike}) {
    const FullPage page(keys, std::string(300, 'v'));
    ASSERT_EQ(page.ref.page_blocks, kMaxPageBlocks);
    EXPECT_TRUE(check_lookups(*page.open(ExtentPart::whole(page.ref)), page.ref));
    for (const std::string& key : std::span(keys).first(page.ref.page_records)) {
      const ExtentPart part = ExtentPart::with_key(page.ref, key);
      StepStack stack;
      EXPECT_TRUE(*find_in_extent(*page.open(part), key, stack)) << key;
      EXPECT_TRUE(keys == alike || part.bytes() == kBlockSize) << key;
    }
  }
  FullPage misled(spread, std::string(300, 'v'));
  misled.ref.block_heads[0] = 0;
  EXPECT_FALSE(check_lookups(*misled.open(ExtentPart::whole(misled.ref)), misled.ref));
}

TEST(Format, APagesBlockIsValidOnlyInItsOwnPageAndPlace) {
  const std::vector<std::string> keys = keys_apart("", 700);
  const FullPage other(keys, std::string(300, 'w'));
  FullPage page(keys, std::string(300, 'v'));
  const ExtentPart second{page.ref, 1, 2};
  EXPECT_TRUE(page.open(second));
  EXPECT_FALSE(other.open(second));
  page.bytes.erase(0, kBlockSize);
  EXPECT_FALSE(page.open(second));
}

TEST(Format, OneReferenceVouchesForTheWholeLog) {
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
  const Result<ExtentImage> image = open_extent(extent, ExtentPart::whole(ref));
  ASSERT_TRUE(image) << "bytes past the referenced length are ignored";
  StepStack stack;
  EXPECT_EQ(find_in_extent(*image, "a", stack)->value_or(Record{}).value, "new");
  EXPECT_EQ(find_in_extent(*image, "b", stack)->value_or(Record{}).kind, Kind::remove);
  EXPECT_FALSE(*find_in_extent(*image, "ab", stack));

  EXPECT_EQ(ExtentPart::with_key(ref, "a").bytes(), 3 * kBlockSize);
  EXPECT_EQ(ExtentPart::with_key(ref, "ab").bytes(), kBlockSize);
  EXPECT_TRUE(check_lookups(*image, ref));
  LeafRef misled = ref;
  misled.log_keys = {};
  EXPECT_FALSE(check_lookups(*image, misled));

  extent[kBlockSize + 4] ^= 1;
  EXPECT_EQ(open_extent(extent, ExtentPart::whole(ref)).error().message(),
            "the log block at block 4 fails its checksum");
}

TEST(Format, TheLogFilterHoldsWhatWasAddedUnderAnyPrefix) {
  LogFilter filter;
  EXPECT_FALSE(filter.may_hold("key0"));
  for (int added = 0; added < 200; ++added) {
    const std::string key = "key" + std::to_string(added);
    filter.add(key.substr(0, added % 4), key.substr(added % 4));
    int held = 0;
    for (int i = 0; i < 1000; ++i) {
      const bool may_hold = filter.may_hold("key" + std::to_string(i));
      ASSERT_TRUE(may_hold || i > added);
      held += may_hold ? 1 : 0;
    }
    EXPECT_TRUE(added >= 10 || held < 120) << held;
  }
  EXPECT_EQ(filter.bits, LogFilter::kFull);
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
