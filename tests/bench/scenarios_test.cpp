#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "bench/model_engine.h"
#include "run/workload_notes.h"

namespace deltaleaf::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::SizeIs;
using testing::StartsWith;

std::uint64_t bytes_in(const Model::Tree& tree) {
  std::uint64_t bytes = 0;
  for (const auto& [key, value] : tree) bytes += key.size() + value.size();
  return bytes;
}

TEST(Queue, EveryPopAsksForTheFirstRecord) {
  for (const std::string threads : {"1", "3"}) {
    Model model;
    const Measurement result = run_on(model, "workload=queue\nops=7000\nthreads=" + threads);
    EXPECT_EQ(model.firsts, 7000U);
    EXPECT_EQ(model.records.size(), 5000U);
    EXPECT_EQ(model.records.begin()->first, RecordMaker({}).key(7000));
    EXPECT_EQ(result.work.commits, 14'000U);
    EXPECT_EQ(result.live_bytes, 5000U * 32);
  }
  EXPECT_EQ(job_of("workload=queue").schedule.ops, 10'000'000U);
}

TEST(Queue, ALostAppendOrRemoveFailsTheRun) {
  for (const auto fault : {&Model::loses_puts, &Model::loses_removes}) {
    Model model;
    model.*fault = true;
    EXPECT_THROW(run_on(model, "workload=queue\nops=1"), WrongData);
  }
}

// A window with a sample every second, and these operations between them.
Measurement window_of(const std::vector<std::uint64_t>& speeds) {
  Measurement measured;
  measured.timeline.add(measured.start);
  for (const std::uint64_t speed : speeds) {
    measured.stop.seconds += 1;
    measured.stop.ops += speed;
    measured.timeline.add(measured.stop);
  }
  return measured;
}

TEST(Queue, TheNoteSaysWhetherSpeedStayedFlat) {
  const Job job = job_of("workload=queue");
  std::vector<std::uint64_t> speeds(200, 100);
  EXPECT_THAT(workload_notes(job, window_of(speeds)),
              ElementsAre(StartsWith("speed stayed flat over 20000 pops")));

  speeds.front() = 1000;
  EXPECT_THAT(workload_notes(job, window_of(speeds)), ElementsAre(StartsWith("speed fell")));

  speeds.assign(150, 100);
  std::fill_n(speeds.begin(), 50, 200);
  EXPECT_THAT(speed_by_tenth(window_of(speeds)),
              ElementsAre(200, 200, 200, 200, 200, 100, 100, 100, 100, 100));
  EXPECT_THAT(workload_notes(job, window_of(speeds)), ElementsAre(StartsWith("speed fell")));
}

TEST(Expiry, HalfAreAppendsAndTheLogStopsGrowing) {
  Model model;
  const Measurement result = run_on(model, "workload=expiry\nops=100k\nwarmup=none\nthreads=1");
  EXPECT_EQ(result.work.ops[OpKind::update], 50'000U);
  EXPECT_EQ(result.work.ops[OpKind::insert], 50'000U);
  // One more while the log was first filled.
  EXPECT_EQ(model.expiries, 6U);
  EXPECT_EQ(model.log.size(), 10'000U);
  EXPECT_EQ(result.live_bytes, 15'000U * 128);
}

TEST(Expiry, ThreadsLeaveNothingBehindTheDroppedEnd) {
  Model model;
  const Measurement result = run_on(model, "workload=expiry\nops=150k\nwarmup=none\nthreads=8");
  EXPECT_EQ(result.live_bytes, bytes_in(model.records) + bytes_in(model.log));
}

TEST(Expiry, AnEndThatIsNotDroppedFailsTheRun) {
  Model model;
  model.loses_removes = true;
  EXPECT_THROW(run_on(model, "workload=expiry\nops=20k\nwarmup=none\nthreads=1"), WrongData);
}

TEST(Expiry, TheSizeAndTheMemoryCoverBothTrees) {
  const Job job = job_of("workload=expiry\nsize=250M");
  EXPECT_EQ(job.data.records, 1'024'000U);
  EXPECT_EQ(job.engine.data_bytes, (1'024'000U + 1'030'000) * 128);
  EXPECT_EQ(job.engine.memory, job.engine.data_bytes / 32);
}

TEST(Counters, OneLostAdditionFailsTheRun) {
  Model model;
  run_on(model, "workload=counters\nops=9000\nwarmup=1000");
  std::uint64_t sum = 0;
  for (const auto& [key, value] : model.records) sum += decode_counter(value);
  EXPECT_EQ(sum, 10'000U);

  Model lossy;
  lossy.additions_until_loss = 4321;
  EXPECT_THROW(run_on(lossy, "workload=counters\nops=9000\nwarmup=none"), WrongData);
}

TEST(Index, EachDocumentIsOneCommitWithItsPostingsAndTheirCounts) {
  Model model;
  const Measurement result = run_on(model, "workload=index\nops=200\nthreads=3");
  EXPECT_EQ(result.work.commits, 200U);
  EXPECT_EQ(model.records.size(), 200U);
  EXPECT_EQ(model.postings.size(), 200 * kWordsPerDocument);
  std::map<std::string, std::uint64_t> listed;
  for (const auto& [key, value] : model.postings) {
    ASSERT_TRUE(value.empty() && model.records.contains(key.substr(kLettersPerWord)));
    ++listed[key.substr(0, kLettersPerWord)];
  }
  EXPECT_EQ(model.counters.size(), listed.size());
  for (const auto& [word, count] : model.counters) ASSERT_EQ(decode_counter(count), listed[word]);
  EXPECT_EQ(result.live_bytes,
            bytes_in(model.records) + bytes_in(model.postings) + bytes_in(model.counters));
}

TEST(Index, OneLostChangeInAnyTreeFailsTheRun) {
  for (const TreeId tree : {TreeId::records, TreeId::postings, TreeId::counters}) {
    Model model;
    model.loses_a_batched_change_in = tree;
    EXPECT_THAT([&] { run_on(model, "workload=index\nops=50"); },
                testing::ThrowsMessage<WrongData>(HasSubstr(tree_name(tree))));
  }
}

TEST(Index, HasTheLibrarysDefaultsAndItsSizeCoversThePostings) {
  const Job job = job_of("workload=index\nsize=1M");
  EXPECT_EQ(job.data.records, 1024U);
  EXPECT_EQ(job.engine.memory, 64 * kMiB);
  EXPECT_EQ(job.engine.wal, Wal::async);
}

class Replay : public testing::Test {
 protected:
  Measurement replay(Model& model, const std::string& csv, const std::string& settings = "") {
    const std::filesystem::path path = scratch_.path() / "trace.csv";
    std::ofstream(path) << csv;
    return run_on(model, "trace=" + path.string() + "\n" + settings);
  }

 private:
  Scratch scratch_;
};

TEST_F(Replay, LeavesWhatTheTraceSaysOnAnyNumberOfThreads) {
  for (const std::string threads : {"1", "2", "16"}) {
    Model model;
    const Measurement result = replay(
        model, "get,old,7\nset,a,10\nappend,a,5\nset,b,3\ndelete,b\nget,b\nincr,n\nscan,a,1\n",
        "threads=" + threads);
    EXPECT_THAT(model.records,
                ElementsAre(Pair("a", SizeIs(15)), Pair("n", SizeIs(100)), Pair("old", SizeIs(7))));
    EXPECT_THAT(result.work.ops.values, ElementsAre(2, 2, 0, 2, 1, 1));
    EXPECT_EQ(result.live_bytes, bytes_in(model.records));
  }
}

TEST_F(Replay, WritesTheValuesOfAValueColumn) {
  Model model;
  replay(model, "op,key,value\nput,a,\"x, \"\"y\"\"\nz\"\nput,b,\n");
  EXPECT_THAT(model.records, ElementsAre(Pair("a", "x, \"y\"\nz"), Pair("b", "")));
}

TEST_F(Replay, RepeatsForALongerWindow) {
  Model model;
  const Measurement result = replay(model, "set,a,1\nset,a,2\nget,b\n", "ops=301\nthreads=2");
  EXPECT_EQ(result.work.ops[OpKind::update], 201U);
  EXPECT_EQ(result.work.ops[OpKind::read], 100U);
  EXPECT_THAT(model.records.at("a"), SizeIs(1));
}

TEST_F(Replay, ALostWriteFailsTheRun) {
  Model model;
  model.loses_puts = true;
  EXPECT_THROW(replay(model, "get,a,5\nset,a,5\n"), WrongData);
  Model other;
  other.loses_removes = true;
  EXPECT_THAT([&] { replay(other, "delete,a\nget,a\n"); },
              testing::ThrowsMessage<WrongData>(HasSubstr("key 'a'")));
}

}  // namespace
}  // namespace deltaleaf::bench
