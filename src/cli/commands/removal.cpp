#include <algorithm>

#include "cli/commands/commands.h"

namespace deltaleaf::cli {
namespace {

/// The removal is durable already, so a device too full for a last checkpoint does not undo it.
void close_after_removal(Db& db) {
  const Status closed = db.close();
  if (closed || closed.error().code() != ErrorCode::no_space) return check(closed);
  warn("the removal is done, and the device is still full");
}

/// The first key after all that start with `prefix`, if there is one.
std::optional<std::string> end_of_prefix(std::string prefix) {
  while (!prefix.empty() && prefix.back() == '\xff') prefix.pop_back();
  if (prefix.empty()) return std::nullopt;
  prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1);
  return prefix;
}

/// Unlike get(), a cursor leaves a large value unread.
bool holds(const Db& db, Tree tree, std::string_view key) {
  Cursor cursor = db.cursor({.tree = tree});
  cursor.seek(key);
  check(cursor.status());
  return cursor.valid() && cursor.key() == key;
}

struct Del {
  StoreArguments store;
  std::optional<std::string> key_text;
  TreeArgument tree;
  Spelling spelling;
  bool force = false;
  std::optional<std::string> prefix;
  std::optional<std::string> from;
  std::optional<std::string> to;
  bool all = false;

  void declare(const Command& command) {
    store.declare(command, Access::write);
    const program::Option key =
        command.text("KEY", key_text, "Put -- first if it starts with a dash");
    tree.declare(command, "The named tree");
    spelling.declare(command);
    command.flag("-f,--force", force, "Succeed even if the key is missing");
    const std::string heading = "In place of KEY";
    const program::Option every_key =
        command.flag("--all", all, "Every key of the tree").excludes(key).group(heading);
    for (const program::Option bound :
         {command.text("--prefix", prefix, "The keys that start with this"),
          command.text("--from", from, "The keys at or after this"),
          command.text("--to", to, "The keys before this")}) {
      bound.value_name("KEY").excludes(key).excludes(every_key).group(heading);
    }
    command.examples({"deltaleaf del orders.dl order:17", "deltaleaf del orders.dl --prefix order:",
                      "deltaleaf del orders.dl --from order:10 --to order:20"});
  }

  [[nodiscard]] int run() const { return key_text ? remove_key() : remove_range(); }

  [[nodiscard]] int remove_key() const {
    const std::string key = spelling.key(store, *key_text, "KEY");
    Db db = store.open();
    const Tree chosen = tree.open(db);
    if (!force && !holds(db, chosen, key)) return report_missing(key);
    check(db.remove(chosen, key));
    close_after_removal(db);
    return kExitSuccess;
  }

  [[nodiscard]] int remove_range() const {
    const KeyRange keys = range();
    Db db = store.open();
    const Tree chosen = tree.open(db);
    if (!keys.end || keys.begin < *keys.end) check(db.remove_range(chosen, keys));
    close_after_removal(db);
    return kExitSuccess;
  }

  /// The keys that meet every bound, which are those that scan shows for the same flags.
  [[nodiscard]] KeyRange range() const {
    if (!all && !prefix && !from && !to) {
      throw Failure("KEY is required, or else --prefix, --from, --to or --all");
    }
    KeyRange keys{.begin = lower_bound(from, "--from")};
    if (to) keys.end = spelling.key(store, *to, "--to");
    if (keys.end && *keys.end < keys.begin) throw Failure("--to sorts before --from");
    const std::string start = lower_bound(prefix, "--prefix");
    keys.begin = std::max(keys.begin, start);
    const std::optional<std::string> end = end_of_prefix(start);
    if (end && (!keys.end || *end < *keys.end)) keys.end = end;
    return keys;
  }

  /// An empty one is more likely a script's unset variable than a wish to remove everything.
  [[nodiscard]] std::string lower_bound(const std::optional<std::string>& text,
                                        const std::string& flag) const {
    if (!text) return {};
    std::string bytes = spelling.key(store, *text, flag);
    if (bytes.empty()) throw Failure(flag + " is empty: leave it out, or use --all for every key");
    return bytes;
  }
};

struct Drop {
  StoreArguments store;
  std::string tree;
  Spelling spelling;

  void declare(const Command& command) {
    store.declare(command, Access::write);
    command.text("TREE", tree, "The tree's name").required();
    spelling.declare(command);
    command.examples({"deltaleaf drop orders.dl scans"});
  }

  [[nodiscard]] int run() const {
    const std::string name = spelling.bytes(tree, "TREE");
    Db db = store.open();
    check(db.drop_tree(name));
    close_after_removal(db);
    return kExitSuccess;
  }
};

}  // namespace

void add_removal_commands(const Command& root) {
  add_command<Del>(root, "del", "Remove a key, a range of keys or a prefix");
  add_command<Drop>(root, "drop", "Remove a named tree with its keys");
}

}  // namespace deltaleaf::cli
