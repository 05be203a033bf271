#include <algorithm>
#include <cctype>
#include <sstream>

#include "program/manual/usage.h"

namespace deltaleaf::program {
namespace {

// Bash splits --flag=value into three words. Where nothing is offered, it completes file names.
constexpr const char* kFindWords = R"(
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} offers=
  COMPREPLY=()
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0
  if [[ $word == = ]]; then
    word=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
)";

std::string joined_words(const std::vector<std::string>& words, const char* separator) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : separator) + word;
  return text;
}

std::string long_flags(const Usage& command) {
  std::vector<std::string> flags;
  for (const ArgumentUsage& argument : command.arguments) {
    if (!argument.positional()) flags.push_back(argument.names.back());
  }
  return joined_words(flags, " ");
}

/// The words of a value's name such as "csv|tsv". One in capitals, such as SIZE, is no choice.
std::string value_choices(const ArgumentUsage& argument) {
  std::vector<std::string> choices;
  std::istringstream words(argument.value_name);
  for (std::string word; std::getline(words, word, '|');) {
    const auto is_capital = [](unsigned char c) { return std::isupper(c) != 0; };
    if (std::ranges::none_of(word, is_capital)) choices.push_back(word);
  }
  return joined_words(choices, " ");
}

void write_offers(std::ostream& out, const Usage& command) {
  out << "      " << command.name << ")\n        case $previous in\n";
  for (const ArgumentUsage& argument : command.arguments) {
    if (argument.positional() || argument.value_name.empty()) continue;
    out << "          " << joined_words(argument.names, " | ") << ") offers='"
        << value_choices(argument) << "' ;;\n";
  }
  out << "          *) [[ $word != -* ]] || offers='" << long_flags(command) << "' ;;\n";
  out << "        esac\n        ;;\n";
}

}  // namespace

std::string bash_completion(const Usage& program) {
  std::string function = "_" + program.name;
  std::ranges::replace(function, '-', '_');
  std::vector<std::string> commands;
  for (const Usage& command : program.commands) commands.push_back(command.name);

  std::ostringstream out;
  out << "# shellcheck shell=bash\n# Written by '" << program.name << " --completion'.\n";
  out << function << "() {" << kFindWords;
  out << "  if ((COMP_CWORD == 1)); then\n    offers='" << joined_words(commands, " ") << "'\n";
  out << "    [[ $word != -* ]] || offers='" << long_flags(program) << "'\n";
  out << "  else\n    case ${COMP_WORDS[1]} in\n";
  for (const Usage& command : program.commands) write_offers(out, command);
  out << "    esac\n  fi\n";
  out << R"(  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word"))" << "\n}\n";
  out << "complete -o default -F " << function << " " << program.name;
  return out.str();
}

}  // namespace deltaleaf::program
