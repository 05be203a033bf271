#include "output/result.h"

#include <algorithm>

#include "engines/registry.h"
#include "output/format.h"
#include "run/steady.h"
#include "run/workload_notes.h"

namespace deltaleaf::bench {
namespace {

using Count = std::optional<std::uint64_t>;

Json or_null(Count count) { return count ? Json(*count) : Json(); }

Count only_if(bool known, std::uint64_t count) { return known ? Count(count) : std::nullopt; }

Json ratio(Count amount, double base) {
  return amount && base > 0 ? Json(real(*amount) / base) : Json();
}

Json to_json(const Facts& facts) {
  Json object = Json::object();
  for (const auto& [name, fact] : facts) {
    object[name] = std::visit(
        []<class T>(const T& value) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            return Json();
          } else {
            return Json(value);
          }
        },
        fact);
  }
  return object;
}

Json latency(const Histogram& histogram) {
  const bool any = histogram.count() > 0;
  const auto at = [&](double share) { return or_null(only_if(any, histogram.percentile(share))); };
  return {{"p50", at(0.5)},
          {"p90", at(0.9)},
          {"p99", at(0.99)},
          {"p999", at(0.999)},
          {"p9999", at(0.9999)},
          {"max", at(1)},
          {"mean", any ? Json(histogram.mean()) : Json()},
          {"samples", histogram.count()}};
}

class ResultWriter {
 public:
  ResultWriter(const Job& job, const Measurement& measured)
      : job_(job),
        m_(measured),
        hooked_(family_of(job.engine.name).hooked),
        compressed_(hooked_ && job.emulated()),
        with_flash_(meters_flash(job)),
        seconds_(m_.stop.seconds - m_.start.seconds),
        ops_(m_.stop.ops - m_.start.ops),
        user_bytes_(m_.settled.user_bytes - m_.start.user_bytes),
        out_(planned_result(job)) {}

  Json write(double load_seconds) {
    out_["engine_version"] = m_.engine_version;
    out_["engine_options"] = to_json(m_.engine_options);
    out_["error"] = nullptr;
    out_["verified"] = true;
    add_speed();
    add_wear();
    add_flash();
    add_device_traffic();
    add_space();
    add_resources();
    add_window(load_seconds);
    add_drive();
    add_notes();
    add_history();
    return out_;
  }

 private:
  void add_speed() {
    const double settled = m_.settled.seconds - m_.start.seconds;
    out_["ops"] = ops_;
    out_["seconds"] = seconds_;
    out_["ops_per_sec"] = ratio(ops_, seconds_);
    out_["settle_seconds"] = settled - seconds_;
    out_["ops_per_sec_settled"] = ratio(ops_, settled);
    out_["ops_per_sec_by_tenth"] = speed_by_tenth(m_);
    for (std::size_t kind = 0; kind < kOpKinds; ++kind) {
      out_["op_counts"][kOpNames[kind]] = m_.work.ops.values[kind];
    }
    out_["commits"] = m_.work.commits;
    out_["scanned_records"] = m_.work.scanned_records;
    out_["scanned_records_per_sec"] = ratio(m_.work.scanned_records, seconds_);
    Histogram all = m_.work.read_latency;
    all.merge(m_.work.write_latency);
    out_["latency_ns"] = latency(all);
    out_["read_latency_ns"] = latency(m_.work.read_latency);
    out_["write_latency_ns"] = latency(m_.work.write_latency);
  }

  [[nodiscard]] Count unhooked_host_bytes() const {
    if (job_.emulated()) return std::nullopt;
    if (m_.drive.physical_bytes_written) return m_.drive.host_bytes_written;
    // The kernel counts nothing for a file system in memory, and that is no measurement.
    const bool counted = m_.kernel_bytes_written > 0U || user_bytes_ == 0;
    return counted ? m_.kernel_bytes_written : std::nullopt;
  }

  void add_wear() {
    const Counters io = m_.settled.io - m_.start.io;
    const Count host = hooked_ ? io.host_bytes_written : unhooked_host_bytes();
    const Count physical = job_.emulated() ? only_if(hooked_, io.physical_bytes_written)
                                           : m_.drive.physical_bytes_written;
    out_["user_bytes"] = user_bytes_;
    out_["host_bytes_written"] = or_null(host);
    out_["physical_bytes_written"] = or_null(physical);
    out_["wa_host"] = ratio(host, real(user_bytes_));
    out_["wa_physical"] = ratio(physical, real(user_bytes_));
    out_["host_bytes_unsynced"] = or_null(only_if(hooked_, io.host_bytes_unsynced));
    out_["physical_bytes_unsynced"] = or_null(only_if(compressed_, io.physical_bytes_unsynced));
    out_["kernel_bytes_written"] = or_null(m_.kernel_bytes_written);
    out_["wear"] = {{"daily_writes", job_.wear.daily_writes}, {"endurance", job_.wear.endurance}};
    const Count flash = only_if(with_flash_, io.flash_bytes_written);
    const bool ordinary_flash = with_flash_ && job_.packing.codec == Codec::none;
    add_life("", flash ? flash : physical);
    add_life("plain_", ordinary_flash ? flash : host);
  }

  void add_flash() {
    const Counters io = m_.settled.io - m_.start.io;
    const Count written = only_if(with_flash_, io.flash_bytes_written);
    out_["fits"] = with_flash_ ? Json(true) : Json();
    out_["flash_bytes_written"] = or_null(written);
    out_["wa_flash"] = ratio(written, real(user_bytes_));
    out_["flash_erases"] = or_null(only_if(with_flash_, io.flash_erases));
    out_["flash_fullness"] =
        ratio(only_if(with_flash_, m_.mean_space.physical), real(job_.flash.size));
  }

  void add_life(const std::string& prefix, Count written) {
    constexpr double kDaysInYear = 365.25;
    const Json daily = ratio(written, real(user_bytes_) / real(job_.wear.daily_writes));
    out_["wear"][prefix + "flash_bytes_per_day"] = daily;
    out_["wear"][prefix + "life_years"] =
        ratio(job_.wear.endurance, daily.is_null() ? 0 : daily.get<double>() * kDaysInYear);
  }

  void add_device_traffic() {
    const Counters io = m_.stop.io - m_.start.io;
    const auto seen = [this](std::uint64_t count) { return only_if(hooked_, count); };
    const PerKind<std::uint64_t>& ops = m_.work.ops;
    const std::uint64_t lookups = ops[OpKind::read] + ops[OpKind::read_modify_write] +
                                  ops[OpKind::scan] +
                                  (job_.access.updates_read(job_.data) ? ops[OpKind::update] : 0);
    out_["host_bytes_per_commit"] = ratio(seen(io.host_bytes_written), real(m_.work.commits));
    out_["physical_bytes_per_commit"] =
        ratio(only_if(compressed_, io.physical_bytes_written), real(m_.work.commits));
    out_["device_reads"] = or_null(seen(io.reads));
    out_["device_writes"] = or_null(seen(io.writes));
    out_["device_writes_per_mib"] =
        ratio(seen(m_.settled.io.writes - m_.start.io.writes), real(user_bytes_) / real(kMiB));
    out_["device_flushes"] = or_null(seen(io.flushes));
    out_["device_bytes_read"] = or_null(seen(io.bytes_read));
    out_["iops"] = ratio(seen(io.reads + io.writes), seconds_);
    out_["read_bytes_per_sec"] = ratio(seen(io.bytes_read), seconds_);
    out_["read_amp"] = ratio(seen(io.reads), real(lookups));
  }

  void add_space() {
    const Space& end = m_.settled.space;
    const Count physical =
        job_.emulated() ? only_if(hooked_, end.physical) : m_.drive.space_physical;
    const Count mean_physical = only_if(compressed_ || m_.drive_gave_space, m_.mean_space.physical);
    out_["live_bytes"] = m_.live_bytes;
    out_["space_logical"] = end.logical;
    out_["space_allocated"] = end.allocated;
    out_["space_physical"] = or_null(physical);
    out_["space_logical_mean"] = m_.mean_space.logical;
    out_["space_allocated_mean"] = m_.mean_space.allocated;
    out_["space_physical_mean"] = or_null(mean_physical);
    out_["space_logical_closed"] = or_null(m_.closed_size);
    out_["space_logical_shrunk"] = or_null(m_.shrunk_size);
    out_["space_amp_logical"] = ratio(m_.mean_space.logical, real(m_.live_bytes));
    out_["space_amp_physical"] =
        ratio(mean_physical ? mean_physical : physical, real(m_.live_bytes));
  }

  // Threads, allocator and meter take memory that no engine's budget covers.
  [[nodiscard]] bool over_budget() const {
    const std::uint64_t budget = job_.engine.memory;
    const std::uint64_t meter = job_.emulated() ? 2 * kMiB + m_.settled.space.logical / 100 : 0;
    return hooked_ && m_.engine_peak_memory > budget + budget / 10 + 2 * kMiB + meter;
  }

  void add_resources() {
    out_["cpu_seconds"] = m_.cpu_seconds;
    out_["cpu_ns_per_op"] = ratio(whole(m_.cpu_seconds * 1e9), real(ops_));
    out_["peak_rss"] = m_.peak_rss;
    out_["baseline_rss"] = m_.baseline_rss;
    out_["engine_peak_memory"] = m_.engine_peak_memory;
    out_["over_budget"] = hooked_ ? Json(over_budget()) : Json();
    out_["engine_stats"] = to_json(m_.engine_stats);
  }

  void add_window(double load_seconds) {
    out_["window"] = {
        {"passes", ratio(user_bytes_, real(job_.engine.data_bytes))},
        {"checkpoints", m_.checkpoints},
        {"ended_by", m_.ended_by},
        {"warmup_ops", m_.warmup_ops},
        {"warmup_seconds", m_.warmup_seconds},
        {"warmup_steady", m_.warmup_steady ? Json(*m_.warmup_steady) : Json()},
        {"warmup_flash_fills", with_flash_ ? Json(drive_fills(job_, m_.start)) : Json()},
        {"steady", doubts_of_steadiness().empty()},
        {"load_seconds", load_seconds}};
  }

  void add_drive() {
    const DriveReport& drive = m_.drive;
    Json& object = out_["drive"] = to_json(drive.facts);
    object["host_bytes_written"] = or_null(drive.host_bytes_written);
    object["physical_bytes_written"] = or_null(drive.physical_bytes_written);
    object["wa_host"] = ratio(drive.host_bytes_written, real(user_bytes_));
    object["wa_physical"] = ratio(drive.physical_bytes_written, real(user_bytes_));
    object["wa_host_error"] = ratio(drive.host_error, real(user_bytes_));
    object["wa_physical_error"] = ratio(drive.physical_error, real(user_bytes_));
  }

  // An LSM writes in bursts, one each time that L0 fills, and a short window may gain or miss one.
  [[nodiscard]] bool has_few_compactions() const {
    const auto flushes = number_at(to_json(m_.engine_stats), "/flushes");
    const auto files = number_at(to_json(m_.engine_options), "/level0_file_num_compaction_trigger");
    return flushes && files && *flushes < 4 * *files;
  }

  [[nodiscard]] std::vector<std::string> doubts_of_steadiness() const {
    std::vector<std::string> notes;
    if (m_.warmup_steady == false) notes.emplace_back("WA was still moving after the warm-up");
    const bool overwrites = job_.access.overwrite_share() > 0;
    if (overwrites && user_bytes_ < job_.engine.data_bytes * 99 / 100 && m_.ended_by != "flat") {
      notes.emplace_back("the window wrote less than the data once, so its WA may not be steady");
    }
    if (overwrites && has_few_compactions()) {
      notes.emplace_back(
          "L0 filled fewer than four times in the window, so its WA may not be steady: raise "
          "--passes");
    }
    if (user_bytes_ > 0 && !has_aged_the_flash(job_, m_.start)) {
      notes.emplace_back(
          "it wrote the flash fewer than three times over before the window, so garbage collection "
          "may not be steady");
    }
    return notes;
  }

  void add_notes() {
    std::vector<std::string> notes = m_.drive.notes;
    for (std::string& doubt : doubts_of_steadiness()) notes.push_back(std::move(doubt));
    if (over_budget()) notes.emplace_back("it used more memory than its budget, which flatters it");
    const Counters io = m_.settled.io - m_.start.io;
    if (io.host_bytes_unsynced > io.host_bytes_written / 20) {
      notes.push_back(std::to_string(io.host_bytes_unsynced * 100 / io.host_bytes_written) +
                      "% of its host bytes are in files that it closed unsynced, which the kernel "
                      "need not write if they are soon removed");
    }
    if (!hooked_) notes.emplace_back("it uses the kernel's page cache, and has no memory budget");
    std::ranges::move(workload_notes(job_, m_), std::back_inserter(notes));
    out_["notes"] = notes;
  }

  void add_history() {
    Json& timeline = out_["timeline"] = Json::array();
    for (const Sample& at : m_.timeline.samples()) {
      timeline.push_back(
          {{"phase", at.phase},
           {"seconds", at.seconds},
           {"ops", at.ops},
           {"user_bytes", at.user_bytes},
           {"host_bytes_written", or_null(only_if(hooked_, at.io.host_bytes_written))},
           {"physical_bytes_written", or_null(only_if(compressed_, at.io.physical_bytes_written))},
           {"flash_bytes_written", or_null(only_if(with_flash_, at.io.flash_bytes_written))},
           {"space_logical", at.space.logical},
           {"space_physical", or_null(only_if(compressed_, at.space.physical))}});
    }
    out_["write_map"] = nullptr;
    if (!hooked_) return;
    out_["write_map"] = {{"seconds_per_slice", m_.write_map.seconds_per_slice},
                         {"bytes_per_bin", m_.write_map.bytes_per_bin},
                         {"host_bytes", m_.write_map.bytes}};
  }

  const Job& job_;
  const Measurement& m_;
  bool hooked_;
  bool compressed_;
  bool with_flash_;
  double seconds_;
  std::uint64_t ops_;
  std::uint64_t user_bytes_;
  Json out_;
};

void set_to_null(Json& figure) {
  if (!figure.is_object()) {
    figure = nullptr;
    return;
  }
  for (Json& part : figure) part = nullptr;
}

Json spread_of(const std::vector<Json>& runs, const std::string& pointer) {
  std::vector<double> values;
  for (const Json& run : runs) {
    if (const std::optional<double> value = number_at(run, pointer)) values.push_back(*value);
  }
  if (values.empty()) return {{"median", nullptr}, {"min", nullptr}, {"max", nullptr}};
  std::ranges::sort(values);
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return {{"median", median}, {"min", values.front()}, {"max", values.back()}};
}

}  // namespace

Json planned_result(const Job& job) {
  Json sweep = Json::object();
  for (const auto& [key, value] : job.sweep) sweep[key] = value;
  return {{"name", job.name},
          {"sweep", sweep},
          {"id", job_id(job)},
          {"engine", job.engine.name},
          {"engine_version", nullptr},
          {"workload", job.workload},
          {"options", to_json(describe(job))}};
}

Json run_result(const Job& job, const Measurement& measured, double load_seconds) {
  return ResultWriter(job, measured).write(load_seconds);
}

Json failed_result(const Job& job, const std::string& error) {
  Json result = run_result(job, {}, 0);
  for (Json& figure : result) set_to_null(figure);
  result.update(planned_result(job));
  result["error"] = error;
  result["verified"] = false;
  result["notes"] = result["timeline"] = Json::array();
  result["write_map"] = nullptr;
  return result;
}

Json overflowed_result(const Job& job, const std::string& why) {
  Json result = failed_result(job, why);
  result["fits"] = false;
  return result;
}

Json summarize(const std::vector<Json>& runs) {
  std::vector<const Json*> by_speed;
  by_speed.reserve(runs.size());
  for (const Json& run : runs) by_speed.push_back(&run);
  // A failed run has null for its speed, which sorts first.
  std::ranges::stable_sort(by_speed, [](const Json* a, const Json* b) {
    return a->at("ops_per_sec") < b->at("ops_per_sec");
  });
  const bool failed = !by_speed.front()->at("error").is_null();
  Json job = *by_speed[failed ? 0 : (runs.size() - 1) / 2];
  job["repeats"] = runs.size();
  for (const std::string name :
       {"ops_per_sec", "ops_per_sec_settled", "scanned_records_per_sec", "read_bytes_per_sec",
        "iops", "wa_host", "wa_physical", "wa_flash", "peak_rss", "engine_peak_memory"}) {
    job["spread"][name] = spread_of(runs, "/" + name);
  }
  for (const std::string name : {"p50", "p99", "p999"}) {
    job["spread"]["latency_" + name] = spread_of(runs, "/latency_ns/" + name);
  }
  if (runs.size() > 1) job["runs"] = runs;
  return job;
}

}  // namespace deltaleaf::bench
