#include <gtest/gtest.h>

#include <string>

#include "cli/encoding.h"
#include "cli/failure.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

using program::format_size;
using program::parse_size;

TEST(Sizes, ReadAsInFio) {
  for (const char* text : {"4096", "4096b", "4k", "4K", "4kb", "4KiB", "4kIB", " 4 KiB "}) {
    EXPECT_EQ(take(parse_size(text)), 4096) << text;
  }
  EXPECT_EQ(take(parse_size("64M")), 64 << 20);
  EXPECT_EQ(take(parse_size("1.5g")), 3 << 29);
  EXPECT_EQ(take(parse_size("18446744073709551615")), UINT64_MAX);
}

TEST(Sizes, RefuseWhatIsNotOne) {
  for (const char* text : {"", "k", "-1", "4x", "4kk", "1.5", "1,5k", "1.2.3k", "0x10", "1e3",
                           "16384P", "18446744073709551616"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
}

TEST(Sizes, ShowInTheNearestUnit) {
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(4096), "4 KiB");
  EXPECT_EQ(format_size((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(format_size(3 << 29), "1.5 GiB");
  EXPECT_EQ(format_size(UINT64_MAX), "16.0 EiB");
}

TEST(Encodings, GiveBackEveryByteWhereverTheTextIsCut) {
  std::string bytes = "caf\xC3\xA9 \\5c\\\\";
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  for (const Encoding encoding : {Encoding::hex, Encoding::print, Encoding::readable}) {
    std::string text;
    encode(bytes, encoding, text);
    for (std::size_t cut = 0; cut <= text.size(); ++cut) {
      std::string decoded;
      const std::size_t used = decode(text.substr(0, cut), encoding, decoded, true);
      decode(text.substr(used), encoding, decoded);
      ASSERT_EQ(decoded, bytes) << cut;
    }
  }
}

TEST(Encodings, LetOnlyPrintableUtf8ReachATerminal) {
  EXPECT_EQ(readable("caf\xC3\xA9 \xF0\x9F\x8D\x83"), "caf\xC3\xA9 \xF0\x9F\x8D\x83");
  EXPECT_EQ(readable("\x1B[0m\t\\"), "\\1b[0m\\09\\5c");
  EXPECT_EQ(readable("\xC2\x9B"), "\\c2\\9b");          // A C1 control.
  EXPECT_EQ(readable("\xC0\xAF"), "\\c0\\af");          // Overlong.
  EXPECT_EQ(readable("\xED\xA0\x80"), "\\ed\\a0\\80");  // A surrogate.
  EXPECT_EQ(readable("\xE2\x82"), "\\e2\\82");          // Cut short.
}

}  // namespace
}  // namespace deltaleaf::cli
