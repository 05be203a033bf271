#include "output/results_file.h"

#include <sys/utsname.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "meter/process.h"
#include "output/result.h"
#include "output/verdicts.h"
#include "util/check.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

namespace fs = std::filesystem;

Json text_field(const char* path, std::string_view name) {
  std::optional<std::string> text = read_field(path, name);
  if (!text) return nullptr;
  std::erase(*text, '"');
  return *text;
}

Json describe_machine() {
  utsname system{};
  ::uname(&system);
#ifdef __clang__
  const char* const compiler = "Clang " __clang_version__;
#else
  const char* const compiler = "GCC " __VERSION__;
#endif
  return {{"cpu", text_field("/proc/cpuinfo", "model name")},
          {"cores", std::thread::hardware_concurrency()},
          {"memory", read_memory_field("/proc/meminfo", "MemTotal")},
          {"kernel", std::string(system.sysname) + " " + system.release},
          {"os", text_field("/etc/os-release", "PRETTY_NAME")},
          {"compiler", compiler}};
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &parts));
  return text.data();
}

std::vector<Json> read_runs(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw_errno("cannot read it");
  const Json document = Json::parse(file, nullptr, false);
  if (!document.contains("bench_version") || !document.contains("jobs")) {
    throw std::invalid_argument("it holds no results of deltaleaf-bench; name another file");
  }
  std::vector<Json> runs;
  for (const Json& job : document.at("jobs")) {
    for (Json run : job.value("runs", Json::array({job}))) {
      run.erase("repeats");
      run.erase("spread");
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

}  // namespace

Results::Results(const Plan& plan, const std::vector<std::string>& command)
    : path_(plan.options.output),
      header_({{"seed", plan.points.empty() ? Json() : Json(plan.points[0][0].data.seed)},
               {"bench_version", DELTALEAF_VERSION},
               {"command", command},
               {"started", utc_now()},
               {"machine", describe_machine()},
               {"skipped", plan.skipped}}) {
  if (path_.empty() || !fs::exists(path_)) return;
  with_context("--output " + quote(path_), [&] {
    if (!fs::is_regular_file(path_)) throw std::invalid_argument("it is not a regular file");
    if ((plan.options.resume || plan.options.append) && !fs::is_empty(path_)) keep_earlier(plan);
  });
}

void Results::keep_earlier(const Plan& plan) {
  std::set<std::string> planned;
  for (const std::vector<Job>& point : plan.points) {
    for (const Job& job : point) planned.insert(job_id(job));
  }
  for (const Json& run : read_runs(path_)) {
    const bool has_answer = run.at("error").is_null() || run.value("fits", Json()) == false;
    const bool done = plan.options.resume && has_answer;
    if (done || !planned.contains(run.at("id").get<std::string>())) add(run);
  }
}

std::size_t Results::runs_of(const Job& job) const {
  const std::string wanted = job_id(job);
  for (const auto& [id, runs] : jobs_) {
    if (id == wanted) return runs.size();
  }
  return 0;
}

void Results::add(const Json& run) {
  for (auto& [id, runs] : jobs_) {
    if (run.at("id") != id) continue;
    runs.push_back(run);
    return;
  }
  jobs_.emplace_back(run.at("id").get<std::string>(), std::vector<Json>(1, run));
}

Json Results::document(bool complete) const {
  Json document = header_;
  document["complete"] = complete;
  Json jobs = Json::array();
  for (const auto& [id, runs] : jobs_) jobs.push_back(summarize(runs));
  document["verdicts"] = judge_jobs(jobs);
  document["jobs"] = std::move(jobs);
  return document;
}

void Results::save(bool complete) const {
  if (path_.empty()) return;
  const std::string draft = path_ + ".partial";
  std::ofstream file(draft);
  file << to_text(document(complete)) << '\n';
  file.close();
  if (!file) throw_errno("--output: cannot write " + quote(draft));
  fs::rename(draft, path_);
}

}  // namespace deltaleaf::bench
