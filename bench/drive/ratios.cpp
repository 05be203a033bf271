#include "drive/ratios.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "drive/text.h"
#include "engines/layouts.h"
#include "util/text.h"

namespace deltaleaf::bench::drive {
namespace {

using Json = nlohmann::ordered_json;

struct Wear {
  double value = 0;
  double error = 0;
};

Json member(const Json& object, const char* name) {
  return object.is_object() ? object.value(name, Json()) : Json();
}

std::string text_of(const Json& value) {
  return printable(value.is_string() ? value.get<std::string>() : value.dump());
}

bool counted_media(const Json& job) {
  const Json source = member(member(job, "drive"), "source");
  return source.is_string() && source != "smart" && source != "kernel" &&
         member(job, "user_bytes") != 0;
}

std::optional<Wear> wear_of(const Json& job) {
  const Json drive = member(job, "drive");
  const Json value = member(drive, "wa_physical");
  const Json error = member(drive, "wa_physical_error");
  if (!value.is_number() || !error.is_number() || value <= error) return std::nullopt;
  return Wear{value.get<double>(), error.get<double>()};
}

/// A peer runs once across a sweep of deltaleaf's own settings, so its sweep may have fewer keys.
bool same_work(const Json& ours, const Json& theirs) {
  const Json our_sweep = member(ours, "sweep");
  const Json their_sweep = member(theirs, "sweep");
  for (const auto& item : their_sweep.items()) {
    if (member(our_sweep, item.key().c_str()) != item.value()) return false;
  }
  return true;
}

std::string name_pair(const Json& ours, const Json& theirs) {
  std::string name = text_of(member(ours, "engine")) + " / " + text_of(member(theirs, "engine"));
  const Json sweep = member(ours, "sweep");
  for (const auto& item : sweep.items()) {
    name += " " + printable(item.key()) + "=" + text_of(item.value());
  }
  return name;
}

std::string compare(const std::optional<Wear>& ours, const std::optional<Wear>& theirs) {
  if (!ours || !theirs) return "inconclusive, since one has no figure: see the notes";
  const double ratio = ours->value / theirs->value;
  const double most = (ours->value + ours->error) / (theirs->value - theirs->error);
  const double least = (ours->value - ours->error) / (theirs->value + theirs->error);
  const int decimals = ratio < 0.1 ? 4 : 3;
  const double scale = std::pow(10, decimals);
  const std::string text = format_fixed(ratio, decimals) + " +-" +
                           format_fixed(std::ceil((most - ratio) * scale) / scale, decimals);
  return least <= 1 && most >= 1 ? text + ", inconclusive: the error covers 1" : text;
}

// The default layout is set against every other engine, and one with compression against the peers.
bool are_rivals(const Json& ours, const Json& theirs) {
  const std::string engine = ours.value("engine", "");
  const std::string other = theirs.value("engine", "");
  if (engine == "deltaleaf") return other != engine;
  return layout_of(engine) != Compression::none && !other.starts_with("deltaleaf");
}

}  // namespace

std::vector<std::string> wear_ratios(const std::vector<const Json*>& jobs) {
  std::vector<std::string> lines;
  for (const Json* ours : jobs) {
    for (const Json* theirs : jobs) {
      if (!are_rivals(*ours, *theirs) || !same_work(*ours, *theirs)) continue;
      if (!counted_media(*ours) && !counted_media(*theirs)) continue;
      lines.push_back("Wear by the drive's counters, " + name_pair(*ours, *theirs) + ": " +
                      compare(wear_of(*ours), wear_of(*theirs)));
    }
  }
  return lines;
}

}  // namespace deltaleaf::bench::drive
