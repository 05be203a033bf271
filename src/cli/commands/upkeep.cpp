#include "cli/commands/commands.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

using program::format_size;
using program::ProgressLine;

struct Verify {
  StoreArguments store;
  std::uint64_t id = 0;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    command.number("--id", id, "If STORE is a folder of backups: check only this one", 1);
    command.examples({"deltaleaf verify orders.dl", "deltaleaf verify backups"});
  }

  [[nodiscard]] int run() const {
    if (std::error_code ignored; id != 0 || std::filesystem::is_directory(store.path(), ignored)) {
      return verify_backup_folder(store.path(), id);
    }
    const Db db = store.open();
    if (db.stats().space.total == 0) warn(store.path() + " is an empty file, so it holds no data");
    ProgressLine progress("verifying");
    VerifyReport report;
    const Status status = db.verify(report, shown_on(progress));
    progress.clear();
    for (const std::string& damage : report.damage) print("damaged: " + damage + "\n");
    if (!status && status.error().code() == ErrorCode::corruption && !report.damage.empty()) {
      complain(store.path() + " is damaged. 'deltaleaf salvage' copies what is still readable");
      return kExitNegative;
    }
    check(status);
    print("ok: " + counted(report.records, "record") + ", " +
          counted(report.leaves, "leaf", "leaves") + ", " +
          counted(report.inner_nodes, "inner node") + ", " +
          counted(report.large_values, "large value") + "\n");
    return kExitSuccess;
  }
};

struct Salvage {
  StoreArguments store;
  std::string copy;
  bool hex = false;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    command.text("COPY", copy, "The new store's file, which must not exist").required();
    command.flag("-x,--hex", hex, "Show keys in hex");
    command.examples({"deltaleaf salvage damaged.dl rescued.dl"});
  }

  [[nodiscard]] int run() const {
    ProgressLine progress("salvaging");
    Options options = store.options();
    const auto attempt = [&] { return salvage(store.path(), copy, options, shown_on(progress)); };
    Result<SalvageReport> report = attempt();
    while (store.grants_more_memory(report.status(), options)) report = attempt();
    progress.clear();
    store.check_opened(report.status());
    for (const LostRange& range : report->lost) print(describe(range));
    for (const std::string& note : report->notes) print("damaged: " + note + "\n");
    print("copied " + counted(report->records_copied, "record") + ", lost " +
          counted(report->lost.size(), "key range") + "\n");
    return report->lost.empty() && report->notes.empty() ? kExitSuccess : kExitNegative;
  }

  [[nodiscard]] std::string quote(std::string_view key) const {
    std::string text = "'";
    encode(key, hex ? Encoding::hex : Encoding::readable, text);
    return text + "'";
  }

  [[nodiscard]] std::string describe(const LostRange& range) const {
    const KeyRange& keys = range.keys;
    return "lost: keys from " + (keys.begin.empty() ? "the first" : quote(keys.begin)) +
           (keys.end ? " up to but not including " + quote(*keys.end) : " to the last") + " in " +
           (range.tree.empty() ? "the default tree" : "tree '" + readable(range.tree) + "'") +
           ": " + range.cause + "\n";
  }
};

struct Compact {
  StoreArguments store;

  void declare(const Command& command) {
    store.declare(command, Access::write);
    command.examples({"deltaleaf compact orders.dl"});
  }

  [[nodiscard]] int run() const {
    Db db = store.open();
    ProgressLine progress("compacting");
    check(db.compact(shown_on(progress)));
    const std::uint64_t rewritten = db.stats().written.page;
    check(db.close());
    progress.clear();
    print("rewrote " + format_size(rewritten) + " of pages\n");
    return kExitSuccess;
  }
};

struct Shrink {
  StoreArguments store;

  void declare(const Command& command) {
    store.declare(command, Access::write);
    command.examples({"deltaleaf shrink orders.dl"});
  }

  [[nodiscard]] int run() const {
    Db db = store.open();
    const std::uint64_t before = db.stats().space.total;
    ProgressLine progress("shrinking");
    check(db.shrink(shown_on(progress)));
    const std::uint64_t after = db.stats().space.total;
    check(db.close());
    progress.clear();
    print("was " + format_size(before) + ", is " + format_size(after) + "\n");
    return kExitSuccess;
  }
};

}  // namespace

void add_upkeep_commands(const Command& root) {
  add_command<Verify>(root, "verify", "Check all of a store, or of a folder of backups");
  add_command<Salvage>(root, "salvage", "Copy what is readable, and list the key ranges lost");
  add_command<Compact>(root, "compact", "Fold each log into its page, for faster reads");
  add_command<Shrink>(root, "shrink", "Give a file's free space back to the file system");
}

}  // namespace deltaleaf::cli
