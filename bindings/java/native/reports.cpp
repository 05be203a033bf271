#include <optional>
#include <string>
#include <vector>

#include "bytes.h"
#include "callbacks.h"
#include "deltaleaf/metrics.h"
#include "objects.h"
#include "report_writer.h"

namespace deltaleaf::java {

// The names and their order are those of the Java records. ReportWriter finds these functions by
// its own namespace, so they cannot be in an unnamed one.

static void describe(ReportWriter& out, const Stats::Written& written) {
  out.field("log", written.log);
  out.field("page", written.page);
  out.field("largeValue", written.large_value);
  out.field("wal", written.wal);
  out.field("metadata", written.metadata);
}

static void describe(ReportWriter& out, const Stats::Memory& memory) {
  out.field("budget", memory.budget);
  out.field("used", memory.used);
  out.field("peak", memory.peak);
  out.field("deltas", memory.deltas);
  out.field("cache", memory.cache);
}

static void describe(ReportWriter& out, const Stats::Space& space) {
  out.field("total", space.total);
  out.field("live", space.live);
  out.field("heldBySnapshots", space.held_by_snapshots);
  out.field("heldByCheckpoint", space.held_by_checkpoint);
  out.field("wal", space.wal);
  out.field("reserve", space.reserve);
  out.field("free", space.free);
}

static void describe(ReportWriter& out, const Histogram& histogram) {
  out.field("count", histogram.count);
  out.field("total", histogram.total);
  out.field("median", histogram.quantile(0.5));
  out.field("percentile99", histogram.quantile(0.99));
  out.field("buckets", std::vector(histogram.buckets.begin(), histogram.buckets.end()));
}

static void describe(ReportWriter& out, const Stats::Latency& latency) {
  out.field("get", latency.get);
  out.field("commit", latency.commit);
  out.field("syncedCommit", latency.synced_commit);
  out.field("flush", latency.flush);
  out.field("checkpoint", latency.checkpoint);
  out.field("deviceFlush", latency.device_flush);
}

static void describe(ReportWriter& out, const Stats::Stall& stall) {
  out.field("count", stall.count);
  out.field("time", stall.time);
}

static void describe(ReportWriter& out, const Stats::Stalls& stalls) {
  out.field("memory", stalls.memory);
  out.field("wal", stalls.wal);
  out.field("space", stalls.space);
  out.field("exclusive", stalls.exclusive);
}

static void describe(ReportWriter& out, const Stats::TreeSize& tree) {
  out.field("name", tree.name);
  out.field("keys", tree.keys);
  out.field("bytes", tree.bytes);
}

static void describe(ReportWriter& out, const RuntimeStats& stats) {
  out.field("stores", stats.stores);
  out.field("threads", stats.threads);
  out.field("memory", stats.memory);
}

static void describe(ReportWriter& out, const Stats& stats) {
  out.field("formatVersion", stats.format_version);
  out.field("formatVersionAtOpen", stats.format_version_at_open);
  out.field("pageSize", stats.page_size);
  out.field("logBlocks", stats.log_blocks);
  out.field("maxKeySize", stats.max_key_size);
  out.field("compression", stats.compression);
  out.field("ioPath", stats.io_path);
  out.field("fileSystemNote", stats.file_system_note);
  out.field("readOnly", stats.read_only);
  out.field("outOfSpace", stats.out_of_space);
  out.field("commits", stats.commits);
  out.field("userBytes", stats.user_bytes);
  out.field("written", stats.written);
  out.field("deviceBytesRead", stats.device_bytes_read);
  out.field("deviceReads", stats.device_reads);
  out.field("deviceWrites", stats.device_writes);
  out.field("deviceFlushes", stats.device_flushes);
  out.field("logAppends", stats.log_appends);
  out.field("rebases", stats.rebases);
  out.field("checkpoints", stats.checkpoints);
  out.field("cuts", stats.cuts);
  out.field("writeStalls", stats.write_stalls);
  out.field("cacheHits", stats.cache_hits);
  out.field("cacheMisses", stats.cache_misses);
  out.field("leaves", stats.leaves);
  out.field("pageBytes", stats.page_bytes);
  out.field("openSnapshots", stats.open_snapshots);
  out.field("memory", stats.memory);
  out.field("space", stats.space);
  out.field("deltasSkipped", stats.deltas_skipped);
  out.field("twigLogAppends", stats.twig_log_appends);
  out.field("twigLogDrains", stats.twig_log_drains);
  out.field("operandsRead", stats.operands_read);
  out.field("recordsExpired", stats.records_expired);
  out.field("latency", stats.latency);
  out.field("stalls", stats.stalls);
  out.field("trees", stats.trees);
}

static void describe(ReportWriter& out, const Estimate& estimate) {
  out.field("keys", estimate.keys);
  out.field("bytes", estimate.bytes);
}

static void describe(ReportWriter& out, const VerifyReport& report) {
  out.field("innerNodes", report.inner_nodes);
  out.field("leaves", report.leaves);
  out.field("records", report.records);
  out.field("largeValues", report.large_values);
  out.field("damage", report.damage);
}

static void describe(ReportWriter& out, const LostRange& lost) {
  out.field("tree", lost.tree);
  out.field("begin", lost.keys.begin);
  out.field("end", lost.keys.end);
  out.field("cause", lost.cause);
}

static void describe(ReportWriter& out, const SalvageReport& report) {
  out.field("recordsCopied", report.records_copied);
  out.field("lost", report.lost);
  out.field("notes", report.notes);
}

static void describe(ReportWriter& out, const ExtentReport::Record& record) {
  out.field("tree", record.tree);
  out.field("key", record.key);
  out.field("value", record.value);
  out.field("largeValueSize", record.large_value_size);
  out.field("operands", record.operands);
  out.field("operandBytes", record.operand_bytes);
  out.field("expiresAt", record.expires_at);
}

static void describe(ReportWriter& out, const ExtentReport::Part& part) {
  out.field("block", part.block);
  out.field("size", part.size);
  out.field("usedBytes", part.used_bytes);
  out.field("zeroBytes", part.zero_bytes);
  out.field("entries", part.records);
}

static void describe(ReportWriter& out, const ExtentReport& report) {
  out.field("page", report.page);
  out.field("log", report.log);
  out.field("unusedLogBlocks", report.unused_log_blocks);
  out.field("twigLog", report.twig_log);
}

static void describe(ReportWriter& out, const Tree& tree) { out.field("id", tree.id); }

static void describe(ReportWriter& out, const Expiry& expiry) {
  out.field("ttl", expiry.ttl);
  out.field("expiresAt", expiry.expires_at);
}

static void describe(ReportWriter& out, const WriteBatch::Change& change) {
  using Type = WriteBatch::Change::Type;
  using Copy = std::optional<std::string>;
  const bool has_value = change.type == Type::put || change.type == Type::merge;
  out.field("type", change.type);
  out.field("tree", change.tree);
  out.field("key", change.key);
  out.field("value", has_value ? Copy(change.value) : Copy());
  out.field("end", Copy(change.end));
  out.field("expiry", change.expiry);
}

static Stats stats_of(jlong db, jboolean with_trees) {
  return with_trees == JNI_TRUE ? value_of(as<Db>(db).stats_with_trees()) : as<Db>(db).stats();
}

}  // namespace deltaleaf::java

using namespace deltaleaf;
using namespace deltaleaf::java;

jbyteArray Java_deltaleaf_Native_stats(JNIEnv* env, jclass, jlong db, jboolean with_trees) {
  return guarded(env, [&] { return flatten(env, stats_of(db, with_trees)); });
}

jbyteArray Java_deltaleaf_Native_statsAsJson(JNIEnv* env, jclass, jlong db, jboolean with_trees) {
  return guarded(env, [&] { return new_array(env, to_json(stats_of(db, with_trees))); });
}

jbyteArray Java_deltaleaf_Native_statsForPrometheus(JNIEnv* env, jclass, jobjectArray names,
                                                    jlongArray dbs, jboolean with_trees) {
  return guarded(env, [&] {
    std::vector<NamedStats> stores;
    for (jsize i = 0, count = env->GetArrayLength(dbs); i < count; ++i) {
      jlong db = 0;
      env->GetLongArrayRegion(dbs, i, 1, &db);
      jobject name = env->GetObjectArrayElement(names, i);
      stores.push_back({string_of(env, static_cast<jbyteArray>(name)), stats_of(db, with_trees)});
      env->DeleteLocalRef(name);
    }
    return new_array(env, to_prometheus(stores));
  });
}

jlong Java_deltaleaf_Native_quantile(JNIEnv* env, jclass, jlong count, jlongArray buckets,
                                     jdouble fraction) {
  return guarded(env, [&]() -> jlong {
    Histogram histogram{.count = static_cast<std::uint64_t>(count)};
    env->GetLongArrayRegion(buckets, 0, Histogram::kBuckets,
                            reinterpret_cast<jlong*>(histogram.buckets.data()));
    check_java(env);
    return histogram.quantile(fraction).count();
  });
}

jbyteArray Java_deltaleaf_Native_runtimeStats(JNIEnv* env, jclass, jlong runtime) {
  return guarded(env, [&] { return flatten(env, as<Runtime>(runtime).stats()); });
}

jbyteArray Java_deltaleaf_Native_estimate(JNIEnv* env, jclass, jlong db, jint tree,
                                          jbyteArray begin, jbyteArray end) {
  return guarded(env, [&] {
    const KeyRange range{string_of(env, begin), optional_string_of(env, end)};
    return flatten(env, value_of(as<Db>(db).estimate(tree_of(tree), range)));
  });
}

jbyteArray Java_deltaleaf_Native_verify(JNIEnv* env, jclass, jlong db, jobject progress) {
  return guarded(env, [&] {
    VerifyReport report;
    const Status status = as<Db>(db).verify(report, progress_of(env, progress));
    // An exception would lose the list of damage, so Java is given the report.
    if (report.damage.empty()) check(status);
    return flatten(env, report);
  });
}

jbyteArray Java_deltaleaf_Native_inspect(JNIEnv* env, jclass, jlong db, jint tree, jbyteArray key) {
  return guarded(env, [&] {
    return flatten(env, value_of(as<Db>(db).inspect(tree_of(tree), Bytes(env, key))));
  });
}

jbyteArray Java_deltaleaf_Native_salvage(JNIEnv* env, jclass, jbyteArray store, jbyteArray copy,
                                         jlong options, jobject progress) {
  return guarded(env, [&] {
    return flatten(env, value_of(salvage(path_of(env, store), path_of(env, copy),
                                         as<Options>(options), progress_of(env, progress))));
  });
}

jbyteArray Java_deltaleaf_Native_changes(JNIEnv* env, jclass, jlong address) {
  return guarded(env, [&] {
    const auto& batch = as<WriteBatch>(address);
    ReportWriter out;
    out.add(batch.size());
    check(batch.for_each([&](const WriteBatch::Change& change) { out.add(change); }));
    return new_array(env, out.bytes());
  });
}
