#include <deque>

#include "config/keys.h"
#include "config/plan.h"
#include "meter/drive.h"
#include "program/command_line.h"
#include "suite/suite.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

/// The `run` command. Its flags are the keys of a job file.
class RunCommand {
 public:
  RunCommand(const program::Command& root, std::vector<std::string> arguments)
      : arguments_(std::move(arguments)) {
    const program::Command run = root.subcommand(
        "run", "Compare engines on one workload, or on the jobs of a file. Commas sweep a setting");
    run.text("JOBFILE", job_file_, "A job file, or one of YCSB's workload files");
    for (const Key& key : all_keys()) add_flag(run, key);
    run.option(
           "--engine-option", [this](const std::string& text) { return add_own_option(text); },
           "An engine's own option, such as rocksdb.compression=kZSTD")
        .value_name("ENGINE.OPTION=VALUE")
        .group("Engines");
    run.examples({"deltaleaf-bench run",
                  "deltaleaf-bench run --engine all --record-size 128,32,16 --size 256M",
                  "deltaleaf-bench run --workload readrandom --memory cached --device /var/tmp",
                  "deltaleaf-bench run my.job --output results.json --resume"});
    run.action([this] { return execute(); });
  }

 private:
  void add_flag(const program::Command& run, const Key& key) {
    const std::string flag = "--" + key.name;
    if (key.form == Key::Form::flag) {
      run.flag(flag, switches_.emplace_back(key.name, false).second, key.help).group(key.group);
      return;
    }
    const auto keep = [this, &key, flag](const std::string& value) {
      flags_.push_back({key.name, value, flag});
      return Status{};
    };
    run.option(flag, keep, key.help).value_name(key.value_name).group(key.group);
  }

  Status add_own_option(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || text.find('.') > equals) {
      return Error(ErrorCode::invalid_argument, quote(text) + " is not ENGINE.OPTION=VALUE");
    }
    const std::string key = text.substr(0, equals);
    flags_.push_back({key, text.substr(equals + 1), "--engine-option " + printable(key)});
    return {};
  }

  int execute() {
    for (const auto& [name, on] : switches_) {
      if (on) flags_.push_back({name, "on", "--" + name});
    }
    std::vector<Section> sections;
    if (job_file_) sections = read_job_file(*job_file_);
    return run_suite(make_plan(std::move(sections), flags_), arguments_);
  }

  std::vector<std::string> arguments_;
  std::optional<std::string> job_file_;
  Layer flags_;
  std::deque<std::pair<std::string, bool>> switches_;
};

}  // namespace
}  // namespace deltaleaf::bench

int main(int argc, char** argv) {
  deltaleaf::program::CommandLine command_line(
      "deltaleaf-bench", "Measures the wear, space and speed of deltaleaf and its peers");
  command_line.root().examples(
      {"deltaleaf-bench run", "deltaleaf-bench run --help", "deltaleaf-bench drive /dev/nvme0n1"});
  deltaleaf::bench::RunCommand run(command_line.root(), {argv, argv + argc});
  deltaleaf::bench::add_drive_commands(command_line.root());
  return command_line.run(argc, argv);
}
