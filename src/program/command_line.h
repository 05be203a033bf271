#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "deltaleaf/status.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace deltaleaf::program {

inline constexpr int kExitSuccess = 0;
/// The key is missing, or the data is damaged.
inline constexpr int kExitNegative = 1;
inline constexpr int kExitError = 2;

/// A handle for refining one option or positional argument.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  Option one_of(const std::vector<std::string>& choices) const;
  Option excludes(Option other) const;
  /// What --help shows in place of the value, such as "SIZE".
  Option value_name(const std::string& name) const;
  Option shown_default(const std::string& text) const;
  /// The heading that --help lists it under. "" hides it.
  Option group(const std::string& heading) const;

 private:
  CLI::Option* option_;
};

class CommandLine;
struct Usage;

/// A handle for declaring a command. `names` is "--json", "-o,--output", or "STORE" for a
/// positional argument. Targets must live until CommandLine::run returns, and keep their value
/// when the option is absent.
class Command {
 public:
  /// Takes one value. Its error is printed after the option's name.
  using Parser = std::function<Status(const std::string& text)>;

  Command subcommand(const std::string& name, const std::string& description) const;
  /// Lines for the end of --help.
  void examples(const std::vector<std::string>& lines) const;
  /// Runs once the whole command line has been read, and returns the exit status.
  void action(std::function<int()> run) const;

  Option flag(const std::string& names, bool& target, const std::string& help) const;
  /// `parse` is called for each use of the option, in order.
  Option option(const std::string& names, Parser parse, const std::string& help) const;
  Option text(const std::string& names, std::string& target, const std::string& help) const;
  Option text(const std::string& names, std::optional<std::string>& target,
              const std::string& help) const;
  /// For a subcommand: takes all that follows "--", unchanged. It may be nothing.
  void trailing(std::vector<std::string>& target) const;
  /// As parse_size() reads it.
  Option size(const std::string& names, std::uint64_t& target, const std::string& help) const;
  /// A whole decimal number from `min` to `max`.
  Option number(const std::string& names, std::uint64_t& target, const std::string& help,
                std::uint64_t min = 0, std::uint64_t max = UINT64_MAX) const;

 private:
  friend class CommandLine;
  Command(CommandLine* owner, CLI::App* app) : owner_(owner), app_(app) {}

  CommandLine* owner_;
  CLI::App* app_;
};

/// A program's command line, with --help, --version and the common exit statuses. --manual and
/// --completion print a manual page and a script for bash, from the same declarations.
class CommandLine {
 public:
  CommandLine(const std::string& program, const std::string& description);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  Command root() { return {this, app_.get()}; }
  /// Runs the chosen command's action. A bad command line, an exception and a failed write to
  /// stdout each print "program: message" and give kExitError.
  int run(int argc, const char* const* argv);

 private:
  friend class Command;
  int parse_and_act(int argc, const char* const* argv);
  [[nodiscard]] Usage usage_of(const CLI::App& command) const;

  std::unique_ptr<CLI::App> app_;
  std::function<int()> chosen_action_;
  std::map<std::string, std::vector<std::string>*> trailing_;
  std::map<const CLI::App*, std::vector<std::string>> examples_;
};

}  // namespace deltaleaf::program
