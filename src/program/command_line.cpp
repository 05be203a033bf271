#include "program/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <iostream>
#include <system_error>

#include "program/manual/usage.h"
#include "program/sizes.h"

namespace deltaleaf::program {
namespace {

bool is_positional(const std::string& names) { return !names.starts_with('-'); }

template <class Text>
Command::Parser store_in(Text& target) {
  return [&target](const std::string& value) {
    target = value;
    return Status{};
  };
}

// CLI11 answers a mistyped command with "A subcommand is required", which does not name it.
std::string missing_command_message(const CLI::App& app) {
  const std::vector<std::string> unknown = app.remaining();
  std::string message = unknown.empty() ? "no command given" : "unknown command " + unknown.front();
  const char* separator = "; the commands are ";
  for (const CLI::App* command : app.get_subcommands({})) {
    message += std::exchange(separator, ", ") + command->get_name();
  }
  return message;
}

std::string usage_error_message(const CLI::App& app, const std::string& cause) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const bool needs_command = chosen.empty() && !app.get_subcommands({}).empty();
  return (needs_command ? missing_command_message(app) : cause) + "\nRun '" + app.get_name() +
         (chosen.empty() ? "" : " " + chosen.front()->get_name()) + " --help' for more.";
}

ArgumentUsage describe_argument(const CLI::Option& option) {
  ArgumentUsage usage{.default_value = option.get_default_str(),
                      .help = option.get_description(),
                      .heading = option.get_group() == "Options" ? "" : option.get_group(),
                      .required = option.get_required()};
  for (const std::string& name : option.get_snames()) usage.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) usage.names.push_back("--" + name);
  if (option.get_positional()) usage.names.push_back(option.get_name(true));
  if (option.get_items_expected_max() > 0) usage.value_name = option.get_type_name();
  return usage;
}

}  // namespace

Option Option::required() const { return Option(option_->required()); }

Option Option::one_of(const std::vector<std::string>& choices) const {
  const std::string listed = CLI::detail::join(choices, "|");
  option_->check([choices, listed](const std::string& value) {
    const bool known = std::find(choices.begin(), choices.end(), value) != choices.end();
    return known ? std::string() : "'" + value + "' is not one of " + listed;
  });
  return value_name(listed);
}

Option Option::excludes(Option other) const { return Option(option_->excludes(other.option_)); }

Option Option::value_name(const std::string& name) const {
  return Option(option_->type_name(name));
}

Option Option::shown_default(const std::string& text) const {
  return Option(option_->default_str(text));
}

Option Option::group(const std::string& heading) const { return Option(option_->group(heading)); }

Command Command::subcommand(const std::string& name, const std::string& description) const {
  app_->require_subcommand(1);
  CLI::App* command = app_->add_subcommand(name, description);
  command->require_subcommand(0, 0)->footer("");
  return {owner_, command};
}

void Command::examples(const std::vector<std::string>& lines) const {
  owner_->examples_[app_] = lines;
  app_->footer("Examples:\n  " + CLI::detail::join(lines, "\n  "));
}

void Command::action(std::function<int()> run) const {
  app_->callback([owner = owner_, run = std::move(run)] {
    if (!owner->chosen_action_) owner->chosen_action_ = run;
  });
}

Option Command::flag(const std::string& names, bool& target, const std::string& help) const {
  return Option(app_->add_flag_callback(names, [&target] { target = true; }, help));
}

Option Command::option(const std::string& names, Parser parse, const std::string& help) const {
  // each() sees the arguments as typed, where a callback would see "{}" rewritten.
  CLI::Option* added = app_->add_option(names, CLI::callback_t(), help);
  added->each([parse = std::move(parse)](const std::string& value) {
    const Status parsed = parse(value);
    if (!parsed) throw CLI::ValidationError(parsed.error().message());
  });
  if (!is_positional(names)) {
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->type_name("VALUE");
  }
  return Option(added);
}

Option Command::text(const std::string& names, std::string& target, const std::string& help) const {
  return option(names, store_in(target), help);
}

Option Command::text(const std::string& names, std::optional<std::string>& target,
                     const std::string& help) const {
  return option(names, store_in(target), help);
}

void Command::trailing(std::vector<std::string>& target) const {
  owner_->trailing_.emplace(app_->get_name(), &target);
}

Option Command::size(const std::string& names, std::uint64_t& target,
                     const std::string& help) const {
  const auto parse = [&target](const std::string& value) {
    const Result<std::uint64_t> bytes = parse_size(value);
    if (bytes) target = *bytes;
    return bytes.status();
  };
  return option(names, parse, help).value_name("SIZE");
}

Option Command::number(const std::string& names, std::uint64_t& target, const std::string& help,
                       std::uint64_t min, std::uint64_t max) const {
  const auto parse = [&target, min, max](const std::string& value) -> Status {
    const char* const end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, target);
    if (error == std::errc{} && stop == end && target >= min && target <= max) return {};
    std::string message = "'" + value + "' is not a whole number from " + std::to_string(min);
    message += max == UINT64_MAX ? " up" : " to " + std::to_string(max);
    return Error(ErrorCode::invalid_argument, message);
  };
  return option(names, parse, help).value_name("N");
}

CommandLine::CommandLine(const std::string& program, const std::string& description)
    : app_(std::make_unique<CLI::App>(description, program)) {
  app_->set_version_flag("--version", program + " " DELTALEAF_VERSION);
  // These end as --version does: the text is printed, and no command is needed.
  app_->add_flag_callback(
      "--manual",
      [this] { throw CLI::CallForVersion(manual_page(usage_of(*app_), DELTALEAF_VERSION), 0); },
      "Print the manual page, for 'man -l -'");
  app_->add_flag_callback(
      "--completion", [this] { throw CLI::CallForVersion(bash_completion(usage_of(*app_)), 0); },
      "Print the script that completes commands and flags in bash");
}

CommandLine::~CommandLine() = default;

Usage CommandLine::usage_of(const CLI::App& command) const {
  Usage usage{.name = command.get_name(),
              .description = command.get_description(),
              .runs_command = trailing_.contains(command.get_name())};
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_group().empty()) usage.arguments.push_back(describe_argument(*option));
  }
  if (const auto found = examples_.find(&command); found != examples_.end()) {
    usage.examples = found->second;
  }
  for (const CLI::App* inner : command.get_subcommands({}))
    usage.commands.push_back(usage_of(*inner));
  return usage;
}

int CommandLine::parse_and_act(int argc, const char* const* argv) {
  // Taken out first, since CLI11 would split an argument such as "[a,b]" into two.
  if (const auto found = trailing_.find(argc > 1 ? argv[1] : ""); found != trailing_.end()) {
    const char* const* const end = argv + argc;
    const char* const* const mark = std::find(argv, end, std::string_view("--"));
    if (mark != end) found->second->assign(mark + 1, end);
    argc = static_cast<int>(mark - argv);
  }
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(usage_error_message(*app_, error.what()));
  }
  return chosen_action_ ? chosen_action_() : kExitSuccess;
}

int CommandLine::run(int argc, const char* const* argv) {
  try {
    const int status = parse_and_act(argc, argv);
    const bool written = std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
    if (written || status == kExitError) return status;
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  } catch (const std::exception& error) {
    std::cerr << app_->get_name() << ": " << error.what() << '\n';
    return kExitError;
  }
}

}  // namespace deltaleaf::program
