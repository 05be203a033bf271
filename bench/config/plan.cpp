#include "config/plan.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "config/keys.h"
#include "engines/registry.h"
#include "util/check.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

constexpr std::size_t kMaxPoints = 10'000;

// A setting whose key and values have been checked.
struct Choice {
  Key key;
  std::vector<std::string> values;
  std::string origin;
  std::size_t layer = 0;
};

using Choices = std::vector<Choice>;

bool is_share(const std::string& key) {
  return std::ranges::any_of(kOpNames, [&](const char* name) { return canonical(name) == key; });
}

bool is_one_of(const Choice& choice, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, choice.key.name) != names.end();
}

// Whether the two settings decide the same thing.
bool are_rivals(const Choice& a, const Choice& b) {
  const auto both_in = [&](std::initializer_list<std::string_view> names) {
    return is_one_of(a, names) && is_one_of(b, names);
  };
  return both_in({"size", "records"}) || both_in({"workload", "trace"}) ||
         both_in({"record-size", "value-size", "field-length", "values"});
}

// Whether `file` brings the user's own data, which leaves nothing for `other` to decide.
bool makes_idle(const Choice& file, const Choice& other) {
  if (file.key.name == "values") return other.key.name == "compressibility";
  return file.key.name == "trace" &&
         (is_share(other.key.name) ||
          is_one_of(other, {"size", "records", "key-size", "key-format", "distribution"}));
}

bool overrides(const Choice& later, const Choice& earlier) {
  if (later.key.name == earlier.key.name) return true;
  const bool clash = are_rivals(later, earlier) || makes_idle(later, earlier);
  if ((clash && later.layer == earlier.layer) || makes_idle(earlier, later)) {
    throw std::invalid_argument(later.origin + ": give either this or " + earlier.key.name);
  }
  if (later.layer == earlier.layer) return false;
  return clash || (is_one_of(later, {"ops", "time"}) && is_one_of(earlier, {"ops", "time"})) ||
         (later.key.name == "workload" && is_share(earlier.key.name));
}

std::vector<std::string> values_of(const Key& key, const std::string& text) {
  if (trim(text).empty()) throw std::invalid_argument("it has no value");
  if (key.form != Key::Form::list) return {text};
  if (key.name == "engine" && canonical(text) == "all") return engine_names();
  std::vector<std::string> values = split_list(text);
  for (std::size_t i = 1; i < values.size(); ++i) {
    const std::string& value = values[i];
    if (value.size() > 1 && value[0] == '0' && value[1] >= '0' && value[1] <= '9') {
      throw std::invalid_argument(quote(text) + " reads as a list; write a number without commas");
    }
  }
  return values;
}

Choice check_setting(const Setting& setting, std::size_t layer) {
  return with_context(setting.origin, [&] {
    Choice choice{find_key(setting.key), {}, setting.origin, layer};
    choice.values = values_of(choice.key, setting.value);
    Draft trial;
    for (const std::string& value : choice.values) choice.key.apply(trial, value);
    return choice;
  });
}

// The settings in force, with the engine, workload and preset first: the others build on them.
Choices merge(const Section& section, const Layer& flags) {
  std::vector<Layer> layers = section.layers;
  layers.insert(layers.begin(),
                {{"engine", "deltaleaf,rocksdb,wiredtiger", ""}, {"workload", "overwrite", ""}});
  layers.push_back(flags);
  Choices choices;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    for (const Setting& setting : layers[layer]) {
      Choice choice = check_setting(setting, layer);
      if (choice.key.for_suite() && !section.name.empty() && layer == section.layers.size()) {
        throw std::invalid_argument(setting.origin + ": it belongs in [global]");
      }
      std::erase_if(choices, [&](const Choice& earlier) { return overrides(choice, earlier); });
      choices.push_back(std::move(choice));
    }
  }
  for (const char* first : {"preset", "trace", "workload", "engine"}) {
    std::ranges::stable_partition(choices, [&](const Choice& c) { return c.key.name == first; });
  }
  return choices;
}

// `point` counts through the combinations of all the lists but the engines, the last list fastest.
Draft draft_at(const Choices& choices, const std::string& engine, std::size_t point,
               std::size_t points) {
  Draft draft;
  choices.front().key.apply(draft, engine);
  const std::string& family = family_of(draft.job.engine.name).name;
  for (const Choice& choice : std::span(choices).subspan(1)) {
    points /= choice.values.size();
    const std::string& value = choice.values[point / points % choice.values.size()];
    if (!choice.key.families.empty() && !choice.key.families.contains(family)) continue;
    choice.key.apply(draft, value);
    if (choice.values.size() > 1) draft.job.sweep.emplace_back(choice.key.name, value);
  }
  return draft;
}

std::size_t count_points(const Choices& choices) {
  std::size_t points = 1;
  for (const Choice& choice : std::span(choices).subspan(1)) {
    points *= choice.values.size();
    if (points > kMaxPoints) {
      throw std::invalid_argument(choice.origin + ": the lists make over 10,000 combinations");
    }
  }
  return points;
}

void add_section(Plan& plan, const Section& section, const Choices& choices,
                 const std::shared_ptr<UserFiles>& files, std::set<std::string>& seen) {
  const std::size_t points = count_points(choices);
  for (std::size_t point = 0; point < points; ++point) {
    std::vector<Job> jobs;
    for (const std::string& engine : choices.front().values) {
      Draft draft = draft_at(choices, engine, point, points);
      draft.job.name = section.name;
      draft.files = files;
      Job job = with_context(section.origin, [&] { return resolve(draft); });
      if (!is_in_this_build(job.engine.name)) {
        if (seen.insert(job.engine.name).second) plan.skipped.push_back(job.engine.name);
      } else if (seen.insert(job_id(job)).second) {
        jobs.push_back(std::move(job));
      }
    }
    if (!jobs.empty()) plan.points.push_back(std::move(jobs));
  }
}

// Whether each section is to run.
std::vector<bool> select(const std::vector<Section>& sections, const SuiteOptions& options) {
  std::vector<std::string> names;
  names.reserve(sections.size());
  for (const Section& section : sections) names.push_back(canonical(section.name));
  std::vector<bool> selected(sections.size(), options.only.empty());
  for (const std::string& name : options.only) {
    const std::string& found = names[with_context("--job", [&] { return choose(name, names); })];
    for (std::size_t i = 0; i < names.size(); ++i) selected[i] = selected[i] || names[i] == found;
  }
  return selected;
}

}  // namespace

Plan make_plan(std::vector<Section> sections, const Layer& flags) {
  if (sections.empty()) sections.emplace_back();
  std::vector<Choices> merged;
  merged.reserve(sections.size());
  for (const Section& section : sections) merged.push_back(merge(section, flags));

  Plan plan;
  plan.options = draft_at(merged.back(), "deltaleaf", 0, count_points(merged.back())).suite;
  if ((plan.options.resume || plan.options.append) && plan.options.output.empty()) {
    throw std::invalid_argument("--resume and --append need --output FILE");
  }
  const std::vector<bool> selected = select(sections, plan.options);
  const auto files = std::make_shared<UserFiles>();
  std::set<std::string> seen;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    if (selected[i]) add_section(plan, sections[i], merged[i], files, seen);
  }
  return plan;
}

}  // namespace deltaleaf::bench
