#include "cli/commands/commands.h"
#include "cli/formats/table_writer.h"

namespace deltaleaf::cli {
namespace {

struct Scan {
  StoreArguments store;
  TreeArgument tree;
  Spelling spelling;
  std::string prefix;
  std::string from;
  std::optional<std::string> to;
  std::uint64_t limit = UINT64_MAX;
  bool reverse = false;
  bool keys_only = false;
  std::optional<TableFormat> format;
  bool no_formula_guard = false;
  bool byte_order_mark = false;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    tree.declare(command, "The named tree");
    spelling.declare(command);
    command.text("--prefix", prefix, "Only keys that start with this").value_name("KEY");
    command.text("--from", from, "Only keys at or after this").value_name("KEY");
    command.text("--to", to, "Only keys before this").value_name("KEY");
    command.number("-n,--limit", limit, "Stop after this many records");
    command.flag("--reverse", reverse, "From the last key to the first");
    command.flag("--keys", keys_only, "Leave out the values");
    declare_table_format(command, format,
                         "Print a table that load takes. Bytes that are not text read \\x00ff");
    const std::string heading = "For csv and tsv";
    command
        .flag("--no-formula-guard", no_formula_guard,
              "Leave out the ' that makes a spreadsheet show a formula as text")
        .group(heading);
    command.flag("--bom", byte_order_mark, "Start with the mark by which Excel knows UTF-8")
        .group(heading);
    command.examples({"deltaleaf scan orders.dl --prefix order: --limit 10",
                      "deltaleaf scan orders.dl --hex --from 00 --to 80 --reverse",
                      "deltaleaf scan orders.dl --format csv > orders.csv"});
  }

  [[nodiscard]] int run() const {
    if ((no_formula_guard || byte_order_mark) && (!format || format == TableFormat::jsonl)) {
      throw Failure("--bom and --no-formula-guard need --format csv or tsv");
    }
    CursorOptions options{.lower_bound = spelling.bytes(from, "--from"),
                          .prefix = spelling.bytes(prefix, "--prefix")};
    if (to) options.upper_bound = spelling.bytes(*to, "--to");
    const Db db = store.open();
    options.tree = tree.open(db);
    Cursor cursor = db.cursor(options);
    Output out;
    std::optional<TableWriter> table;
    if (format) table.emplace(out, table_style());
    reverse ? cursor.last() : cursor.first();
    for (std::uint64_t left = limit; left > 0; --left) {
      const std::string_view value = keys_only ? std::string_view() : cursor.value();
      if (!cursor.valid()) break;
      if (table) {
        table->put(cursor.key(), value);
      } else {
        out.encoded(cursor.key(), spelling.shown_as()) << (keys_only ? "" : "\t");
        out.encoded(value, spelling.shown_as()) << "\n";
      }
      if (left > 1) reverse ? cursor.prev() : cursor.next();
    }
    out.flush();
    check(cursor.status());
    return kExitSuccess;
  }

  [[nodiscard]] TableStyle table_style() const {
    return {.format = *format,
            .keys_only = keys_only,
            .all_in_hex = spelling.shown_as() == Encoding::hex,
            .guard_formulas = !no_formula_guard,
            .byte_order_mark = byte_order_mark};
  }
};

}  // namespace

void add_scan_command(const Command& root) {
  add_command<Scan>(root, "scan",
                    "Print records in key order, as KEY, a tab, VALUE, or as a table");
}

}  // namespace deltaleaf::cli
