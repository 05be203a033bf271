#include "config/keys.h"

#include <algorithm>
#include <stdexcept>

#include "config/setup_keys.h"
#include "config/workloads.h"
#include "deltaleaf/options.h"
#include "engines/registry.h"
#include "input/sample_file.h"
#include "util/text.h"
#include "util/values.h"

namespace deltaleaf::bench {
namespace {

using Text = std::string_view;
using Keys = std::vector<Key>;
using enum Key::Form;

constexpr std::uint64_t kMaxCount = std::uint64_t{1} << 40;

template <class Parse>
void set_range(Range& range, Text value, Parse parse, std::uint64_t min, std::uint64_t max) {
  const std::size_t dash = value.find('-', 1);
  range.pareto.reset();
  range.min = parse(value.substr(0, dash), min, max);
  range.max = dash == Text::npos ? range.min : parse(value.substr(dash + 1), range.min, max);
}

bool is_zipf(Text value) { return choose(value, {"uniform", "zipf", "zipfian"}) > 0; }

// The last, shuffled, is only for fills.
std::vector<std::string> distribution_names() {
  return {kDistributionNames.begin(), kDistributionNames.end() - 1};
}

Warmup parse_warmup(Text value) {
  using enum Warmup::Kind;
  const std::string word = lower(value);
  if (word.empty() || word.front() >= 'a') {
    return {choose(word, {"auto", "none", "off"}) == 0 ? automatic : none};
  }
  Warmup warmup;
  if (is_factor(word)) {
    warmup = {passes, parse_factor(word)};
  } else if (word.find_first_of("shn") != Text::npos) {
    warmup = {seconds, parse_seconds(word)};
  } else {
    warmup = {ops, real(parse_count(word, 0, kMaxCount))};
  }
  return warmup.amount > 0 ? warmup : Warmup{none};
}

void set_time(Draft& d, Text value) {
  d.job.schedule.seconds = parse_seconds(value);
  if (d.job.schedule.seconds == 0) throw std::invalid_argument(quote(value) + " is no time at all");
}

Keys data_keys() {
  return {
      {"size", "SIZE", "Keys plus values [64M]",
       [](Draft& d, Text v) { d.size = parse_bytes(v, 1, 1024 * kTiB); }},
      {"records", "N", "The number of records, in place of --size",
       [](Draft& d, Text v) { d.records = parse_count(v, 1, kMaxCount); }},
      {"record-size", "B", "Key plus value; a size or a range [32]",
       [](Draft& d, Text v) { set_range(d.record_size.emplace(), v, parse_bytes, 1, kGiB); }},
      {"value-size", "B", "In place of --record-size; a size or a range",
       [](Draft& d, Text v) {
         set_range(d.job.data.value_size, v, parse_bytes, 0, kMaxValueSize);
         d.record_size.reset();
       }},
      {"field-length", "B", "In place of either; with a range, each field's is drawn by itself",
       [](Draft& d, Text v) {
         set_range(d.job.data.field_length.emplace(), v, parse_bytes, 1, kMaxValueSize);
         d.record_size.reset();
       }},
      {"values", "FILE", "In place of those, a sample of your own values to draw from",
       [](Draft& d, Text v) { d.values_file = v; }, text},
      {"values-format", "NAME", "lines, jsonl, records (between blank lines) or dump [auto]",
       [](Draft& d, Text v) { d.values_format = sample_formats()[choose(v, sample_formats())]; },
       text},
      {"key-size", "B", "A size or a range [8]",
       [](Draft& d, Text v) {
         set_range(d.job.data.key_size, v, parse_bytes, 1, kMaxKeySize);
         d.key_size_given = true;
       }},
      {"key-size-distribution", "NAME", "uniform or zipf",
       [](Draft& d, Text v) { d.job.data.key_size.zipf = is_zipf(v); }},
      {"value-size-distribution", "NAME", "uniform or zipf",
       [](Draft& d, Text v) { d.job.data.value_size.zipf = is_zipf(v); }},
      {"key-format", "NAME", "number, random, ycsb or ycsb-ordered [number]",
       [](Draft& d, Text v) {
         d.key_format = KeyFormat(choose(v, {"number", "random", "ycsb", "ycsb-ordered"}));
       }},
      {"key-prefix", "TEXT", "What YCSB's keys start with [user]",
       [](Draft& d, Text v) { d.job.data.text_keys.prefix = v; }, text},
      {"key-digits", "N", "Pads the number in YCSB's keys with zeros [1]",
       [](Draft& d, Text v) { d.job.data.text_keys.digits = parse_count(v, 0, kMaxKeySize); }},
      {"first-record", "N", "The first number in YCSB's keys [0]",
       [](Draft& d, Text v) { d.job.data.text_keys.first = parse_count(v, 0, kMaxCount); }},
      {"compressibility", "SHARE", "The zeros in each value [50%]",
       [](Draft& d, Text v) {
         d.job.data.compressibility = parse_share(v);
         d.job.data.printable = false;
       }},
      {"fields", "N", "Fields in a value, of which an update changes one [1]",
       [](Draft& d, Text v) { d.job.data.fields = parse_count(v, 1, 10'000); }},
      {"update-fields", "one|all", "With all, an update replaces the value unread [one]",
       [](Draft& d, Text v) { d.job.access.whole_values = choose(v, {"one", "all"}) == 1; }},
  };
}

Keys work_keys() {
  Keys keys = {
      {"workload", "NAME", join(workload_names(), ", ") + " [overwrite]", apply_workload},
      {"trace", "FILE", "In place of a workload, your own operations to replay, as CSV",
       apply_trace, text},
      {"distribution", "NAME", join(distribution_names(), ", ") + " [uniform]",
       [](Draft& d, Text v) {
         d.job.access.distribution =
             Distribution(choose(canonical(v) == "zipfian" ? "zipf" : v, distribution_names()));
       }},
      {"hot-records", "SHARE", "The records that hotspot and exponential favour [20%]",
       [](Draft& d, Text v) { d.job.access.hot_records = parse_share(v); }},
      {"hot-ops", "SHARE", "The operations that go to those [80%]",
       [](Draft& d, Text v) { d.job.access.hot_ops = parse_share(v); }},
      {"expire",
       "range|ttl",
       "How deltaleaf and RocksDB drop the old end of expiry's log [range]",
       [](Draft& d, Text v) { d.expire_by_ttl = choose(v, {"range", "ttl"}) == 1; },
       list,
       {"deltaleaf", "rocksdb"}},
      {"zipf-constant", "X", "The skew of zipf, zipf-exact and latest [0.99]",
       [](Draft& d, Text v) { d.job.access.zipf_constant = parse_number(v, 0.01, 0.999); }},
      {"scan-length", "N", "Records in a scan; a count or a range [100]",
       [](Draft& d, Text v) { set_range(d.job.access.scan_length, v, parse_count, 1, kMaxCount); }},
      {"scan-length-distribution", "NAME", "uniform or zipf",
       [](Draft& d, Text v) { d.job.access.scan_length.zipf = is_zipf(v); }},
      {"batch-size", "N", "Writes in a commit [1]",
       [](Draft& d, Text v) { d.job.access.batch_size = parse_count(v, 1, 1'000'000); }},
      {"keys-per-read", "N", "Point reads in one call, such as multi_get or MultiGet [1]",
       [](Draft& d, Text v) { d.job.access.keys_per_read = parse_count(v, 1, 100'000); }},
      {"threads", "N", "[4]",
       [](Draft& d, Text v) { d.job.engine.threads = unsigned(parse_count(v, 1, 1024)); }},
      {"rate", "N", "Operations per second over all threads, or 0 for no limit",
       [](Draft& d, Text v) { d.job.schedule.rate = parse_count(v, 0, kMaxCount); }},
      {"seed", "N", "[1]",
       [](Draft& d, Text v) { d.job.data.seed = parse_count(v, 0, UINT64_MAX); }},
  };
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) {
    keys.push_back({canonical(kOpNames[kind]), "SHARE", "Its share of the operations",
                    [kind](Draft& d, Text v) { d.shares.values[kind] = parse_share(v); }});
  }
  return keys;
}

Keys length_keys() {
  return {
      {"ops", "N", "Operations to measure",
       [](Draft& d, Text v) { d.job.schedule.ops = parse_count(v, 1, kMaxCount); }},
      {"time", "TIME", "Time to measure for", set_time},
      {"passes", "X", "Otherwise, how many times to write the data [2]",
       [](Draft& d, Text v) { d.job.schedule.passes = parse_number(v, 0.001, 1e6); }},
      {"time-limit", "TIME", "Lets an engine with a flat WA stop early [10s]",
       [](Draft& d, Text v) { d.job.schedule.time_limit = parse_seconds(v); }},
      {"warmup", "AMOUNT", "auto, none, operations, a time (2s) or passes (1.5x) [auto]",
       [](Draft& d, Text v) { d.job.schedule.warmup = parse_warmup(v); }},
      {"checkpoints", "N", "The least in a window that writes [2]",
       [](Draft& d, Text v) { d.job.schedule.checkpoints = parse_count(v, 1, 1000); }},
      {"checkpoint-every", "N", "Commits of a thread between its checkpoints",
       [](Draft& d, Text v) { d.job.schedule.checkpoint_every = parse_count(v, 0, kMaxCount); }},
      {"latency-sample", "N", "Time one operation in N [auto]",
       [](Draft& d, Text v) {
         d.job.schedule.latency_sample = lower(v) == "auto" ? 0 : parse_count(v, 1, kMaxCount);
       }},
      {"repeat", "N", "Runs of each job, with the engines in turn [1]",
       [](Draft& d, Text v) { d.job.repeat = parse_count(v, 1, 1000); }, text},
  };
}

Key suite_switch(const char* name, const char* help, bool SuiteOptions::* member) {
  return {name, "", help, [member](Draft& d, Text v) { d.suite.*member = parse_switch(v); }, flag};
}

Keys output_keys() {
  return {
      suite_switch("json", "Print one JSON object in place of the table", &SuiteOptions::json),
      {"output", "FILE", "Write the JSON here after every run",
       [](Draft& d, Text v) { d.suite.output = v; }, text},
      suite_switch("resume", "Run only what --output lacks", &SuiteOptions::resume),
      suite_switch("append", "Keep the other jobs in --output", &SuiteOptions::append),
      {"job", "NAME", "Run only these sections of the job file",
       [](Draft& d, Text v) { d.suite.only = split_list(v); }, text},
      suite_switch("dry-run", "Check and list the jobs", &SuiteOptions::dry_run),
      suite_switch("quiet", "Print no table", &SuiteOptions::quiet),
  };
}

Key own_option_key(const std::string& name, std::size_t dot) {
  std::vector<std::string> families;
  for (const EngineFamily& family : engine_families()) families.push_back(family.name);
  const EngineFamily& family = engine_families()[choose(name.substr(0, dot), families)];
  std::string option = name.substr(dot + 1);
  std::ranges::replace(option, '-', '_');
  const auto apply = [&family, option](Draft& d, Text value) {
    if (family.check_option != nullptr) family.check_option(option, std::string(value));
    d.job.engine.own_options[option] = value;
  };
  return {family.name + "." + option, "", "", apply, list, {family.name}};
}

}  // namespace

const std::vector<Key>& all_keys() {
  static const Keys kKeys = [] {
    Keys keys;
    const auto add = [&keys](const char* group, Keys some) {
      for (Key& key : some) keys.emplace_back(std::move(key)).group = group;
    };
    add("Engines", engine_keys());
    add("Data", data_keys());
    add("Work", work_keys());
    add("Length", length_keys());
    for (auto& [group, some] : drive_key_groups()) add(group, std::move(some));
    add("Output", output_keys());
    return keys;
  }();
  return kKeys;
}

Key find_key(std::string_view name) {
  const std::string wanted = canonical(name);
  if (const std::size_t dot = wanted.find('.'); dot != Text::npos) {
    return own_option_key(wanted, dot);
  }
  std::vector<std::string> names;
  for (const Key& key : all_keys()) {
    if (key.name == wanted) return key;
    names.push_back(key.name);
  }
  throw std::invalid_argument("unknown key" + hint(wanted, names));
}

}  // namespace deltaleaf::bench
