#include <array>
#include <ctime>

#include "cli/commands/commands.h"

namespace deltaleaf::cli {
namespace {

/// Such as "[#####.........]", for the used bytes and the rest.
std::string bar(const ExtentReport::Part& part) {
  constexpr std::uint64_t kWidth = 32;
  const std::uint64_t size = std::max({part.size, part.used_bytes, std::uint64_t{1}});
  const std::uint64_t filled = (part.used_bytes * kWidth + size - 1) / size;
  return "[" + std::string(filled, '#') + std::string(kWidth - filled, '.') + "]";
}

std::string utc_text(TimePoint time) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%F %T UTC", gmtime_r(&seconds, &parts))};
}

struct Inspect {
  StoreArguments store;
  std::optional<std::string> key_text;
  TreeArgument tree;
  Spelling spelling;
  bool all = false;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    command.text("KEY", key_text, "A key in the extent's range; without it, the first key");
    tree.declare(command, "The named tree");
    spelling.declare(command);
    command.flag("--all", all, "List every record of the page, with whole values");
    command.examples({"deltaleaf inspect orders.dl order:17"});
  }

  [[nodiscard]] int run() const {
    const std::string key = spelling.bytes(key_text.value_or(""), "KEY");
    const Db db = store.open();
    const Result<ExtentReport> extent = db.inspect(tree.open(db), key);
    if (!extent && extent.error().code() == ErrorCode::not_found) {
      complain(extent.error().message());
      return kExitNegative;
    }
    check(extent.status());

    print_page(extent->page);
    for (std::size_t i = 0; i < extent->log.size(); ++i) {
      print_heading("log block " + std::to_string(i + 1), extent->log[i], "delta");
      print_deltas(extent->log[i]);
    }
    print(counted(extent->unused_log_blocks, "unused log block") + "\n");
    for (const ExtentReport::Part& block : extent->twig_log) {
      print("in the twig's log, at block " + std::to_string(block.block) + "\n");
      print_deltas(block);
    }
    return kExitSuccess;
  }

  void print_deltas(const ExtentReport::Part& block) const {
    for (const ExtentReport::Record& delta : block.records) {
      const bool puts = delta.value || delta.large_value_size != 0;
      print_record(puts ? "put " : delta.operands != 0 ? "merge " : "remove ", delta);
    }
  }

  static void print_heading(const std::string& title, const ExtentReport::Part& part,
                            std::string_view noun) {
    const std::uint64_t leftover = part.size - part.used_bytes - part.zero_bytes;
    print(title + " at block " + std::to_string(part.block) + "\n  " + bar(part) + " " +
          counted(part.records.size(), noun) + " in " + std::to_string(part.used_bytes) + " B, " +
          "and " + std::to_string(part.zero_bytes) + " B of zeros" +
          (leftover > 0 ? ", with " + std::to_string(leftover) + " B of a cut append\n" : "\n"));
  }

  void print_page(const ExtentReport::Part& page) const {
    constexpr std::size_t kShownAtEachEnd = 3;
    print_heading("page", page, "record");
    const std::size_t count = page.records.size();
    const bool elide = !all && count > 3 * kShownAtEachEnd;
    for (std::size_t i = 0; i < count; ++i) {
      if (!elide || i < kShownAtEachEnd || i >= count - kShownAtEachEnd) {
        print_record("", page.records[i]);
      } else if (i == kShownAtEachEnd) {
        print("  ... " + std::to_string(count - 2 * kShownAtEachEnd) + " more, shown by --all\n");
      }
    }
  }

  void print_record(const std::string& action, const ExtentReport::Record& record) const {
    constexpr std::size_t kShownValueSize = 40;
    std::string line = "  " + action;
    if (!record.tree.empty()) line += "(" + readable(record.tree) + ") ";
    line += spelling.show(record.key);
    if (record.large_value_size > 0) {
      line += " = (" + std::to_string(record.large_value_size) + " B in blocks of its own)";
    } else if (record.value && (all || record.value->size() <= kShownValueSize)) {
      line += " = " + spelling.show(*record.value);
    } else if (record.value) {
      line += " = " + spelling.show(record.value->substr(0, kShownValueSize)) + "... (" +
              std::to_string(record.value->size()) + " B)";
    }
    if (record.operands != 0) {
      line += " + " + counted(record.operands, "operand") + " of " +
              std::to_string(record.operand_bytes) + " B";
    }
    if (record.expires_at) line += ", until " + utc_text(*record.expires_at);
    print(line + "\n");
  }
};

}  // namespace

void add_inspect_command(const Command& root) {
  add_command<Inspect>(root, "inspect", "Show one extent: its page, its deltas and its zeros");
}

}  // namespace deltaleaf::cli
