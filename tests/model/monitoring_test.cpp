#include <gmock/gmock.h>

#include <future>

#include "deltaleaf/metrics.h"
#include "support/store_fixture.h"

namespace deltaleaf::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Monitoring : public StoreTest {
 protected:
  Monitoring() {
    options_.on_event = [this](const Event& event) {
      events_.push_back(event);
      commits_at_event_ = db_.stats().commits;
    };
    recreate();
  }
  ~Monitoring() override { static_cast<void>(db_.close()); }

  std::vector<Event> events_of(Event::Kind kind) const {
    std::vector<Event> found = events_;
    std::erase_if(found, [&](const Event& event) { return event.kind != kind; });
    return found;
  }

  std::vector<Event> events_;
  std::uint64_t commits_at_event_ = 0;
};

TEST_F(Monitoring, EachKindOfCallIsTimed) {
  fill(db_, 100, 100);
  must(db_.put("synced", "value"));
  must(db_.get("synced"));
  must(db_.snapshot().get("synced"));
  must(db_.checkpoint());
  const Stats stats = db_.stats();
  EXPECT_EQ(stats.latency.commit.count, 100);
  EXPECT_EQ(stats.latency.synced_commit.count, 1);
  EXPECT_EQ(stats.latency.get.count, 2);
  EXPECT_EQ(stats.latency.checkpoint.count, stats.checkpoints);
  EXPECT_EQ(stats.latency.device_flush.count, stats.device_flushes);
  EXPECT_GT(stats.latency.flush.count, 0);
  EXPECT_GT(stats.latency.flush.total, 0ns);
}

TEST_F(Monitoring, SamplesStandForAllTheCalls) {
  constexpr double kGets = 200'000;
  std::string value;
  for (int i = 0; i < kGets; ++i) must(db_.get_into("missing", value));
  EXPECT_NEAR(static_cast<double>(db_.stats().latency.get.count), kGets, kGets / 8);
}

TEST(Histogram, AQuantileLiesWithinItsBucket) {
  Histogram histogram{.count = 100};
  EXPECT_EQ(Histogram().quantile(0.5), 0ns);
  histogram.buckets[1] = 90;
  histogram.buckets[4] = 10;
  EXPECT_EQ(histogram.quantile(0.45), 192ns);
  EXPECT_EQ(histogram.quantile(0.95), 1536ns);
  EXPECT_EQ(histogram.quantile(7), 2048ns);
}

TEST_F(Monitoring, StallsAreCountedAndReportedByCause) {
  must(db_.put("key", "value"));
  const Stats::Stalls stalls = db_.stats().stalls;
  EXPECT_EQ(stalls.wal.count, 1);
  EXPECT_EQ(stalls.exclusive.count, 0);
  ASSERT_EQ(events_.size(), 1);
  EXPECT_THAT(events_[0].message, HasSubstr("WAL"));
  EXPECT_EQ(events_[0].duration, stalls.wal.time);
  EXPECT_EQ(commits_at_event_, 1);
}

TEST_F(Monitoring, AFullDeviceIsReported) {
  drive_->set_physical_capacity(drive_->counters().physical_space + kMiB);
  for (std::uint64_t i = 0; db_.put(numbered_key(i), random_.bytes(500), kUnsynced);) ++i;
  EXPECT_FALSE(events_of(Event::Kind::device_full).empty());
}

TEST_F(Monitoring, DamageIsReportedOnceWhoeverFindsIt) {
  fill(db_, 1000, 100);
  must(db_.compact());
  const std::uint64_t block = must(db_.inspect(numbered_key(0))).page.block;
  reopen();
  must(drive_->flip_bit(block, 100));
  for (int i = 0; i < 3; ++i) must_fail(db_.get(numbered_key(0)), ErrorCode::corruption);
  ASSERT_EQ(events_of(Event::Kind::damage).size(), 1);
  EXPECT_THAT(events_.back().message, HasSubstr("block " + std::to_string(block)));

  reopen();
  events_.clear();
  for (int i = 0; i < 20; ++i) must(db_.put(numbered_key(i), std::string(900, 'x'), kUnsynced));
  static_cast<void>(db_.compact());
  EXPECT_FALSE(events_of(Event::Kind::damage).empty());
}

TEST(Events, ABackgroundThreadReportsThatTheStoreHasTurnedReadOnly) {
  const auto drive = new_faulty_drive();
  std::promise<std::string> reported;
  const auto handler = [&](const Event& event) {
    if (event.kind == Event::Kind::read_only) reported.set_value(event.message);
    throw std::runtime_error("a handler's own failure harms nothing");
  };
  Db db = must(Db::open(drive, {.sync_interval = 1ms, .on_event = handler}));
  must(db.put("first", "value"));
  drive->fail_flush(1);
  static_cast<void>(db.put("second", "value", kUnsynced));
  EXPECT_THAT(reported.get_future().get(), HasSubstr("a flush failed"));
}

TEST_F(Monitoring, TreesHaveTheirSizes) {
  const Tree tree = must(db_.create_tree("orders"));
  for (int i = 0; i < 2000; ++i) must(db_.put(tree, numbered_key(i), random_.bytes(92), kUnsynced));
  must(db_.compact());
  EXPECT_TRUE(db_.stats().trees.empty());
  const std::vector<Stats::TreeSize> trees = must(db_.stats_with_trees()).trees;
  ASSERT_EQ(trees.size(), 2);
  EXPECT_EQ(trees[0].name, "");
  EXPECT_LT(trees[0].keys, 200);
  EXPECT_EQ(trees[1].name, "orders");
  EXPECT_NEAR(static_cast<double>(trees[1].keys), 2000, 200);
  EXPECT_NEAR(static_cast<double>(trees[1].bytes), 200'000, 20'000);
}

Stats some_stats() {
  Stats stats{.read_only = true, .commits = 7, .written = {.wal = 4096}};
  stats.latency.get = {.count = 3, .total = 1500ms, .buckets = {1, 2}};
  stats.stalls.memory = {2, 250ms};
  stats.trees.push_back({"caf\xc3\xa9 \"x\"\n\\\xff", 5, 50});
  return stats;
}

constexpr std::string_view kQuotedName = R"("café \"x\"\\x0a\\\\\\xff")";

TEST(Metrics, AsJson) {
  const std::string json = to_json(some_stats());
  for (const char* part : {R"("read_only":true,)", R"("commits":7,)", R"("wal":4096,"metadata":0})",
                           R"("get":{"count":3,"total":1.5,)", R"("buckets":[1,2,0,)",
                           R"("stalls":{"memory":{"count":2,"time":0.25},)"}) {
    EXPECT_THAT(json, HasSubstr(part));
  }
  EXPECT_TRUE(json.ends_with(R"("trees":[{"name":)" + std::string(kQuotedName) +
                             R"(,"keys":5,"bytes":50}]})"))
      << json;
}

TEST(Metrics, AsPrometheusTextWithEachFamilyOnce) {
  EXPECT_THAT(to_prometheus(some_stats()), HasSubstr("\ndeltaleaf_commits_total 7\n"));
  const std::vector<NamedStats> stores{{"a", some_stats()}, {"b", {}}};
  const std::string text = to_prometheus(stores);
  for (const char* part :
       {"# TYPE deltaleaf_commits_total counter\ndeltaleaf_commits_total{store=\"a\"} 7\n"
        "deltaleaf_commits_total{store=\"b\"} 0\n#",
        R"(deltaleaf_written_wal_bytes_total{store="a"} 4096)",
        R"(deltaleaf_read_only{store="a"} 1)",
        R"(deltaleaf_latency_seconds_bucket{store="a",operation="get",le="2.56e-07"} 3)",
        R"(deltaleaf_latency_seconds_sum{store="a",operation="get"} 1.5)",
        R"(deltaleaf_stalled_seconds_total{store="a",cause="memory"} 0.25)"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(text, HasSubstr("tree_keys{store=\"a\",tree=" + std::string(kQuotedName) + "} 5\n"));
}

}  // namespace
}  // namespace deltaleaf::test
