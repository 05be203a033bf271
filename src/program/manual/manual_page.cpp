#include <algorithm>
#include <cctype>
#include <sstream>
#include <string_view>

#include "program/manual/usage.h"

namespace deltaleaf::program {
namespace {

/// Roff would turn dashes and quotes into characters that a shell does not take.
std::string roff(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '.' && (out.empty() || out.back() == '\n')) out += "\\&";
    switch (c) {
      case '\\': out += "\\e"; break;
      case '-': out += "\\-"; break;
      case '\'': out += "\\(aq"; break;
      case '"': out += "\\(dq"; break;
      case '`': out += "\\(ga"; break;
      default: out += c;
    }
  }
  return out;
}

std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(std::string_view text) { return "\\fI" + roff(text) + "\\fR"; }

std::string spelled_with_value(const ArgumentUsage& argument) {
  if (argument.positional()) return italic(argument.names.front());
  std::string text;
  for (const std::string& name : argument.names) text += (text.empty() ? "" : ", ") + bold(name);
  return argument.value_name.empty() ? text : text + " " + italic(argument.value_name);
}

std::string synopsis(const Usage& program, const Usage& command) {
  std::string line = bold(program.name + " " + command.name);
  for (const ArgumentUsage& argument : command.arguments) {
    if (!argument.positional()) continue;
    const std::string name = spelled_with_value(argument);
    line += argument.required ? " " + name : " [" + name + "]";
  }
  line += " [" + italic("OPTIONS") + "]";
  if (command.runs_command) line += " " + bold("--") + " " + italic("COMMAND") + "...";
  return line + "\n";
}

void write_argument(std::ostream& out, const ArgumentUsage& argument) {
  out << ".TP\n" << spelled_with_value(argument);
  if (argument.required && !argument.positional()) out << " (required)";
  if (!argument.default_value.empty()) out << " (default: " << roff(argument.default_value) << ")";
  out << "\n" << roff(argument.help) << "\n";
}

void write_arguments(std::ostream& out, const Usage& command) {
  std::vector<std::string> headings = {""};
  for (const ArgumentUsage& argument : command.arguments) {
    if (std::ranges::count(headings, argument.heading) == 0) headings.push_back(argument.heading);
  }
  for (const std::string& heading : headings) {
    if (!heading.empty()) out << ".PP\n" << roff(heading) << ":\n";
    for (const bool positional : {true, false}) {
      for (const ArgumentUsage& argument : command.arguments) {
        if (argument.heading != heading || argument.positional() != positional) continue;
        write_argument(out, argument);
      }
    }
  }
}

void write_examples(std::ostream& out, const Usage& command) {
  out << ".EX\n";
  for (const std::string& example : command.examples) out << roff(example) << "\n";
  out << ".EE\n";
}

void write_command(std::ostream& out, const Usage& program, const Usage& command) {
  out << ".SS " << roff(command.name) << "\n" << synopsis(program, command);
  out << ".PP\n" << roff(command.description) << ".\n";
  write_arguments(out, command);
  if (command.examples.empty()) return;
  out << ".PP\nExamples:\n.IP\n";
  write_examples(out, command);
}

/// The description's first line, as the phrase that `whatis` shows.
std::string summary(const Usage& program) {
  std::string line = program.description.substr(0, program.description.find('\n'));
  if (line.ends_with('.')) line.pop_back();
  line[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(line[0])));
  return line;
}

}  // namespace

std::string manual_page(const Usage& program, const std::string& version) {
  std::string title = program.name;
  for (char& c : title) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  std::ostringstream out;
  out << ".TH " << roff(title) << " 1 \"\" \"deltaleaf " << version << "\" \"User Commands\"\n";
  // Hyphenation would break flags, and justifying would spread them out.
  out << ".nh\n.ad l\n";
  out << ".SH NAME\n" << roff(program.name) << " \\- " << roff(summary(program)) << "\n";
  out << ".SH SYNOPSIS\n";
  for (const Usage& command : program.commands) out << synopsis(program, command) << ".br\n";
  out << bold(program.name) << " " << italic("OPTION") << "\n";
  out << ".SH DESCRIPTION\n" << roff(program.description) << "\n.SH OPTIONS\n";
  write_arguments(out, program);
  out << ".SH COMMANDS\n";
  for (const Usage& command : program.commands) write_command(out, program, command);
  out << ".SH EXAMPLES\n";
  write_examples(out, program);
  out << ".SH SEE ALSO\n";
  for (const std::string_view other : {"deltaleaf", "deltaleaf-emu", "deltaleaf-bench"}) {
    if (other != program.name) out << bold(other) << "(1),\n";
  }
  out << "and the guides that are installed in " << italic("share/doc/deltaleaf") << ".";
  return out.str();
}

}  // namespace deltaleaf::program
