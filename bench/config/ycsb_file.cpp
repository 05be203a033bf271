#include "config/ycsb_file.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "util/check.h"
#include "util/numbers.h"
#include "util/text.h"
#include "util/values.h"

namespace deltaleaf::bench {
namespace {

using Names = std::vector<std::pair<std::string, std::string>>;

// Properties that are one of the bench's keys under another name. YCSB takes 0 for "unset".
const Names kRenamed = {{"operationcount", "ops"},
                        {"requestdistribution", "distribution"},
                        {"scanlengthdistribution", "scan-length-distribution"},
                        {"threadcount", "threads"},
                        {"target", "rate"},
                        {"maxexecutiontime", "time"},
                        {"batch.size", "batch-size"}};

const Names kShares = {{"readproportion", "read"},
                       {"updateproportion", "update"},
                       {"insertproportion", "insert"},
                       {"scanproportion", "scan"},
                       {"readmodifywriteproportion", "read-modify-write"}};

// The other properties that are read, with YCSB's defaults.
const Names kDefaults = {{"workload", "CoreWorkload"},
                         {"readproportion", "0.95"},
                         {"updateproportion", "0.05"},
                         {"insertproportion", "0"},
                         {"scanproportion", "0"},
                         {"readmodifywriteproportion", "0"},
                         {"fieldcount", "10"},
                         {"fieldlength", "100"},
                         {"minfieldlength", "1"},
                         {"fieldlengthdistribution", "constant"},
                         {"minscanlength", "1"},
                         {"maxscanlength", "1000"},
                         {"writeallfields", "false"},
                         {"insertorder", "hashed"},
                         {"insertstart", "0"},
                         {"zeropadding", "1"},
                         {"recordcount", "0"},
                         {"insertcount", "0"},
                         {"keyprefix", "user"},
                         {"warmuptime", "0"},
                         {"maxscanrate", "0"},
                         {"hotspotdatafraction", "0.2"},
                         {"hotspotopnfraction", "0.8"},
                         {"exponential.percentile", "95"},
                         {"exponential.frac", "0.8571428571"}};

// These concern YCSB's client, its reports, or a distribution that is refused when chosen.
// A key-value store reads a record whole, however many of its fields are wanted.
bool changes_nothing(const std::string& name) {
  const std::vector<std::string> prefixes = {"readallfields",
                                             "table",
                                             "db",
                                             "measurement",
                                             "histogram",
                                             "hdrhistogram",
                                             "timeseries",
                                             "export",
                                             "status",
                                             "dataintegrity",
                                             "reportlatency",
                                             "jvm",
                                             "latencytrack",
                                             "htrace",
                                             "fieldnameprefix",
                                             "core_workload",
                                             "columnfamily",
                                             "label",
                                             "verbose",
                                             "silence",
                                             "dropdata",
                                             "dotransactions",
                                             "debug.",
                                             "outputstyle",
                                             "command",
                                             "fieldlengthhistogram"};
  return std::ranges::any_of(prefixes, [&](const std::string& p) { return name.starts_with(p); });
}

// A name with a dot in it, such as rocksdb.dir, is for the binding of one database.
void pass_over(const Setting& property, const std::vector<std::string>& known) {
  const std::string guess = hint(property.key, known);
  if (!guess.empty() || property.key.find('.') == std::string::npos) {
    throw std::invalid_argument(property.origin + ": not a supported YCSB property" + guess);
  }
  std::cerr << "deltaleaf-bench: " << property.origin << ": ignored, as a database's own setting\n";
}

class Translator {
 public:
  Translator(const Layer& properties, const std::string& file) {
    std::vector<std::string> known;
    for (const auto& [name, value] : kDefaults) {
      found_[known.emplace_back(name)] = {name, value, file};
    }
    for (const auto& [name, key] : kRenamed) {
      found_[known.emplace_back(name)] = {name, "0", file};
    }
    for (const Setting& property : properties) {
      const std::string name = lower(property.key);
      if (found_.contains(name)) {
        found_[name] = property;
      } else if (!changes_nothing(name)) {
        pass_over(property, known);
      }
    }
  }

  Layer translate() {
    read("workload", [](const std::string& value) {
      const std::string name = lower(value.substr(value.rfind('.') + 1));
      if (name == "coreworkload" || name == "core") return;
      throw std::invalid_argument(quote(value) + " is not supported; only CoreWorkload is");
    });
    count("maxscanrate", 0, 0);
    add("workload", "ycsb", "workload");
    for (const auto& [name, key] : kRenamed) {
      if (found_[name].value != "0") add(key, found_[name].value, name);
    }
    if (const std::uint64_t seconds = count("warmuptime", 0, kTiB); seconds > 0) {
      add("warmup", std::to_string(seconds) + "s", "warmuptime");
    }
    const std::uint64_t shortest = count("minscanlength", 1, kTiB);
    add("scan-length", range(shortest, count("maxscanlength", shortest, kTiB)), "maxscanlength");
    add_keys();
    add_skew();
    add_mix();
    add_fields();
    return settings_;
  }

 private:
  template <class Parse>
  std::invoke_result_t<Parse, std::string> read(const std::string& name, Parse parse) {
    return with_context(found_[name].origin, [&] { return parse(found_[name].value); });
  }
  std::uint64_t count(const std::string& name, std::uint64_t min, std::uint64_t max) {
    return read(name, [&](const std::string& value) { return parse_count(value, min, max); });
  }
  std::size_t choice(const std::string& name, const std::vector<std::string>& choices) {
    return read(name, [&](const std::string& value) { return choose(value, choices); });
  }
  double weight(const std::string& name) {
    return read(name, [](const std::string& value) { return parse_number(value, 0, 1e6); });
  }
  static std::string range(std::uint64_t min, std::uint64_t max) {
    return std::to_string(min) + "-" + std::to_string(max);
  }
  void add(const std::string& key, const std::string& value, const std::string& from) {
    settings_.push_back({key, value, found_[from].origin});
  }

  // A client loads the records from insertstart on, insertcount of them, and works on those.
  void add_keys() {
    const std::uint64_t all = count("recordcount", 0, kTiB);
    const std::uint64_t first = count("insertstart", 0, all > 0 ? all - 1 : kTiB);
    if (count("insertcount", 0, all > 0 ? all - first : kTiB) > 0) {
      add("records", found_["insertcount"].value, "insertcount");
    } else if (all > 0) {
      add("records", std::to_string(all - first), "recordcount");
    }
    add("first-record", std::to_string(first), "insertstart");
    add("key-digits", found_["zeropadding"].value, "zeropadding");
    add("key-prefix", found_["keyprefix"].value, "keyprefix");
    if (choice("insertorder", {"hashed", "ordered"}) == 1) {
      add("key-format", "ycsb-ordered", "insertorder");
    }
  }

  void add_skew() {
    const auto fraction = [this](const std::string& name, double max) {
      return read(name,
                  [max](const std::string& text) { return parse_number(text, 0, max) / max; });
    };
    const auto add_fraction = [&](const std::string& key, const std::string& name, double max) {
      std::ostringstream text;
      text << std::fixed << std::setprecision(12) << fraction(name, max);
      add(key, text.str(), name);
    };
    const std::string distribution = lower(found_["requestdistribution"].value);
    if (distribution == "hotspot") {
      add_fraction("hot-records", "hotspotdatafraction", 1);
      add_fraction("hot-ops", "hotspotopnfraction", 1);
    } else if (distribution == "exponential") {
      add_fraction("hot-records", "exponential.frac", 1);
      add_fraction("hot-ops", "exponential.percentile", 100);
    }
  }

  // YCSB's proportions are weights, and need not add up to 1.
  void add_mix() {
    double sum = 0;
    for (const auto& [name, key] : kShares) sum += weight(name);
    for (const auto& [name, key] : kShares) {
      add(key, std::to_string(weight(name)) + "/" + std::to_string(sum), name);
    }
  }

  void add_fields() {
    const std::uint64_t fields = count("fieldcount", 1, 10'000);
    const std::uint64_t longest = count("fieldlength", 1, kGiB);
    const std::size_t spread =
        choice("fieldlengthdistribution", {"constant", "uniform", "zipfian"});
    const std::uint64_t shortest = spread == 0 ? longest : count("minfieldlength", 1, longest);
    add("field-length", range(shortest, longest), "fieldlength");
    if (spread == 2) add("value-size-distribution", "zipf", "fieldlengthdistribution");
    add("fields", std::to_string(fields), "fieldcount");
    add("update-fields", read("writeallfields", parse_switch) ? "all" : "one", "writeallfields");
  }

  std::map<std::string, Setting> found_;
  Layer settings_;
};

}  // namespace

bool is_ycsb_workload(const Layer& properties) {
  return std::ranges::any_of(properties, [](const Setting& property) {
    const std::string name = lower(property.key);
    return name == "recordcount" || name == "operationcount" || name.ends_with("proportion") ||
           (name == "workload" &&
            (lower(property.value) == "core" || property.value.find('.') != std::string::npos));
  });
}

Layer translate_ycsb_workload(const Layer& properties, const std::string& file) {
  return Translator(properties, file).translate();
}

}  // namespace deltaleaf::bench
