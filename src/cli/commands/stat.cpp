#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "deltaleaf/metrics.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

using program::format_size;

struct Description {
  Stats stats;
  /// As readable() spells them.
  std::vector<std::string> trees;
  std::optional<std::uint64_t> records;
};

std::uint64_t count_records(const Db& db, Tree tree) {
  program::ProgressLine progress("counting");
  Cursor cursor = db.cursor({.tree = tree});
  std::uint64_t records = 0;
  for (cursor.first(); cursor.valid(); cursor.next()) {
    if (++records % 65536 == 0) progress.show(counted(records, "record"));
  }
  check(cursor.status());
  return records;
}

Description describe(const Db& db, bool count) {
  Description description{.stats = db.stats()};
  if (count) description.records = count_records(db, Tree{});
  for (const std::string& name : take(db.tree_names())) {
    description.trees.push_back(readable(name));
    if (count) *description.records += count_records(db, take(db.open_tree(name)));
  }
  return description;
}

std::string as_json(const Description& description) {
  const Stats& stats = description.stats;
  nlohmann::ordered_json json;
  json["format_version"] = stats.format_version;
  json["page_size"] = stats.page_size;
  json["log_blocks"] = stats.log_blocks;
  json["max_key_size"] = stats.max_key_size;
  json["compression"] = to_string(stats.compression);
  json["io_path"] = stats.io_path;
  json["file_system_note"] = stats.file_system_note;
  json["trees"] = description.trees;
  json["records"] = nullptr;
  if (description.records) json["records"] = *description.records;
  json["leaves"] = stats.leaves;
  json["page_bytes"] = stats.page_bytes;
  nlohmann::ordered_json& space = json["space"];
  space["total"] = stats.space.total;
  space["live"] = stats.space.live;
  space["wal"] = stats.space.wal;
  space["reserve"] = stats.space.reserve;
  space["free"] = stats.space.free;
  return json.dump(2) + "\n";
}

std::string as_text(const Description& description) {
  const Stats& stats = description.stats;
  std::string text;
  const auto row = [&text](std::string label, const std::string& value) {
    label.resize(16, ' ');
    text += label + value + "\n";
  };
  row("format version", std::to_string(stats.format_version));
  row("extent", format_size(stats.page_size) + " page, " + counted(stats.log_blocks, "log block"));
  row("compression", std::string(to_string(stats.compression)));
  if (stats.max_key_size != kMaxKeySize) row("longest key", format_size(stats.max_key_size));
  row("I/O path", stats.io_path);
  if (!stats.file_system_note.empty()) row("file system", stats.file_system_note);
  row("named trees", std::to_string(description.trees.size()));
  for (const std::string& name : description.trees) text += "  " + name + "\n";
  row("records", description.records ? std::to_string(*description.records) : "(use --count)");
  const std::uint64_t room = std::max<std::uint64_t>(stats.leaves * stats.page_size, 1);
  const std::string fill = stats.compression == Compression::none
                               ? "pages " + std::to_string(100 * stats.page_bytes / room) + "% full"
                               : format_size(stats.page_bytes) + " before compression";
  row("leaves", std::to_string(stats.leaves) + ", with " + fill);
  row("logical space", format_size(stats.space.total));
  row("  live", format_size(stats.space.live));
  row("  WAL", format_size(stats.space.wal));
  row("  reserve", format_size(stats.space.reserve));
  row("  free", format_size(stats.space.free));
  return text;
}

struct Stat {
  StoreArguments store;
  bool json = false;
  bool prometheus = false;
  bool count = false;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    command.flag("--json", json, "Print one JSON object, with sizes in bytes");
    command.flag("--prometheus", prometheus,
                 "Print Prometheus's text format, with each tree's size");
    command.flag("--count", count, "Count the records, which reads every leaf");
    command.examples({"deltaleaf stat orders.dl", "deltaleaf stat orders.dl --count --json"});
  }

  [[nodiscard]] int run() const {
    if (prometheus) {
      if (json || count) throw Failure("--prometheus goes with neither --json nor --count");
      print(to_prometheus(take(store.open().stats_with_trees())));
      return kExitSuccess;
    }
    const Description description = describe(store.open(), count);
    print(json ? as_json(description) : as_text(description));
    return kExitSuccess;
  }
};

struct EstimateRange {
  StoreArguments store;
  TreeArgument tree;
  Spelling spelling;
  std::string from;
  std::optional<std::string> to;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    tree.declare(command, "The named tree");
    spelling.declare(command);
    command.text("--from", from, "Only keys at or after this").value_name("KEY");
    command.text("--to", to, "Only keys before this").value_name("KEY");
    command.examples({"deltaleaf estimate orders.dl --from order:1 --to order:5"});
  }

  [[nodiscard]] int run() const {
    KeyRange range{spelling.bytes(from, "--from")};
    if (to) range.end = spelling.bytes(*to, "--to");
    const Db db = store.open();
    const Estimate size = take(db.estimate(tree.open(db), range));
    print("about " + counted(size.keys, "key") + " and " + counted(size.bytes, "byte") + "\n");
    return kExitSuccess;
  }
};

}  // namespace

void add_stat_command(const Command& root) {
  add_command<Stat>(root, "stat", "Show a store's format, trees and space");
  add_command<EstimateRange>(root, "estimate",
                             "Estimate a range's keys and bytes, without reading leaves");
}

}  // namespace deltaleaf::cli
