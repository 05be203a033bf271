#include "suite/suite.h"

#include <sys/resource.h>

#include <algorithm>
#include <iostream>

#include "engines/registry.h"
#include "output/result.h"
#include "output/results_file.h"
#include "output/table.h"
#include "run/stages.h"
#include "suite/job_place.h"
#include "suite/subprocess.h"
#include "util/check.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

using Jobs = std::vector<const Job*>;

// RocksDB keeps every table file open, and small memtables make thousands of them.
void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

// The load has a process of its own, so that its memory is not taken for the engine's.
Json run_once(Job job, Drive& drive, const std::string& label) {
  drive.prepare();
  const JobPlace place(job);
  job.engine.place = place.path();
  const OpenEngine open = family_of(job.engine.name).open;
  const Clock::time_point start = Clock::now();
  if (!job.access.fill) {
    run_in_subprocess([&] {
      load(job, open, label);
      return std::string();
    });
  }
  const double load_seconds = seconds_since(start);
  return Json::parse(run_in_subprocess([&] {
    try {
      return to_text(run_result(job, measure(job, open, drive, label), load_seconds));
    } catch (const DoesNotFit& overflow) {
      return to_text(overflowed_result(job, overflow.what()));
    }
  }));
}

class Suite {
 public:
  Suite(const Plan& plan, const std::vector<std::string>& command)
      : plan_(plan), results_(plan, command) {
    for (const std::vector<Job>& point : plan.points) {
      for (const Job& job : point) {
        drive_of(job).check(job.engine.name, family_of(job.engine.name).needs_file_system);
        jobs_.push_back(&job);
      }
    }
  }

  void list() const {
    Json document = results_.document(false);
    document["jobs"] = document["verdicts"] = Json::array();
    for (const Job* job : jobs_) {
      document["jobs"].push_back(planned_result(*job));
      if (!plan_.options.json) std::cout << job_title(*job) << ": " << job->engine.name << '\n';
    }
    if (plan_.options.json) std::cout << to_text(document) << '\n';
  }

  int run() {
    const Jobs runs = missing_runs();
    results_.save(false);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Job& job = *runs[i];
      results_.add(attempt(job, "[" + std::to_string(i + 1) + "/" + std::to_string(runs.size()) +
                                    "] " + job_title(job) + ", " + job.engine.name));
      results_.save(false);
    }
    results_.save(true);
    print(true);
    return status_;
  }

  void print(bool complete) const {
    const Json document = results_.document(complete);
    if (plan_.options.json) {
      std::cout << to_text(document) << '\n';
    } else if (!plan_.options.quiet && !document.at("jobs").empty()) {
      print_tables(std::cout, document,
                   std::ranges::any_of(jobs_, [](const Job* job) { return job->wear.from_user; }));
    }
  }

 private:
  Drive& drive_of(const Job& job) {
    for (const auto& [settings, drive] : drives_) {
      if (settings == job.drive) return *drive;
    }
    return *drives_.emplace_back(job.drive, open_drive(job.drive)).second;
  }

  // The engines of a point take turns, so that a slow spell of the machine meets them all.
  [[nodiscard]] Jobs missing_runs() const {
    Jobs runs;
    for (const std::vector<Job>& point : plan_.points) {
      for (std::uint64_t round = 0; round < point.front().repeat; ++round) {
        for (const Job& job : point) {
          if (round >= results_.runs_of(job)) runs.push_back(&job);
        }
      }
    }
    return runs;
  }

  Json attempt(const Job& job, const std::string& label) {
    try {
      return run_once(job, drive_of(job), label);
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      const bool wrong_data = dynamic_cast<const WrongData*>(&error) != nullptr;
      status_ = std::max(status_, wrong_data ? program::kExitNegative : program::kExitError);
      std::cerr << "deltaleaf-bench: " << label << " failed: " << printable(error.what()) << '\n';
      return failed_result(job, error.what());
    }
  }

  const Plan& plan_;
  Results results_;
  Jobs jobs_;
  std::vector<std::pair<DriveSettings, std::unique_ptr<Drive>>> drives_;
  int status_ = program::kExitSuccess;
};

}  // namespace

int run_suite(const Plan& plan, const std::vector<std::string>& command) {
  for (const std::string& engine : plan.skipped) {
    std::cerr << "deltaleaf-bench: skipping " << engine << ", which this build lacks\n";
  }
  if (plan.points.empty()) throw std::runtime_error("no engine is left to run");
  Suite suite(plan, command);
  if (plan.options.dry_run) {
    suite.list();
    return program::kExitSuccess;
  }
  allow_many_open_files();
  try {
    return suite.run();
  } catch (const Interrupted&) {
    suite.print(false);
    throw std::runtime_error(plan.options.output.empty()
                                 ? "interrupted; with --output FILE, a suite can be resumed"
                                 : "interrupted; add --resume to go on from the finished jobs");
  }
}

}  // namespace deltaleaf::bench
