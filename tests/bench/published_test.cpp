// The workloads that others have published: YCSB's, mixgraph and Twitter's.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <set>

#include "bench/scratch.h"
#include "input/sample_file.h"
#include "util/text_file.h"
#include "workload/operations.h"

namespace deltaleaf::bench {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int kOps = 400'000;

// The share of the operations for which `counts` holds.
template <class Predicate>
double share_of_ops(const Job& job, Predicate counts) {
  OperationStream stream(job.data, job.access, Stage::window, {});
  double count = 0;
  for (int i = 0; i < kOps; ++i) count += counts(stream.next()) ? 1 : 0;
  return count / kOps;
}

std::string refusal_of(const std::string& file) {
  try {
    return "accepted as " + job_id(job_of(file));
  } catch (const std::exception& error) {
    return error.what();
  }
}

TEST(Ycsb, JavasAndGosWaysToWriteAFileAgree) {
  const std::string id = job_id(job_of("recordcount=900\nfieldcount=5\nreadproportion=0.5\n"));
  EXPECT_EQ(job_id(job_of("! mine\nrecordcount 900\nfieldcount\t5\nreadproportion : 0.\\\n  5\n")),
            id);
  EXPECT_EQ(job_id(job_of("workload=core\nrecordcount=900\nfieldcount=5\nreadproportion=0.5\n"
                          "maxscanrate=0\nhotspotdatafraction=0.3\ncolumnfamily=c\ndropdata=true\n"
                          "rocksdb.dir /tmp/x\n")),
            id);
}

TEST(Ycsb, KeysFollowOrderPaddingPrefixAndStart) {
  const auto first_key = [](const std::string& lines) {
    return std::string(RecordMaker(job_of("recordcount=100\n" + lines).data).key(0));
  };
  EXPECT_EQ(first_key("zeropadding=20"), "user06284781860667377211");
  EXPECT_EQ(first_key("insertstart=1\nkeyprefix=k"), "k8517097267634966620");
  EXPECT_EQ(first_key("insertorder=ordered\ninsertstart=42\nzeropadding=4"), "user0042");
  EXPECT_EQ(job_of("recordcount=100\ninsertstart=30").data.records, 70U);
  EXPECT_EQ(job_of("recordcount=100\ninsertstart=30\ninsertcount=20").data.records, 20U);
  EXPECT_THAT(refusal_of("recordcount=100\ninsertstart=30\ninsertcount=71"),
              HasSubstr("my.job:3:"));
}

TEST(Ycsb, HotspotAndExponentialFavourTheirShareOfTheRecords) {
  const std::string file = "recordcount=1000\nrequestdistribution=";
  const Job hotspot = job_of(file + "hotspot\nhotspotdatafraction=0.1\nhotspotopnfraction=0.7");
  EXPECT_NEAR(share_of_ops(hotspot, [](Operation op) { return op.record < 100; }), 0.7, 0.003);
  const Job recent = job_of(file + "exponential\nexponential.frac=0.1\nexponential.percentile=90");
  EXPECT_NEAR(share_of_ops(recent, [](Operation op) { return op.record >= 900; }), 0.9, 0.003);
}

TEST(Ycsb, ValuesHaveThreeSetsOfCharactersInTurn) {
  RecordMaker maker(job_of("workload=ycsb-a").data);
  std::array<std::set<char>, 3> sets;
  for (std::uint64_t record = 0; record < 100; ++record) {
    const std::string_view value = maker.loaded_value(record);
    for (std::size_t at = 0; at < value.size(); ++at) sets[at % 100 % 3].insert(value[at]);
  }
  std::vector<std::tuple<std::size_t, char, char>> seen;
  for (const std::set<char>& set : sets) seen.emplace_back(set.size(), *set.begin(), *set.rbegin());
  EXPECT_EQ(seen, (decltype(seen){{32, ' ', '?'}, {64, ' ', '_'}, {64, ' ', '\x7f'}}));
  EXPECT_EQ(RecordMaker(job_of("workload=ycsb-a\ncompressibility=1").data).loaded_value(0),
            std::string(1000, '\0'));
}

TEST(Ycsb, EachFieldsLengthIsDrawnByItself) {
  for (const std::string all : {"false", "true"}) {
    const Job job = job_of("recordcount=9\nfieldlengthdistribution=uniform\nwriteallfields=" + all);
    EXPECT_EQ(job.access.updates_read(job.data), all == "false");
    RecordMaker maker(job.data);
    constexpr int kRecords = 5000;
    double squares = 0;
    for (int record = 0; record < kRecords; ++record) {
      squares += std::pow(real(maker.loaded_value(record).size()) - 505, 2);
    }
    // Ten draws from 1 to 100. One draw from 10 to 1000 would give 286.
    EXPECT_NEAR(std::sqrt(squares / kRecords), 91.3, 4);
  }
}

TEST(Ycsb, ARefusalHintsOnlyAtANearName) {
  EXPECT_THAT(refusal_of("recordcount=5\nfeildcount=1"), HasSubstr("did you mean 'fieldcount'"));
  for (const std::string line : {"deleteproportion=1", "fieldlengthdistribution=histogram",
                                 "workload=site.ycsb.workloads.TimeSeriesWorkload"}) {
    EXPECT_THAT(refusal_of("recordcount=5\n" + line),
                testing::AllOf(testing::StartsWith("my.job:2:"), Not(HasSubstr("did you mean"))));
  }
}

TEST(Twitter, TheJobsHaveThePublishedSizesWritesAndSkew) {
  struct Cluster {
    std::string name;
    double key, value, writes, alpha;
  };
  for (const Cluster& cluster :
       {Cluster{"12", 44, 1030, 0.80, 0.30}, Cluster{"19", 42, 101, 0.25, 0.735},
        Cluster{"31", 41, 15, 0.94, 0}}) {
    const auto sections = read_job_file(DELTALEAF_JOBS "/twitter/cluster" + cluster.name + ".job");
    const Job job = make_plan(sections, {{"records", "1000", ""}}).points.at(0).at(0);
    EXPECT_EQ(job.sizes.key, cluster.key);
    EXPECT_EQ(job.sizes.value, cluster.value);
    EXPECT_DOUBLE_EQ(job.access.mix[OpKind::update], cluster.writes);
    std::vector<double> uses(1000);
    share_of_ops(job, [&](Operation op) { return ++uses.at(op.record) > 0; });
    std::ranges::sort(uses, std::greater());
    EXPECT_NEAR(std::log10(uses[49] / uses[499]), cluster.alpha, 0.04) << cluster.name;
  }
}

// What Debian's db_bench reports and leaves in an empty store, with the paper's parameters.
class DbBench : public testing::Test {
 protected:
  void SetUp() override {
    if (shell("command -v db_bench ldb") != 0) GTEST_SKIP() << "rocksdb-tools is not installed";
  }

  void run(const std::string& flags) {
    ASSERT_EQ(shell("db_bench --benchmarks=mixgraph --db=db --seed=1 --key_size=48 "
                    "--mix_get_ratio=0.83 --mix_put_ratio=0.14 --mix_seek_ratio=0.03 "
                    "--value_k=0.2615 --value_sigma=25.45 --iter_k=2.517 --iter_sigma=14.236 " +
                    flags + " && ldb --db=db dump --hex > dump"),
              0);
  }
  // The number that follows `label` in its report.
  double reported(const std::string& label) {
    const std::string report = read_text_file(scratch_.path() / "out", kMiB);
    return std::stod(report.substr(report.rfind(label) + label.size()));
  }
  std::filesystem::path dump() { return scratch_.path() / "dump"; }

 private:
  int shell(const std::string& command) {
    const std::string line =
        "cd '" + scratch_.path().string() + "' && (" + command + ") >out 2>err";
    // NOLINTNEXTLINE(bugprone-command-processor): the commands are this test's own.
    return std::system(line.c_str());
  }

  Scratch scratch_;
};

TEST_F(DbBench, MixgraphHasItsMixValueSizesAndScanLengths) {
  // With so many keys, almost every put leaves a value of its own in the dump.
  run("--num=50000000 --reads=300000");
  const Job job = job_of("workload=mixgraph");
  for (const auto& [label, kind] : std::map<std::string, OpKind>{
           {"Gets:", OpKind::read}, {"Puts:", OpKind::update}, {"Seek:", OpKind::scan}}) {
    const auto is_kind = [wanted = kind](Operation op) { return op.kind == wanted; };
    EXPECT_NEAR(share_of_ops(job, is_kind), reported(label) / 300'000, 0.004) << label;
  }

  // Each size gets its share among theirs, less that among ours.
  std::map<std::size_t, double> surplus;
  const Strings theirs = read_sample(dump()).values;
  for (std::size_t i = 0; i < theirs.size(); ++i)
    surplus[theirs[i].size()] += 1 / real(theirs.size());
  RecordMaker maker(job.data);
  const RangeSampler scan_lengths(job.access.scan_length);
  Random random(1, 0);
  double scanned = 0;
  for (int i = 0; i < kOps; ++i) {
    surplus[maker.fresh_value(0, random).size()] -= 1.0 / kOps;
    scanned += real(scan_lengths.draw(random));
  }
  double up_to_here = 0;
  for (const auto& [size, share] : surplus) ASSERT_NEAR(up_to_here += share, 0, 0.01) << size;
  EXPECT_EQ(job.sizes.key, 48);
  EXPECT_NEAR(job.sizes.value / reported("avg size:"), 1, 0.02);
  EXPECT_NEAR(scanned / kOps / reported(" value,"), 1, 0.12);
}

TEST_F(DbBench, MixgraphsPutsReachAsManyKeys) {
  run("--num=3000000 --reads=300000 --key_dist_a=0.002312 --key_dist_b=0.3467 --keyrange_num=30 "
      "--keyrange_dist_a=14.18 --keyrange_dist_b=-2.917 --keyrange_dist_c=0.0164 "
      "--keyrange_dist_d=-0.08082 --mix_get_ratio=0 --mix_seek_ratio=0");
  const Job job = job_of("workload=mixgraph\nrecords=3M");
  OperationStream stream(job.data, job.access, Stage::window, {});
  std::set<std::uint64_t> reached;
  for (int i = 0; i < 300'000; ++i) reached.insert(stream.next().record);
  EXPECT_NEAR(real(reached.size()) / real(read_sample(dump()).values.size()), 1, 0.1);
}

}  // namespace
}  // namespace deltaleaf::bench
