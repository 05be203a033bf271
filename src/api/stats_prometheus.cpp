#include <map>

#include "api/metric_list.h"
#include "deltaleaf/metrics.h"

namespace deltaleaf {
namespace {

// Gathers the samples of all stores by metric.
class Exposition {
 public:
  void add(const NamedStats& store) {
    const std::string labels = store.store.empty() ? "" : label("", "store", store.store);
    add_numbers(store.stats, labels);
    for (const auto& [name, histogram] : internal::latencies_of(store.stats)) {
      add_histogram(*histogram, label(labels, "operation", name));
    }
    for (const auto& [name, stall] : internal::stalls_of(store.stats)) {
      const std::string own = label(labels, "cause", name);
      sample({"stalls_total", "counter", "Waits of writers"}, own, std::to_string(stall.count));
      sample({"stalled_seconds_total", "counter", "Time that writers waited"}, own,
             internal::seconds_text(stall.time));
    }
    for (const Stats::TreeSize& tree : store.stats.trees) {
      const std::string own = label(labels, "tree", tree.name);
      sample({"tree_keys", "gauge", "Estimated keys in a tree"}, own, std::to_string(tree.keys));
      sample({"tree_bytes", "gauge", "Estimated size of a tree's keys and values"}, own,
             std::to_string(tree.bytes));
    }
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, lines] : families_) all += lines;
    return all;
  }

 private:
  struct Family {
    std::string name;
    std::string_view type;
    std::string_view help;
  };

  static std::string label(const std::string& others, std::string_view name,
                           std::string_view value) {
    return (others.empty() ? "" : others + ',').append(name) + '=' + internal::quoted_label(value);
  }

  void sample(const Family& family, const std::string& labels, const std::string& value,
              std::string_view suffix = {}) {
    const std::string name = "deltaleaf_" + family.name;
    std::string& lines = families_[name];
    if (lines.empty()) {
      lines.append("# HELP " + name + ' ').append(family.help).append(".\n");
      lines.append("# TYPE " + name + ' ').append(family.type).append("\n");
    }
    lines.append(name).append(suffix).append(labels.empty() ? "" : '{' + labels + '}');
    lines.append(' ' + value + '\n');
  }

  void add_numbers(const Stats& stats, const std::string& labels) {
    using enum internal::Metric::Type;
    std::string texts = labels;
    for (const auto& [name, value] : internal::texts_of(stats)) texts = label(texts, name, value);
    sample({"info", "gauge", "The store's layout and I/O path"}, texts, "1");
    for (const internal::Metric& metric : internal::metrics_of(stats)) {
      std::string name = std::string(metric.group).append(metric.group.empty() ? "" : "_");
      name += metric.name;
      const bool has_unit = name.find("bytes") != std::string::npos;
      if (!has_unit && (metric.type == byte_count || metric.type == byte_level)) name += "_bytes";
      const bool only_grows = metric.type == count || metric.type == byte_count;
      sample({only_grows ? name + "_total" : name, only_grows ? "counter" : "gauge", metric.help},
             labels, std::to_string(metric.value));
    }
  }

  // Every other bound, since a server keeps a series for each.
  void add_histogram(const Histogram& histogram, const std::string& labels) {
    const Family family{"latency_seconds", "histogram", "How long operations took"};
    std::uint64_t calls = 0;
    for (std::size_t i = 0; i + 1 < Histogram::kBuckets; ++i) {
      calls += histogram.buckets[i];
      if (i % 2 == 0) continue;
      sample(family, label(labels, "le", internal::seconds_text(Histogram::upper_bound(i))),
             std::to_string(calls), "_bucket");
    }
    sample(family, label(labels, "le", "+Inf"), std::to_string(histogram.count), "_bucket");
    sample(family, labels, internal::seconds_text(histogram.total), "_sum");
    sample(family, labels, std::to_string(histogram.count), "_count");
  }

  std::map<std::string, std::string> families_;
};

}  // namespace

std::string to_prometheus(std::span<const NamedStats> stores) {
  Exposition exposition;
  for (const NamedStats& store : stores) exposition.add(store);
  return exposition.text();
}

std::string to_prometheus(const Stats& stats) {
  const NamedStats store{"", stats};
  return to_prometheus({&store, 1});
}

}  // namespace deltaleaf
