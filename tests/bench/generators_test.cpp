#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "bench/scratch.h"
#include "meter/histogram.h"
#include "workload/operations.h"
#include "workload/records.h"

namespace deltaleaf::bench {
namespace {

constexpr int kDraws = 400'000;

std::map<std::uint64_t, double> frequencies(const Job& job) {
  OperationStream stream(job.data, job.access, Stage::window, {});
  std::map<std::uint64_t, double> shares;
  for (int i = 0; i < kDraws; ++i) shares[stream.next().record] += 1.0 / kDraws;
  return shares;
}

TEST(Generators, YcsbKeysAreYcsbs) {
  RecordMaker maker({.key_format = KeyFormat::ycsb});
  EXPECT_EQ(maker.key(0), "user6284781860667377211");
  EXPECT_EQ(maker.key(1), "user8517097267634966620");
  EXPECT_EQ(maker.key(2), "user1820151046732198393");
}

TEST(Generators, KeysAreBigEndianRecordNumbers) {
  EXPECT_EQ(RecordMaker({}).key(0x010203), std::string("\0\0\0\0\0\1\2\3", 8));
  EXPECT_EQ(RecordMaker({.key_size = {4, 4}}).key(0x010203), std::string("\0\1\2\3", 4));
  EXPECT_EQ(RecordMaker({.key_size = {10, 10}}).key(1), std::string("\0\0\0\0\0\0\0\1\0\0", 10));
}

TEST(Generators, ZipfHasYcsbsFrequencies) {
  // YCSB's constant for the sum of i^-0.99 over 10^10 items.
  constexpr double kZeta = 26.46902820178302;
  constexpr std::uint64_t kRecords = 1'000'000;
  auto shares = frequencies(job_of("workload=ycsb-c\nrecords=1M"));
  EXPECT_NEAR(shares[6284781860667377211 % kRecords], 1 / kZeta, 0.001);
  EXPECT_NEAR(shares[8517097267634966620 % kRecords], std::pow(2, -0.99) / kZeta, 0.001);
  double expected = 0;
  double seen = 0;
  for (std::uint64_t rank = 0; rank < 1000; ++rank) {
    expected += std::pow(real(rank + 1), -0.99) / kZeta;
    seen += shares[ycsb_hash(rank) % kRecords];
  }
  // YCSB's method is exact for the first two ranks, and runs a little high after them.
  EXPECT_NEAR(seen, expected, 0.01);
}

TEST(Generators, LatestFavoursTheNewestRecords) {
  auto shares = frequencies(job_of("workload=readrandom\ndistribution=latest\nrecords=1000"));
  EXPECT_NEAR(shares[999], 1 / 7.729, 0.003);
  EXPECT_NEAR(shares[998] / shares[999], 0.503, 0.02);
}

TEST(Generators, UniformReachesEveryRecordEqually) {
  const auto shares = frequencies(job_of("records=100"));
  ASSERT_EQ(shares.size(), 100U);
  for (const auto& [record, share] : shares) EXPECT_NEAR(share, 0.01, 0.001) << record;
}

TEST(Generators, ThreadsOfAFillWriteEachRecordOnceInNoOrder) {
  for (const std::uint64_t records : {1, 2, 1000, 4096, 4097}) {
    const Job job = job_of("workload=fillrandom\nrecords=" + std::to_string(records));
    std::vector<std::uint64_t> order;
    for (unsigned thread = 0; thread < 3; ++thread) {
      OperationStream stream(job.data, job.access, Stage::window, {thread, 3});
      for (std::uint64_t i = thread; i < records; i += 3) order.push_back(stream.next().record);
    }
    EXPECT_EQ(std::set(order.begin(), order.end()).size(), records);
    EXPECT_EQ(std::ranges::max(order), records - 1);
    double rises = 0;
    for (std::size_t i = 1; i < order.size(); ++i) rises += order[i] > order[i - 1] ? 1 : 0;
    EXPECT_NEAR(rises, real(records) / 2, real(records) / 20 + 1);
  }
}

TEST(Generators, TheMixAndScanLengthsFollowTheSettings) {
  const Job job = job_of("workload=ycsb-e");
  OperationStream stream(job.data, job.access, Stage::window, {});
  double scans = 0;
  double lengths = 0;
  for (int i = 0; i < kDraws; ++i) {
    const Operation op = stream.next();
    scans += op.kind == OpKind::scan ? 1 : 0;
    lengths += real(op.scan_length);
  }
  EXPECT_NEAR(scans / kDraws, 0.95, 0.002);
  EXPECT_NEAR(lengths / scans, 50.5, 0.3);
}

TEST(Generators, ValuesAreHalfFreshBytesAndHalfZeros) {
  RecordMaker maker({});
  Random random(1, 0);
  const std::string first(maker.fresh_value(7, random));
  const std::string second(maker.fresh_value(7, random));
  EXPECT_EQ(first.substr(12), std::string(12, '\0'));
  EXPECT_NE(first[11], 0);
  EXPECT_NE(first.substr(0, 8), second.substr(0, 8));
  EXPECT_NE(first.substr(8, 4), second.substr(8, 4));
}

TEST(Generators, AYcsbUpdateChangesOneOfTenFields) {
  RecordMaker maker(job_of("workload=ycsb-a").data);
  Random random(1, 0);
  const std::string before(maker.loaded_value(3));
  const std::string after(maker.changed_value(3, before, random));
  ASSERT_EQ(after.size(), 1000U);
  int changed = 0;
  for (std::size_t at = 0; at < 1000; at += 100) {
    changed += before.substr(at, 100) == after.substr(at, 100) ? 0 : 1;
  }
  EXPECT_EQ(changed, 1);
}

TEST(Histogram, PercentilesAreAtMostOnePercentHigh) {
  Histogram histogram;
  Histogram other;
  for (std::uint64_t i = 1; i <= 100'000; ++i) (i % 2 == 0 ? histogram : other).add(i * 37);
  histogram.merge(other);
  for (const double share : {0.00001, 0.001, 0.5, 0.99, 0.999}) {
    EXPECT_GE(real(histogram.percentile(share)) + 0.5, share * 3.7e6);
    EXPECT_LE(real(histogram.percentile(share)), share * 3.7e6 * 1.01);
  }
  histogram.add(UINT64_MAX / 2);
  EXPECT_EQ(histogram.percentile(1), UINT64_MAX / 2);
}

}  // namespace
}  // namespace deltaleaf::bench
