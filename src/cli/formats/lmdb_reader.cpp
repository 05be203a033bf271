// Reads the text format of mdb_dump, which is also that of `deltaleaf dump` and of db_dump.
#include <charconv>
#include <cstring>

#include "cli/failure.h"
#include "cli/formats/dump_reader.h"
#include "cli/formats/lmdb_header.h"
#include "deltaleaf/options.h"

namespace deltaleaf::cli {
namespace {

/// LMDB keeps each named database as a record of the main one: padding, flags, depth, three page
/// counts, the number of entries and the root page. Dumped without -a, that is all there is of it.
bool is_database_descriptor(std::string_view value) {
  struct {
    std::uint32_t padding;
    std::uint16_t flags, depth;
    std::uint64_t branch_pages, leaf_pages, overflow_pages, entries, root;
  } db{};
  if (value.size() != sizeof(db)) return false;
  std::memcpy(&db, value.data(), sizeof(db));
  if (db.flags >= 0x80) return false;
  if (db.depth == 0) return db.leaf_pages == 0 && db.entries == 0 && db.root == UINT64_MAX;
  return db.depth <= 32 && (db.depth == 1) == (db.branch_pages == 0) &&
         db.leaf_pages > db.branch_pages && db.leaf_pages <= db.entries && db.root >= 2 &&
         db.entries < (std::uint64_t{1} << 48);
}

class LmdbReader {
 public:
  LmdbReader(LineReader& lines, RecordSink& sink) : lines_(lines), sink_(sink) {}

  void read_section() {
    header_ = read_lmdb_header(lines_);
    sink_.begin_tree(header_.tree);
    if (!header_.sorted) sink_.expect_unsorted_keys();
    while (read_record()) sink_.put(key_, value_);
  }

 private:
  bool read_record() {
    lines_.require_next("DATA=END");
    if (!lines_.text().starts_with(' ') && lines_.trimmed() == "DATA=END") return false;
    if (lines_.text().starts_with(kExpiryMark)) read_expiry();
    read_item("a key or DATA=END", kMaxLongKeySize, key_);
    check_key_size(lines_, sink_, key_);
    lines_.require_next("the last key's value and DATA=END");
    read_item("a value", kMaxValueSize, value_);
    check_value_size(lines_, value_);
    if (!header_.tree && !header_.from_berkeley_db && !warned_of_descriptor_ &&
        is_database_descriptor(value_)) {
      warned_of_descriptor_ = true;
      warn(lines_.located("key " + excerpt(key_) +
                          " looks like LMDB's pointer to a named database, whose records are not "
                          "in this section. 'mdb_dump -a' dumps them"));
    }
    return true;
  }

  void read_expiry() {
    const std::string_view digits = trim(lines_.text().substr(kExpiryMark.size()));
    const char* end = digits.data() + digits.size();
    std::int64_t time = 0;
    const auto [stop, error] = std::from_chars(digits.data(), end, time);
    if (error != std::errc() || stop != end || time <= 0) {
      refuse_setting(lines_, "it needs milliseconds since 1970");
    }
    sink_.expire_next_at(TimePoint(std::chrono::milliseconds(time)));
    lines_.require_next("the record that expires, and DATA=END");
  }

  void read_item(std::string_view expected, std::size_t limit, std::string& item) {
    if (!lines_.text().starts_with(' ')) {
      lines_.fail("expected " + std::string(expected) + ", not " + excerpt(lines_.text()) +
                  "; keys and values start with a space, even empty ones");
    }
    if (header_.encoding == Encoding::print && !header_.from_berkeley_db && !warned_of_backslash_ &&
        lines_.text().find('\\') != std::string_view::npos) {
      warned_of_backslash_ = true;
      warn(lines_.located(
          "some releases of 'mdb_dump -p' do not escape backslashes, so this dump is ambiguous if "
          "the data held one. A dump without -p is exact"));
    }
    lines_.decode_rest(1, header_.encoding, limit, item);
  }

  LineReader& lines_;
  RecordSink& sink_;
  LmdbHeader header_;
  std::string key_;
  std::string value_;
  bool warned_of_backslash_ = false;
  bool warned_of_descriptor_ = false;
};

}  // namespace

void read_lmdb_dump(LineReader& lines, RecordSink& sink) {
  LmdbReader reader(lines, sink);
  do {
    reader.read_section();
  } while (lines.next_nonblank());
}

}  // namespace deltaleaf::cli
