#include "backup/fixture.h"

namespace deltaleaf::test {
namespace {

class BackupStreams : public BackupLayoutTest {
 protected:
  BackupStreams() {
    model_ = load(db_, 300, 100);
    put("large", half_empty_value(1, 40'000), "named");
    put("small", "value", "named");
    stream_ = stream_of(db_);
  }

  void require_refused(std::string_view stream, std::string_view words) const {
    must_fail(restore_backup_stream(reader_of(stream), new_drive()), ErrorCode::corruption, words);
  }

  /// Each of the first and the last bytes, and some between.
  [[nodiscard]] std::vector<std::size_t> places() const {
    std::vector<std::size_t> all;
    for (std::size_t i = 0; i < stream_.size(); i += i < 80 ? 1 : 1999) all.push_back(i);
    for (std::size_t i = 1; i <= 24; ++i) all.push_back(stream_.size() - i);
    return all;
  }

  std::string stream_;
};

TEST_P(BackupStreams, OneRestoresHoweverItsBytesCome) {
  must(restore_backup_stream(reader_of(stream_, 1), dir_ / "store"));
  db_ = must(Db::open(dir_ / "store", options_));
  EXPECT_EQ(db_.stats().compression, GetParam());
  put("it takes", "writes");
  require_intact(model_);
  const Db empty = must(Db::open(new_drive(), options_));
  require_contents(restored_stream(stream_of(empty)).snapshot(), {});
}

TEST_P(BackupStreams, OneThatIsCutShortOrGoesOnIsRefused) {
  for (const std::size_t size : places()) {
    require_refused(stream_.substr(0, size),
                    size == 0 ? "is empty" : "cut short at byte " + std::to_string(size));
  }
  require_refused(stream_ + stream_, "goes on past its end");
}

TEST_P(BackupStreams, OneWithAnyByteChangedIsRefused) {
  for (const std::size_t place : places()) {
    std::string damaged = stream_;
    damaged[place] ^= 0x40;
    require_refused(damaged, "is damaged");
  }
  // Two backups of one store have their frames in the same places.
  const std::size_t end_frame = stream_.size() - 22;
  require_refused(stream_.substr(0, end_frame) + stream_of(db_).substr(end_frame),
                  "the frame at byte " + std::to_string(end_frame));
}

TEST_P(BackupStreams, AFailedRestoreLeavesThePathAsItWas) {
  const std::string cut = stream_.substr(0, stream_.size() - 1);
  must_fail(restore_backup_stream(reader_of(cut), dir_ / "store"), ErrorCode::corruption);
  EXPECT_TRUE(fs::is_empty(dir_ / ""));
  write_file(dir_ / "store", "precious");
  must_fail(restore_backup_stream(reader_of(cut), dir_ / "store", {.replace = true}),
            ErrorCode::corruption);
  EXPECT_EQ(read_file(dir_ / "store"), "precious");
  EXPECT_EQ(files_below(dir_ / "").size(), 1);
}

TEST_P(BackupStreams, OtherDataAndTheCallersFailuresAreNamed) {
  require_refused("VERSION=3\nformat=bytevalue\n", "is no deltaleaf backup");
  require_refused(read_blocks(*drive_, 0), "a store's own file");
  must(add_backup(db_, folder_));
  must_fail(restore_backup_stream(reader_of(read_file(folder_ / "000001/manifest")), new_drive()),
            ErrorCode::invalid_argument, "restore from its folder");
  must_fail(restore_backup_stream(reader_of(stream_), new_drive(), {.id = 1}),
            ErrorCode::invalid_argument, "no id");

  const Error own(ErrorCode::no_space, "the tape has ended");
  must_fail(write_backup_stream(db_, [&](auto) { return Status(own); }), own.code(), "tape");
  must_fail(restore_backup_stream([&](auto) { return Result<std::size_t>(own); }, new_drive()),
            own.code(), "tape");
  must_fail(restore_backup_stream([](auto to) { return to.size() + 1; }, new_drive()),
            ErrorCode::invalid_argument, "more than it was asked for");
  must_fail(write_backup_stream(db_, {}), ErrorCode::invalid_argument);
}

INSTANTIATE_TEST_SUITE_P(, BackupStreams, kBothLayouts, name_of_layout);

}  // namespace
}  // namespace deltaleaf::test
