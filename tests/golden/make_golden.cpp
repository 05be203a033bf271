// Writes the golden stores into a folder. Run it only for a new format version.

#include <iostream>
#include <ranges>

#include "golden/contents.h"
#include "support/check.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

void write(Db& db, const Commit& commit) {
  WriteBatch batch;
  for (const Change& change : commit) {
    const Tree tree = change.tree.empty() ? Tree{} : must(db.create_tree(change.tree));
    if (change.kind == Change::Kind::remove_range) {
      batch.remove_range(tree, {change.key, change.value});
    } else if (change.kind == Change::Kind::merge) {
      batch.merge(tree, change.key, change.value.value());
    } else if (change.value) {
      batch.put(tree, change.key, *change.value, {.expires_at = change.expires_at});
    } else {
      batch.remove(tree, change.key);
    }
  }
  must(db.write(batch));
}

void make_stores(const std::filesystem::path& folder) {
  Options options = tiny_options();
  options.page_size = 8 * kKiB;
  options.log_blocks = 2;
  options.twig_logs = TwigLogs::always;
  const auto drive = new_drive();
  Db db = must(Db::open(drive, options));
  const std::string stem = "v" + std::to_string(db.stats().format_version);
  for (const Commit& commit : checkpointed_commits()) {
    write(db, commit);
    must(db.checkpoint());
  }
  // Many syncs earn the WAL a ring. The commit with a large value goes first, as it cannot use
  // that.
  const std::vector<Commit> last = last_commits();
  for (int i = 0; i < 100; ++i) write(db, last[1]);
  must(db.checkpoint());
  for (const Commit& commit : last | std::views::reverse) write(db, commit);
  write_file(folder / (stem + "-crashed.dl"), read_blocks(*drive, 0, drive->block_count()));
  must(db.close());
  write_file(folder / (stem + "-clean.dl"), read_blocks(*drive, 0, drive->block_count()));
}

void make_store_with_steps(const std::filesystem::path& folder, Compression compression) {
  set_test_time(kGoldenTime);
  Options options = tiny_options();
  options.memory_budget = 2 * kMiB;

  options.log_blocks = 2;
  options.twig_logs = TwigLogs::always;
  options.max_key_size = kMaxLongKeySize;
  options.compression = compression;
  const auto drive = new_drive();
  Db db = must(Db::open(drive, options));
  for (const Commit& commit : commits_with_steps()) {
    must(db.checkpoint());
    write(db, commit);
  }
  write_file(folder / ("v" + std::to_string(db.stats().format_version) + "-steps-" +
                       std::string(to_string(compression)) + ".dl"),
             read_blocks(*drive, 0, drive->block_count()));
}

}  // namespace
}  // namespace deltaleaf::test

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: make_golden FOLDER");
  deltaleaf::test::make_stores(argv[1]);
  using enum deltaleaf::Compression;
  for (const auto layout : {none, zstd, lz4})
    deltaleaf::test::make_store_with_steps(argv[1], layout);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
