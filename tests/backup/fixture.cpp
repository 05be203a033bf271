#include "backup/fixture.h"

namespace deltaleaf::test {

std::map<fs::path, std::uint64_t> files_below(const fs::path& folder) {
  std::map<fs::path, std::uint64_t> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = entry.file_size();
  }
  return files;
}

std::uint64_t bytes_below(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const auto& [path, size] : files_below(folder)) bytes += size;
  return bytes;
}

std::vector<std::uint64_t> ids_in(const fs::path& folder) {
  std::vector<std::uint64_t> ids;
  for (const BackupInfo& info : must(list_backups(folder))) ids.push_back(info.id);
  return ids;
}

Db restored(const fs::path& folder, std::uint64_t id, const Options& options) {
  const auto drive = new_drive();
  must(restore_backup(folder, drive, {.id = id}));
  Db db = must(Db::open(drive, options));
  must(db.verify());
  return db;
}

std::string stream_of(const Db& db) {
  std::string stream;
  must(write_backup_stream(db, [&](std::string_view bytes) {
    stream.append(bytes);
    return Status{};
  }));
  return stream;
}

StreamReader reader_of(std::string_view bytes, std::size_t piece) {
  return [bytes, piece](std::span<char> buffer) mutable -> Result<std::size_t> {
    const std::size_t count = bytes.copy(buffer.data(), std::min(buffer.size(), piece));
    bytes.remove_prefix(count);
    return count;
  };
}

Db restored_stream(std::string_view stream, const Options& options) {
  const auto drive = new_drive();
  must(restore_backup_stream(reader_of(stream, 5000), drive));
  Db db = must(Db::open(drive, options));
  must(db.verify());
  return db;
}

void BackupTest::put(const std::string& key, const std::string& value, const std::string& tree) {
  must(db_.put(tree.empty() ? Tree{} : must(db_.create_tree(tree)), key, value, kUnsynced));
  model_.trees[tree][key] = value;
}

void BackupTest::remove_range(std::uint64_t begin, std::uint64_t end) {
  must(db_.remove_range({numbered_key(begin), numbered_key(end)}));
  model_.apply({{Change::Kind::remove_range, "", numbered_key(begin), numbered_key(end)}});
}

BackupInfo BackupTest::back_up(const BackupOptions& options) {
  BackupInfo info = must(add_backup(db_, folder_, options));
  require_contents(restored(folder_, info.id).snapshot(), model_);
  return info;
}

}  // namespace deltaleaf::test
