#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "backup/folder_calls.h"
#include "deltaleaf/backups.h"
#include "support/store_fixture.h"

namespace deltaleaf::test {

namespace fs = std::filesystem;

/// The size of each file below a folder.
std::map<fs::path, std::uint64_t> files_below(const fs::path& folder);
std::uint64_t bytes_below(const fs::path& folder);
std::vector<std::uint64_t> ids_in(const fs::path& folder);

/// A verified store from one of a folder's backups.
Db restored(const fs::path& folder, std::uint64_t id = 0,
            const Options& options = read_only(tiny_options()));

std::string stream_of(const Db& db);
/// It gives the bytes, which must outlive it, in pieces of at most this size.
StreamReader reader_of(std::string_view bytes, std::size_t piece = SIZE_MAX);
Db restored_stream(std::string_view stream, const Options& options = read_only(tiny_options()));

/// A store, what it should hold, and a folder for its backups.
class BackupTest : public StoreTest {
 protected:
  BackupTest() { set_test_time(kFirstTestTime); }
  ~BackupTest() override { set_test_time(kFirstTestTime); }

  void put(const std::string& key, const std::string& value, const std::string& tree = {});
  void remove_range(std::uint64_t begin, std::uint64_t end);

  /// Adds a backup, and requires that it restores to the model.
  BackupInfo back_up(const BackupOptions& options = {});

  FolderCalls calls_;
  TempDir dir_;
  fs::path folder_ = dir_ / "backups";
  Model model_;
};

class BackupLayoutTest : public BackupTest, public testing::WithParamInterface<Compression> {
 protected:
  BackupLayoutTest() {
    options_.compression = GetParam();
    recreate();
  }
};

}  // namespace deltaleaf::test
