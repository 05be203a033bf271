#include "mount/report.h"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>
#include <unordered_set>
#include <vector>

#include "drive/mount_counters.h"
#include "program/sizes.h"

namespace deltaleaf::emu {
namespace {

using Json = nlohmann::ordered_json;

struct Row {
  std::string path;
  EmulatorCounters counters;
  std::uint64_t size = 0;
  std::uint64_t removed_files = 0;
};

std::vector<Row> present_files(const FileTree& tree) {
  std::vector<Row> rows;
  std::unordered_set<NodeId> seen;  // A file with several names counts once.
  std::vector<std::pair<std::string, NodeId>> directories{{"", kRootId}};
  while (!directories.empty()) {
    const auto [prefix, directory] = std::move(directories.back());
    directories.pop_back();
    for (const auto& [name, id] : tree.nodes().at(directory).entries) {
      const Node& node = tree.nodes().at(id);
      if (node.is_directory()) directories.emplace_back(prefix + name + '/', id);
      if (S_ISREG(node.ownership.mode) && seen.insert(id).second) {
        rows.push_back({prefix + name, node.data.counters(), node.data.size()});
      }
    }
  }
  return rows;
}

std::vector<Row> all_files(const FileTree& tree) {
  RemovedFiles removed = tree.removed_files();
  for (const auto& [id, node] : tree.nodes()) {
    if (node.links == 0 && S_ISREG(node.ownership.mode)) {
      removed.add(node.removed_path, node.data.counters());
    }
  }
  std::vector<Row> rows = present_files(tree);
  for (const auto& [pattern, group] : removed.groups()) {
    rows.push_back({pattern, group.counters, 0, group.files});
  }
  std::ranges::sort(rows, [](const Row& a, const Row& b) {
    return std::tie(b.counters.physical_bytes_written, a.path) <
           std::tie(a.counters.physical_bytes_written, b.path);
  });
  return rows;
}

void add_counters(Json& object, const EmulatorCounters& counters) {
  for (const CounterField& field : kCounterFields) object[field.name] = counters.*field.member;
}

Json flash_options_of(const FlashMeter& flash) {
  return {{"size", flash.options().size},
          {"spare_percent", flash.options().spare_percent},
          {"erase_unit", flash.options().erase_unit},
          {"mapping_unit", flash.options().mapping_unit},
          {"capacity", flash.capacity()}};
}

Json options_of(const SharedDrive& drive) {
  Json options;
  options["codec"] = to_string(drive.packing.codec);
  options["level"] = drive.packing.level;
  options["min_stored_size"] = drive.packing.min_stored_size;
  options["rounding"] = drive.packing.rounding;
  options["block_overhead"] = drive.packing.block_overhead;
  options["physical_capacity"] =
      drive.physical_capacity == 0 ? Json() : Json(drive.physical_capacity);
  options["flash"] = drive.flash ? flash_options_of(*drive.flash) : Json();
  options["image"] = drive.image.persistent() ? Json(drive.image.path().string()) : Json();
  return options;
}

/// A file's name must not move the cursor or start a row of its own.
std::string printable(const std::string& name) {
  const std::string quoted = Json(name).dump();
  return quoted.substr(1, quoted.size() - 2);
}

void print_row(std::ostream& out, const std::array<std::string, 6>& cells,
               const std::string& name) {
  constexpr std::array<int, 6> kWidths{12, 18, 7, 11, 15, 16};
  for (std::size_t i = 0; i < cells.size(); ++i) out << std::setw(kWidths[i]) << cells[i];
  out << "  " << name << '\n';
}

void print_counters(std::ostream& out, const Json& counters, const std::string& name) {
  const auto bytes = [&](const char* key) { return counters.at(key).get<std::uint64_t>(); };
  const auto size = [&](const char* key) { return program::format_size(bytes(key)); };
  std::ostringstream ratio;
  if (bytes("host_bytes_written") == 0) {
    ratio << '-';
  } else {
    ratio << std::fixed << std::setprecision(3)
          << static_cast<double>(bytes("physical_bytes_written")) /
                 static_cast<double>(bytes("host_bytes_written"));
  }
  print_row(out,
            {size("host_bytes_written"), size("physical_bytes_written"), ratio.str(),
             size("host_bytes_read"), size("logical_space"), size("physical_space")},
            name);
}

}  // namespace

std::string json_report(const Volume& volume) {
  Json report;
  add_counters(report, volume.drive().totals);
  for (const CounterField& field : kFlashFields) {
    report[field.name] = volume.drive().totals.*field.member;
  }
  std::uint64_t unsynced = 0;
  for (const auto& [id, node] : volume.tree().nodes()) unsynced += node.data.unsynced_bytes();
  report["unsynced_bytes"] = unsynced;
  report["options"] = options_of(volume.drive());
  Json& files = report["files"] = Json::array();
  for (const Row& row : all_files(volume.tree())) {
    Json file;
    file["path"] = row.path;
    file["size"] = row.size;
    file["removed_files"] = row.removed_files;
    add_counters(file, row.counters);
    files.push_back(std::move(file));
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string report_as_text(std::string_view json, std::size_t max_files) {
  const Json report = Json::parse(json);
  std::ostringstream out;
  print_row(
      out,
      {"host written", "physical written", "ratio", "host read", "logical space", "physical space"},
      "file");
  const Json& files = report.at("files");
  for (std::size_t i = 0; i < std::min(files.size(), max_files); ++i) {
    const auto removed = files[i].at("removed_files").get<std::uint64_t>();
    print_counters(out, files[i],
                   printable(files[i].at("path")) +
                       (removed == 0 ? "" : " (" + std::to_string(removed) + " removed)"));
  }
  if (files.size() > max_files) {
    print_row(out, {}, "(" + std::to_string(files.size() - max_files) + " more; --all lists them)");
  }
  print_counters(out, report, "total");
  out << "\nhost bytes written:     " << report.at("host_bytes_written")
      << "\nphysical bytes written: " << report.at("physical_bytes_written") << '\n';
  if (!report.at("options").value("flash", Json()).is_null()) {
    out << "flash bytes written:    " << report.at("flash_bytes_written")
        << "\nflash erases:           " << report.at("flash_erases") << '\n';
  }
  if (const auto unsynced = report.at("unsynced_bytes").get<std::uint64_t>(); unsynced != 0) {
    out << "not charged yet:        " << unsynced << " host bytes wait for a sync or a close\n";
  }
  return out.str();
}

std::filesystem::path image_in_report(std::string_view json) {
  const Json image = Json::parse(json).at("options").at("image");
  return image.is_null() ? std::string() : image.get<std::string>();
}

}  // namespace deltaleaf::emu
