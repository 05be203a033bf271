#include <algorithm>
#include <iomanip>
#include <sstream>

#include "drive/output.h"
#include "drive/probe/advice.h"
#include "drive/text.h"
#include "program/sizes.h"

namespace deltaleaf::bench::drive {
namespace {

std::string format_value(const std::string& name, const Fact& fact) {
  if (const auto* yes = std::get_if<bool>(&fact)) return *yes ? "yes" : "no";
  if (const auto* real = std::get_if<double>(&fact)) return format_fixed(*real, 1);
  if (const auto* text = std::get_if<std::string>(&fact)) return *text;
  const std::uint64_t number = std::get<std::uint64_t>(fact);
  const bool is_size = name.find("bytes") != std::string::npos || name.ends_with("resolution");
  if (!is_size || number < 1024) return std::to_string(number);
  return std::to_string(number) + " (" + program::format_size(number) + ")";
}

}  // namespace

std::string to_text(const Facts& facts) {
  std::ostringstream text;
  for (const auto& [name, fact] : facts) {
    if (std::holds_alternative<std::monostate>(fact)) continue;
    std::string label = name;
    std::ranges::replace(label, '_', ' ');
    text << std::left << std::setw(29) << label << format_value(name, fact) << '\n';
  }
  return text.str();
}

std::string to_text(const ProbeResult& result) {
  std::ostringstream text;
  text << to_text(result.drive) << '\n';
  if (!result.blocks.empty()) text << "random bytes   media bytes a block   error   emulator\n";
  for (std::size_t row = 0; row < result.blocks.size(); ++row) {
    const BlockCost& block = result.blocks[row];
    text << std::setw(12) << block.random_bytes << std::setw(22) << format_fixed(block.cost, 0)
         << std::setw(8) << format_fixed(block.error, 0) << std::setw(11)
         << (result.fit ? format_fixed(result.fit->costs.at(row), 0) : "-") << '\n';
  }
  if (!result.mapping.rows.empty()) text << "\nrandom write   media bytes a block\n";
  for (const RandomWrites& row : result.mapping.rows) {
    text << std::setw(12) << program::format_size(row.size) << std::setw(22)
         << format_fixed(row.cost, 0) << '\n';
  }
  text << (result.blocks.empty() ? "" : "\n") << result.verdict << '\n';
  if (result.fit) {
    text << "The emulator comes closest, typically within " << format_fixed(result.fit->misfit, 0)
         << " B, with:\n  " << to_flags(result.fit->packing) << '\n';
  }
  const Advice advice = advise(result.compresses);
  text << '\n'
       << advice.reason << " Create stores with:\n"
       << "  in C++:         " << advice.option << ";\n"
       << "  with deltaleaf: " << advice.flag << '\n';
  return text.str();
}

}  // namespace deltaleaf::bench::drive
