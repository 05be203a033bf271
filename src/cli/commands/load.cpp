#include <filesystem>
#include <set>

#include "cli/commands/commands.h"
#include "cli/formats/dump_reader.h"
#include "cli/formats/rocksdb_folder.h"
#include "cli/formats/table_reader.h"
#include "cli/interruption.h"
#include "cli/transcoded_input.h"

namespace deltaleaf::cli {
namespace {

/// Feeds one BulkLoader. It opens the store only once a header has been accepted.
class StoreSink final : public RecordSink {
 public:
  StoreSink(const StoreArguments& store, const TreeArgument& target)
      : store_(store), target_(target) {}

  /// Undoes an unfinished load, and removes a store that exists only for its sake.
  ~StoreSink() override {
    loader_.reset();
    std::error_code ignored;
    if (created_) std::filesystem::remove(store_.path(), ignored);
  }

  void begin_input(const LineReader& lines) override { lines_ = &lines; }

  void begin_tree(const std::optional<std::string>& name) override {
    if (!db_) open();
    const bool repeated = !sections_.insert(name).second;
    if (target_.name() && sections_.size() > 1) {
      lines_->fail("the dump holds several databases, and --tree would merge them");
    }
    const std::optional<std::string>& chosen = target_.name() ? target_.name() : name;
    const Result<Tree> tree = chosen ? loader_->create_tree(*chosen) : Tree{};
    check_at_line(tree.status());
    tree_ = *tree;
    if (repeated) warn_of_order("this database came before");
    last_key_.reset();
    sorted_ = true;
  }

  void put(std::string_view key, std::string_view value) override {
    if (sorted_ && last_key_ && key <= *last_key_ && !warned_of_order_) {
      warn_of_order("key " + excerpt(key) + (key == *last_key_ ? " repeats" : " is out of order"));
    }
    last_key_ = key;
    check_at_line(loader_->put(tree_, key, value, std::exchange(expiry_, {})));
    ++records_;
    if (const Input& input = lines_->input(); input.bytes_read() != shown_bytes_) {
      shown_bytes_ = input.bytes_read();
      progress_.show_bytes(shown_bytes_, input.size());
    }
  }

  [[nodiscard]] std::size_t max_key_size() const override { return max_key_size_; }

  void expire_next_at(TimePoint time) override { expiry_.expires_at = time; }

  void expect_unsorted_keys() override { sorted_ = false; }

  void commit() {
    check(loader_->commit());
    created_.reset();
    check(db_->close());
    progress_.clear();
    print("loaded " + counted(records_, "record") + " into " + counted(sections_.size(), "tree") +
          "\n");
  }

 private:
  void open() {
    std::error_code ignored;
    const bool was_missing = std::filesystem::symlink_status(store_.path(), ignored).type() ==
                             std::filesystem::file_type::not_found;
    try {
      db_ = store_.open();
    } catch (const Failure& failure) {
      // A full disk lets the file be created, and then refuses its first blocks.
      if (was_missing && failure.code() == ErrorCode::no_space) created_.emplace(store_.path());
      throw;
    }
    // Another process may have made and filled it between the two steps.
    if (was_missing && is_empty(*db_)) created_.emplace(store_.path());
    max_key_size_ = db_->stats().max_key_size;
    loader_ = take(db_->begin_bulk_load());
  }

  static bool is_empty(const Db& db) {
    Cursor cursor = db.cursor();
    cursor.first();
    return !cursor.valid() && cursor.status() && take(db.tree_names()).empty();
  }

  void check_at_line(const Status& status) const {
    if (!status) throw Failure(lines_->located(status.error().message()), status.error().code());
  }

  void warn_of_order(const std::string& cause) {
    if (std::exchange(warned_of_order_, true)) return;
    warn(lines_->located(cause +
                         ". Unsorted keys load more slowly, and a repeated key keeps only " +
                         "its last value"));
  }

  const StoreArguments& store_;
  const TreeArgument& target_;
  const LineReader* lines_ = nullptr;
  program::ProgressLine progress_{"loading"};
  std::uint64_t shown_bytes_ = 0;

  std::optional<Db> db_;
  std::optional<BulkLoader> loader_;
  /// Set while the store exists only for the sake of an unfinished load.
  std::optional<RemovedOnSignal> created_;

  std::set<std::optional<std::string>> sections_;
  Tree tree_;
  Expiry expiry_;
  std::size_t max_key_size_ = kMaxKeySize;
  std::optional<std::string> last_key_;
  bool sorted_ = true;
  bool warned_of_order_ = false;
  std::uint64_t records_ = 0;
};

struct Load {
  StoreArguments store;
  std::string file;
  TreeArgument tree;
  std::optional<TableFormat> format;
  std::optional<std::string> encoding;
  bool raw = false;

  void declare(const Command& command) {
    store.declare(command, Access::create);
    command.text("FILE", file, "A dump, a table, - for stdin, or RocksDB's folder").required();
    tree.declare(command, "Load into this named tree, whatever name the dump gives");
    declare_table_format(command, format,
                         "A table with columns key and value. Without this flag, a dump is known "
                         "by its first line, and a table by its file's ending");
    command.text("--encoding", encoding, "The file's encoding, such as UTF-16 or WINDOWS-1252")
        .value_name("NAME")
        .shown_default("UTF-8");
    command.flag("--raw", raw,
                 "Take a table's cells as they are: \\x does not start hex, and a ' stays");
    command.examples({"deltaleaf load orders.dl orders.dump", "deltaleaf load orders.dl orders.csv",
                      "deltaleaf load orders.dl sheet.txt --format tsv --encoding UTF-16",
                      "deltaleaf load orders.dl rocksdb-dir",
                      "mdb_dump -a lmdb-dir | deltaleaf load orders.dl -",
                      "wt -h wt-dir dump table:users | deltaleaf load orders.dl - --tree users"});
  }

  [[nodiscard]] int run() const {
    StoreSink sink(store, tree);
    std::error_code ignored;
    if (file != "-" && std::filesystem::is_directory(file, ignored)) {
      if (format || encoding) throw Failure(file + " is a folder, so it has no format or encoding");
      read_rocksdb_folder(file, sink);
    } else {
      read_file(sink);
    }
    sink.commit();
    return kExitSuccess;
  }

  void read_file(RecordSink& sink) const {
    const std::unique_ptr<Input> input = encoding
                                             ? std::make_unique<TranscodedInput>(file, *encoding)
                                             : std::make_unique<Input>(file);
    LineReader lines(*input);
    sink.begin_input(lines);
    const std::optional<TableFormat> table = format ? format : table_format_of_file(file);
    if (!table) return read_dump(lines, sink);
    if (!lines.next_nonblank()) return read_empty_table(lines, *table, sink);
    if (!format && is_first_line_of_dump(lines.text())) return read_dump_from_here(lines, sink);
    read_table(lines, *table, raw ? Cells::raw : Cells::marked, sink);
  }
};

}  // namespace

void add_load_command(const Command& root) {
  add_command<Load>(root, "load",
                    "Add CSV, TSV, JSON Lines or the data of another store, all or nothing");
}

}  // namespace deltaleaf::cli
