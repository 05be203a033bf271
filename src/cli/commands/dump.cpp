#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/formats/lmdb_writer.h"

namespace deltaleaf::cli {
namespace {

class Dumper {
 public:
  Dumper(const Db& db, Encoding encoding, bool keeps_expiry)
      : db_(db), writer_(encoding, db.stats().space.live), keeps_expiry_(keeps_expiry) {}

  void dump_all() {
    const std::vector<std::string> names = take(db_.tree_names());
    Cursor cursor = db_.cursor();
    cursor.first();
    check(cursor.status());
    if (cursor.valid() || names.empty()) dump_tree(std::nullopt);
    for (const std::string& name : names) {
      cursor.seek(name);
      if (cursor.valid() && cursor.key() == name) {
        warn(excerpt(name) + " is both a tree's name and a key of the default tree, which " +
             "mdb_load refuses. 'deltaleaf load' takes it");
      }
      dump_tree(name);
    }
  }

  void dump_tree(const std::optional<std::string>& name) {
    constexpr std::uint64_t kProgressStep = 1 << 20;
    Cursor cursor = db_.cursor({.tree = name ? take(db_.open_tree(*name)) : Tree{}});
    writer_.begin_tree(name);
    for (cursor.first(); cursor.valid(); cursor.next()) {
      const std::string_view value = cursor.value();
      if (!cursor.valid()) break;
      writer_.put(cursor.key(), value, keeps_expiry_ ? cursor.expires_at() : std::nullopt);
      const std::uint64_t before = std::exchange(done_, done_ + cursor.key().size() + value.size());
      if (before / kProgressStep != done_ / kProgressStep && !to_terminal_) {
        progress_.show_bytes(done_, 0);
      }
    }
    // A dump that fails has no DATA=END, so that it cannot pass for a whole one.
    check(cursor.status());
    writer_.end_tree();
  }

 private:
  const Db& db_;
  LmdbWriter writer_;
  bool keeps_expiry_;
  program::ProgressLine progress_{"dumping"};
  bool to_terminal_ = isatty(STDOUT_FILENO) != 0;
  std::uint64_t done_ = 0;
};

struct Dump {
  StoreArguments store;
  TreeArgument tree;
  bool as_text = false;
  bool no_expiry = false;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    tree.declare(command, "Only this named tree, in place of all trees");
    command.flag("-p,--print", as_text, "Show printable bytes as text, in place of hex");
    command.flag("--no-expiry", no_expiry, "Leave out expiry times, as mdb_load needs");
    command.examples({"deltaleaf dump orders.dl > orders.dump",
                      "mkdir lmdb-dir && deltaleaf dump orders.dl | mdb_load lmdb-dir"});
  }

  [[nodiscard]] int run() const {
    const Db db = store.open();
    Dumper dumper(db, as_text ? Encoding::print : Encoding::hex, !no_expiry);
    tree.name() ? dumper.dump_tree(tree.name()) : dumper.dump_all();
    return kExitSuccess;
  }
};

}  // namespace

void add_dump_command(const Command& root) {
  add_command<Dump>(root, "dump", "Print every tree in the text format of mdb_dump");
}

}  // namespace deltaleaf::cli
