#include "output/contests.h"

#include <algorithm>
#include <map>

#include "config/keys.h"
#include "output/format.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

bool belongs_to_an_engine(const std::string& name) {
  const auto is_it = [wanted = canonical(name)](const Key& key) {
    return key.name == wanted && !key.families.empty();
  };
  return name.find('.') != std::string::npos || std::ranges::any_of(all_keys(), is_it);
}

Json settings_where(const Json& settings, bool of_an_engine) {
  Json kept = Json::object();
  for (const auto& item : settings.items()) {
    if (belongs_to_an_engine(item.key()) == of_an_engine) kept[item.key()] = item.value();
  }
  return kept;
}

std::string label_in(const Contest& contest, const Json& job) {
  std::vector<std::string> details;
  if (job.at("name") != contest.name) details.push_back("section " + text_of(job.at("name")));
  const Json own = settings_where(job.at("sweep"), true);
  if (!own.empty()) details.push_back(settings_of(own));
  return text_of(job.at("engine")) + (details.empty() ? "" : " (" + join(details, ", ") + ")");
}

}  // namespace

std::vector<Contest> find_contests(const Json& jobs) {
  std::vector<Contest> contests;
  std::map<std::string, std::size_t> by_work;
  for (const Json& job : jobs) {
    const std::string work =
        to_text(job.at("workload")) + to_text(settings_where(job.at("options"), false));
    const auto [place, is_new] = by_work.emplace(work, contests.size());
    if (is_new) contests.push_back({job.at("name"), settings_where(job.at("sweep"), false), {}});
    Contest& contest = contests[place->second];
    contest.entrants.push_back({&job, label_in(contest, job)});
  }
  return contests;
}

}  // namespace deltaleaf::bench
