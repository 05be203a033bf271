#include "api/metric_list.h"
#include "deltaleaf/metrics.h"

namespace deltaleaf {
namespace {

// The members of an object or an array, with commas between them.
class JsonList {
 public:
  void add(const std::string& value) { text_.append(text_.empty() ? "" : ",").append(value); }
  void add(std::string_view name, const std::string& value) {
    add(internal::quoted_label(name) + ':' + value);
  }
  [[nodiscard]] std::string as_object() const { return '{' + text_ + '}'; }
  [[nodiscard]] std::string as_array() const { return '[' + text_ + ']'; }

 private:
  std::string text_;
};

void add_group(JsonList& to, std::span<const internal::Metric> metrics, std::string_view group) {
  for (const internal::Metric& metric : metrics) {
    if (metric.group != group) continue;
    const char* flag = metric.value != 0 ? "true" : "false";
    to.add(metric.name,
           metric.type == internal::Metric::Type::flag ? flag : std::to_string(metric.value));
  }
}

std::string json_of(const Histogram& histogram) {
  JsonList members;
  members.add("count", std::to_string(histogram.count));
  members.add("total", internal::seconds_text(histogram.total));
  members.add("p50", internal::seconds_text(histogram.quantile(0.5)));
  members.add("p99", internal::seconds_text(histogram.quantile(0.99)));
  members.add("p999", internal::seconds_text(histogram.quantile(0.999)));
  JsonList buckets;
  for (const std::uint64_t calls : histogram.buckets) buckets.add(std::to_string(calls));
  members.add("buckets", buckets.as_array());
  return members.as_object();
}

std::string json_of(const Stats::Stall& stall) {
  JsonList members;
  members.add("count", std::to_string(stall.count));
  members.add("time", internal::seconds_text(stall.time));
  return members.as_object();
}

std::string json_of(const Stats::TreeSize& tree) {
  JsonList members;
  members.add("name", internal::quoted_label(tree.name));
  members.add("keys", std::to_string(tree.keys));
  members.add("bytes", std::to_string(tree.bytes));
  return members.as_object();
}

}  // namespace

std::string to_json(const Stats& stats) {
  JsonList all;
  for (const auto& [name, text] : internal::texts_of(stats))
    all.add(name, internal::quoted_label(text));
  const std::vector<internal::Metric> metrics = internal::metrics_of(stats);
  add_group(all, metrics, "");
  for (const std::string_view group : {"written", "memory", "space"}) {
    JsonList members;
    add_group(members, metrics, group);
    all.add(group, members.as_object());
  }
  JsonList latencies;
  for (const auto& [name, histogram] : internal::latencies_of(stats))
    latencies.add(name, json_of(*histogram));
  all.add("latency", latencies.as_object());
  JsonList stalls;
  for (const auto& [name, stall] : internal::stalls_of(stats)) stalls.add(name, json_of(stall));
  all.add("stalls", stalls.as_object());
  JsonList trees;
  for (const Stats::TreeSize& tree : stats.trees) trees.add(json_of(tree));
  all.add("trees", trees.as_array());
  return all.as_object();
}

}  // namespace deltaleaf
