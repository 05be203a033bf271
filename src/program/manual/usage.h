#pragma once

#include <string>
#include <vector>

namespace deltaleaf::program {

/// A flag or a positional argument, as --help shows it.
struct ArgumentUsage {
  /// "-t" and "--tree", or "STORE".
  std::vector<std::string> names;
  /// Empty for a flag that takes no value. Choices read "csv|tsv".
  std::string value_name;
  std::string default_value;
  std::string help;
  /// Empty unless it is listed under a heading of its own.
  std::string heading;
  bool required = false;

  [[nodiscard]] bool positional() const { return !names.front().starts_with('-'); }
};

/// A program or one of its commands, taken from the parser that reads its command line.
struct Usage {
  std::string name;
  std::string description;
  std::vector<ArgumentUsage> arguments;
  /// Whether another command line follows "--".
  bool runs_command = false;
  std::vector<std::string> examples;
  std::vector<Usage> commands;
};

/// The page for section 1 of the manual, in roff.
std::string manual_page(const Usage& program, const std::string& version);
/// The script that completes the program's command line in bash.
std::string bash_completion(const Usage& program);

}  // namespace deltaleaf::program
