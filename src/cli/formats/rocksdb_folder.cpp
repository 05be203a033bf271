// On a damaged store, `ldb dump` stops early and still succeeds. `ldb scan` fails, but only its
// exit status tells, and a pipe loses that. So the tool runs ldb itself.
#include "cli/formats/rocksdb_folder.h"

#include <algorithm>
#include <array>

#include "cli/child_process.h"
#include "cli/failure.h"

namespace deltaleaf::cli {
namespace {

[[noreturn]] void refuse_source(const std::string& cause) {
  throw Failure(cause + ". Nothing was loaded. To take what is readable of a damaged store, " +
                "load the output of 'ldb dump --hex'");
}

void require_success(ChildProcess& ldb) {
  if (!ldb.succeeded()) refuse_source(ldb.output().name() + " failed");
}

/// ldb prints them as "{default, users}".
std::vector<std::string> list_column_families(const std::string& folder) {
  ChildProcess ldb({"ldb", "--db=" + folder, "list_column_families"},
                   "'ldb list_column_families' of " + folder);
  LineReader lines(ldb.output());
  std::string list;
  while (lines.next_nonblank()) list = lines.trimmed();
  require_success(ldb);
  // When it cannot read the store, it says why and still succeeds.
  if (!list.starts_with('{') || !list.ends_with('}')) {
    throw Failure(ldb.output().name() + " failed, so nothing was loaded");
  }
  constexpr std::string_view kComma = ", ";
  std::vector<std::string> names;
  for (std::size_t start = 1; start < list.size();) {
    const std::size_t end = std::min(list.find(kComma, start), list.size() - 1);
    names.push_back(list.substr(start, end - start));
    start = end + kComma.size();
  }
  return names;
}

/// Opening a store drops all that follows damage in its WAL, without a word. `ldb dump_wal`
/// succeeds too, but it complains.
void check_rocksdb_wal(const std::string& file) {
  ChildProcess ldb({"ldb", "dump_wal", "--walfile=" + file}, "'ldb dump_wal' of " + file,
                   STDERR_FILENO);
  LineReader complaints(ldb.output());
  if (complaints.next_nonblank()) {
    refuse_source(ldb.output().name() + " says: " + readable(complaints.trimmed()));
  }
  require_success(ldb);
}

/// For an operator that it does not have, ldb joins the operands with colons, and succeeds.
void warn_of_own_merge_operators(const std::string& options_file) {
  constexpr std::string_view kSetting = "merge_operator=";
  constexpr std::array kKnownToLdb = {"nullptr",     "UInt64AddOperator", "StringAppendOperator",
                                      "MaxOperator", "PutOperator",       "BytesXOR"};
  Input input(options_file);
  for (LineReader lines(input); lines.next();) {
    if (!lines.trimmed().starts_with(kSetting)) continue;
    // An operator with settings reads "{id=NAME;delimiter=,;}".
    std::string_view name = lines.trimmed().substr(kSetting.size());
    if (name.starts_with("{id=")) name = name.substr(4, name.find(';') - 4);
    if (std::ranges::count(kKnownToLdb, name) > 0) continue;
    warn(lines.located("ldb lacks the merge operator " + excerpt(name) + ", so merged values " +
                       "are wrong unless the store's own program has compacted all of it"));
  }
}

void read_column_family(const std::string& folder, const std::string& name, RecordSink& sink) {
  ChildProcess ldb({"ldb", "--db=" + folder, "--column_family=" + name, "scan", "--hex"},
                   "'ldb scan' of column family " + excerpt(name) + " in " + folder);
  LineReader lines(ldb.output());
  sink.begin_input(lines);
  sink.begin_tree(name == "default" ? std::nullopt : std::optional(name));
  read_rocksdb_scan(lines, sink);
  require_success(ldb);
}

bool is_rocksdb_wal(const std::filesystem::path& file) {
  return file.extension() == ".log" &&
         file.stem().string().find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

void read_rocksdb_folder(const std::filesystem::path& folder, RecordSink& sink) {
  if (!std::filesystem::exists(folder / "CURRENT")) {
    throw Failure(folder.string() + " is a directory, and not RocksDB's, which has a file named " +
                  "CURRENT. Load other stores from their dumps");
  }
  const std::vector<std::string> names = list_column_families(folder);
  std::filesystem::path newest_options;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (is_rocksdb_wal(file)) check_rocksdb_wal(file);
    if (file.filename().string().starts_with("OPTIONS-") && !file.has_extension()) {
      newest_options = std::max(newest_options, file);
    }
  }
  if (!newest_options.empty()) warn_of_own_merge_operators(newest_options);
  for (const std::string& name : names) read_column_family(folder, name, sink);
}

}  // namespace deltaleaf::cli
