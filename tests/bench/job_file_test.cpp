#include <gtest/gtest.h>

#include "bench/scratch.h"

namespace deltaleaf::bench {
namespace {

const std::string kClean =
    "[global]\nengine=deltaleaf\nrecord-size=128\n[orders]\nread=20%\nthreads=1,4\nwal=async\n";

std::vector<std::string> ids_of(const std::string& job_file) {
  std::vector<std::string> ids;
  for (const auto& point : plan_of(job_file).points) {
    for (const Job& job : point) ids.push_back(job_id(job));
  }
  return ids;
}

void expect_refusal(const std::string& job_file, const std::string& start,
                    const std::string& part) {
  try {
    plan_of(job_file);
    ADD_FAILURE() << "accepted: " << job_file;
  } catch (const std::exception& error) {
    const std::string message = error.what();
    EXPECT_TRUE(message.starts_with(start) && message.find(part) != std::string::npos) << message;
  }
}

TEST(JobFile, TheDefaultsAreTheHeadline) {
  const Job job = make_plan({}, {}).points.at(0).at(0);
  EXPECT_EQ(job.workload, "overwrite");
  EXPECT_EQ(job.sizes.key, 8);
  EXPECT_EQ(job.sizes.value, 24);
  EXPECT_EQ(job.engine.memory * 32, job.engine.data_bytes);
  EXPECT_EQ(job.engine.threads, 4U);
  EXPECT_EQ(job.engine.wal, Wal::off);
  EXPECT_TRUE(job.emulated());
}

TEST(JobFile, SectionsOverrideGlobalAndFlagsOverrideBoth) {
  const std::string file = "[global]\nsize=1G\nseed=2\nthreads=2\n[a]\nseed=3\nthreads=3\n";
  const Job job = plan_of(file, {{"threads", "4", ""}, {"records", "1.5k", ""}}).points[0][0];
  EXPECT_EQ(job.data.seed, 3U);
  EXPECT_EQ(job.engine.threads, 4U);
  EXPECT_EQ(job.data.records, 1500U);
}

TEST(JobFile, ListsSweepAndAnEnginesOwnKeysSweepOnlyIt) {
  const Plan plan = plan_of("engine=deltaleaf,lmdb\nthreads=1,2\nlog-blocks=1,4,8\n");
  ASSERT_EQ(plan.points.size(), 6U);
  std::size_t jobs = 0;
  for (const auto& point : plan.points) jobs += point.size();
  EXPECT_EQ(jobs, plan.skipped.empty() ? 8U : 6U);
  EXPECT_EQ(job_title(plan.points[4][0]), "overwrite threads=2 log-blocks=4");
  EXPECT_EQ(plan.points[4][0].engine.log_blocks, 4U);
}

TEST(JobFile, SharesAndMemoryAreWorkedOut) {
  const Job job = job_of("size=300M\nmemory=1/150\nread=20\nscan=0.1");
  EXPECT_EQ(job.engine.memory, 2 * kMiB);
  EXPECT_DOUBLE_EQ(job.access.mix[OpKind::update], 0.7);
  EXPECT_EQ(job_of("size=8M\nmemory=cached").engine.memory, 32 * kMiB);
  EXPECT_EQ(job_of("memory=3m").engine.memory, 3 * kMiB);
}

TEST(JobFile, AFileAsPeopleSaveItGivesTheSameJobs) {
  const std::vector<std::string> clean = ids_of(kClean);
  ASSERT_EQ(clean.size(), 2U);
  EXPECT_EQ(ids_of("\xEF\xBB\xBF; mine\r\n [Global] # all\r\n\tEngine = DeltaLeaf\r\n"
                   "RECORD_SIZE = \"128 B\" ; with key\r\n\r\n[ orders ]\r\nRead: 0.2\r\n"
                   "threads = 1, 4,\xC2\xA0\r\nwal = ASYNC"),
            clean);
  std::string utf16 = "\xFF\xFE";
  for (const char c : kClean) utf16 += {c, '\0'};
  EXPECT_EQ(ids_of(utf16), clean);
}

TEST(JobFile, PathsAndCommandsAreTakenWhole) {
  const Job job = job_of("device=/mnt/a,b#1\ncounter-command=tool -x 'a ;b';more ; comment");
  EXPECT_EQ(job.drive.device, "/mnt/a,b#1");
  EXPECT_EQ(job.drive.counter_command, "tool -x 'a ;b';more");
}

TEST(JobFile, AMistakeNamesTheFileTheLineAndTheNearestChoice) {
  expect_refusal("[a]\n\nthraeds=4", "my.job:3: thraeds", "did you mean 'threads'");
  expect_refusal("[a]\r\nengine=deltaleaf,rockdb", "my.job:2:", "did you mean 'rocksdb'");
  expect_refusal("[a]\n[b]\nworkload=ycsb-g", "my.job:3:", "did you mean 'ycsb-a'");
  expect_refusal("threads=0", "my.job:1:", "nearest valid value is 1");
  expect_refusal("records=1,000,000", "my.job:1:", "without commas");
  expect_refusal("deltaleaf.flush_thread=1", "my.job:1:", "did you mean 'flush-threads'");
  expect_refusal("size=1M\nrecords=5", "my.job:2:", "either this or size");
  expect_refusal("[a\n", "my.job:1:", "not a heading");
  expect_refusal("[a]\nread=80%\nupdate=30%", "my.job:1: [a]", "110%");
  expect_refusal("[a]\n[global]\nseed=2", "my.job:2:", "move it up");
  expect_refusal("[a]\njson", "my.job:2:", "belongs in [global]");
  expect_refusal("key-size=1\nrecords=257", "my.job", "too small to number");
  expect_refusal("; nothing\n", "my.job", "no settings");
}

TEST(JobFile, YcsbPropertiesBecomeSettings) {
  const Job job = job_of(
      "# A comment\r\nrecordcount=500\r\noperationcount=70\r\n"
      "workload=site.ycsb.workloads.CoreWorkload\r\nreadallfields=true\r\nreadproportion=0\r\n"
      "updateproportion=0\r\nscanproportion=3\r\ninsertproportion=1\r\nfieldlength=20\r\n"
      "requestdistribution=zipfian\r\nmaxscanlength=9\r\n");
  EXPECT_EQ(job.data.records, 500U);
  EXPECT_EQ(job.schedule.ops, 70U);
  EXPECT_EQ(job.data.key_format, KeyFormat::ycsb);
  EXPECT_EQ(job.sizes.value, 200);
  EXPECT_EQ(job.access.mix.values, (Mix{{0, 0, 0.25, 0, 0.75}}.values));
  EXPECT_EQ(job.access.distribution, Distribution::zipf);
  EXPECT_EQ(job.access.scan_length.max, 9U);
  expect_refusal("recordcount=5\nreadproportoin=1", "my.job:2:", "'readproportion'");
  expect_refusal("recordcount=5\nrequestdistribution=normal", "my.job:2:", "'normal'");
}

}  // namespace
}  // namespace deltaleaf::bench
