#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "bench/scratch.h"
#include "input/dump_values.h"
#include "input/sample_file.h"
#include "input/trace_file.h"
#include "run/workload_notes.h"

namespace deltaleaf::bench {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Texts = std::vector<std::string>;

Texts texts_of(const Strings& strings) {
  Texts texts;
  for (std::size_t i = 0; i < strings.size(); ++i) texts.emplace_back(strings[i]);
  return texts;
}

// The same text, as Windows and others save it.
Texts savings_of(const std::string& text) {
  std::string crlf;
  std::string cr;
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    cr += c == '\n' ? '\r' : c;
    utf16 += {c, '\0'};
  }
  return {text,
          crlf,
          cr,
          utf16,
          "\xEF\xBB\xBF" + text,
          text.substr(0, text.size() - 1),
          "\n" + text + "\n\n"};
}

auto refuses(const std::string& place, const std::string& cause) {
  return testing::ThrowsMessage<std::exception>(AllOf(HasSubstr(place), HasSubstr(cause)));
}

class UserFile : public testing::Test {
 protected:
  std::string file(const std::string& bytes) {
    const std::filesystem::path path = scratch_.path() / "mine";
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }
  Texts values(const std::string& bytes, const std::string& format = "auto") {
    return texts_of(read_sample(file(bytes), format).values);
  }
  auto sampling(const std::string& bytes) {
    return [this, bytes] { read_sample(file(bytes)); };
  }
  auto tracing(const std::string& bytes) {
    return [this, bytes] { read_trace(file(bytes)); };
  }

 private:
  Scratch scratch_;
};

TEST_F(UserFile, EachKindOfTextGivesItsValuesHoweverItWasSaved) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, Texts>>{
           {"[info] one\n two\n", {"[info] one", " two"}},
           {"{\"a\": 1}\n\n[2]\n", {"{\"a\": 1}", "[2]"}},
           {"A: 1\n B\n\n \nA: 2\n", {"A: 1\n B", "A: 2"}}}) {
    for (const std::string& saved : savings_of(text)) EXPECT_EQ(values(saved), expected) << saved;
  }
}

TEST_F(UserFile, AStrayBlankLineDoesNotMakeRecordsUnlessAskedTo) {
  std::string half;
  for (int i = 0; i < 50; ++i) half += "line\n";
  EXPECT_EQ(values(half + "\n" + half).size(), 100U);
  EXPECT_EQ(values(half + "\n" + half, "records").size(), 2U);
  EXPECT_THAT(values("{a\n\nb\n", "lines"), ElementsAre("{a", "b"));
}

TEST_F(UserFile, ADumpGivesItsValuesAndALongOneIsThinnedEvenly) {
  EXPECT_THAT(values("VERSION=3\nformat=bytevalue\nHEADER=END\n 61\n 0a00\n 62\n 32\nDATA=END\n"),
              ElementsAre(std::string("\n\0", 2), "2"));
  std::string dump;
  for (int i = 0; i < 10; ++i)
    dump += "0x6" + std::to_string(i) + " ==> 0x3" + std::to_string(i) + "\n";
  dump += "Keys in range: 10\n";
  EXPECT_EQ(values(dump).size(), 10U);
  EXPECT_THAT(texts_of(read_dump_values(file(dump), 30)), ElementsAre("0", "4", "8"));
}

TEST_F(UserFile, ABadSampleNamesItsLine) {
  EXPECT_THAT(sampling("{}\n\n{\"a\":\n"), refuses("mine:3:", "JSON"));
  EXPECT_THAT(sampling(std::string("a\nb\0\n", 5)), refuses("mine:2:", "zero byte"));
  EXPECT_THAT(sampling("\x1F\x8B..."), refuses("mine:1:", "gzip -d"));
  EXPECT_THAT(sampling("\n \n"), refuses("mine:", "no values"));
  EXPECT_THAT(sampling("VERSION=3\nHEADER=END\n 61\n 3z\nDATA=END\n"), refuses("mine, line 4", ""));
  EXPECT_THAT(sampling("a ==> b\nKeys in range: 1\n"), refuses("mine, line 1", "--hex"));
}

TEST_F(UserFile, WritesDrawWholeValuesFromAllOfTheSample) {
  const Job job = job_of("size=700\nvalues=" + file("a\nbb\ncccccc\n"));
  EXPECT_EQ(job.sizes.value, 3);
  EXPECT_EQ(job.data.records, 63U);
  RecordMaker maker(job.data);
  Random random(1, 0);
  std::set<std::string> seen;
  for (int i = 0; i < 100; ++i) seen.emplace(maker.fresh_value(0, random));
  EXPECT_THAT(seen, ElementsAre("a", "bb", "cccccc"));
}

TEST_F(UserFile, ASampleThatRepeatsWithinABlockIsCalledTooSmall) {
  const auto notes = [this](int count) {
    std::string text;
    for (int i = 0; i < count; ++i)
      text += std::to_string(1'000'000 + i) + std::string(93, 'x') + "\n";
    return workload_notes(job_of("values=" + file(text)), {});
  };
  // Of 164 draws from 100 values, 81 differ.
  EXPECT_THAT(notes(100), Contains(HasSubstr("too small: 51%")));
  EXPECT_THAT(notes(10'500), Not(Contains(HasSubstr("too small"))));
}

TEST_F(UserFile, AFlagsFileReplacesWhatAJobFileSaysOfTheData) {
  const std::string job = "engine=deltaleaf\nrecord-size=32,128\ncompressibility=0\nsize=1M\n";
  EXPECT_EQ(plan_of(job, {{"values", file("v\n"), "--values"}}).points.size(), 1U);
  EXPECT_EQ(plan_of(job, {{"trace", file("get,k\n"), "--trace"}}).points[0][0].data.records, 1U);
  EXPECT_THAT([] { job_of("values=x\nvalue-size=5"); }, refuses("my.job:2:", "either"));
  EXPECT_THAT([] { job_of("trace=x\nsize=5M"); }, refuses("my.job:2:", "either"));
}

TEST_F(UserFile, AChangedFileMakesANewJob) {
  for (const std::string key : {"values=", "trace="}) {
    const std::string before = job_id(job_of(key + file("set,a,1\n")));
    EXPECT_EQ(job_id(job_of(key + file("set,a,1\r\n"))), before);
    EXPECT_NE(job_id(job_of(key + file("set,b,1\n"))), before);
  }
}

TEST_F(UserFile, TwittersLayoutHasMissesPaddedKeysAndBareCommas) {
  const Trace trace = read_trace(
      file("0,hit,5,40,1,get,0\n0,miss,4,0,1,gets,0\n1,a,b,3,9,2,add,60\n1,miss,4,7,1,set,0\n"));
  EXPECT_THAT(texts_of(trace.keys), ElementsAre(std::string("hit\0\0", 5), "miss", "a,b"));
  EXPECT_THAT(trace.records, ElementsAre(testing::FieldsAre(40, true), testing::FieldsAre(7, false),
                                         testing::FieldsAre(9, false)));
  EXPECT_EQ(trace.steps.at(2).kind, OpKind::update);
  EXPECT_TRUE(trace.has_ttls);
}

TEST_F(UserFile, EveryLayoutOfATraceGivesTheSameSteps) {
  const std::string clean = "set,key,10\nget,b\nget,b\nscan,key,3\n";
  const std::uint64_t digest = read_trace(file(clean)).digest;
  Texts layouts = savings_of(clean);
  layouts.insert(
      layouts.end(),
      {"# mine\nTime;Key;Value Size;OP\n1;key;10;SET\n;;;\n2;b;;Get\n3;b;;get\n4;key;3;seek\n",
       "op\tkey\tsize\tscan_length\nput\tkey\t10.0\nread\tb\nread\t\"b\"\nscan\tkey\t\t3\n",
       "key,op,size,op_count\nkey,SET,1.0E+01,1\nb,GET,0,2\nkey, scan, 3, 1,,\n"});
  for (const std::string& text : layouts) EXPECT_EQ(read_trace(file(text)).digest, digest) << text;
}

TEST_F(UserFile, ABadTraceNamesItsLine) {
  EXPECT_THAT(tracing("op,key\n\nget,a\nsett,a\n"), refuses("mine:4:", "did you mean 'set'"));
  EXPECT_THAT(tracing("set,a,1\nset,a,-1\n"), refuses("mine:2:", "'-1'"));
  EXPECT_THAT(tracing("set,a,99999999999\n"), refuses("mine:1:", "from 0 to"));
  EXPECT_THAT(tracing("set,a,1.000\n"), refuses("mine:1:", "'1.000'"));
  EXPECT_THAT(tracing("key,op\na,get\n#b,gte\n"), refuses("mine:3:", "'gte'"));
  EXPECT_THAT(tracing("set,a,1\nset,,1\n"), refuses("mine:2:", "key is empty"));
  EXPECT_THAT(tracing("set,a,1\nset,\"a,1\nget,b\n"), refuses("mine:2:", "never closes"));
  EXPECT_THAT(tracing("0,a,1,1,1,get,0\n0,a,1\n"), refuses("mine:2:", "3 cells"));
  EXPECT_THAT(tracing("op,name\nget,a\n"), refuses("mine:1:", "no column 'key'"));
  EXPECT_THAT(tracing("op,key\n"), refuses("mine:", "no operations"));
  const std::string long_key = file("get,a\nget," + std::string(1025, 'k'));
  EXPECT_THAT([&] { job_of("trace=" + long_key); }, refuses("mine:2:", "up to 1024 B"));
}

}  // namespace
}  // namespace deltaleaf::bench
