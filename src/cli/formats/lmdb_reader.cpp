// Reads the text format of mdb_dump, which is also that of `deltaleaf dump`.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "cli/failure.h"
#include "cli/formats/dump_reader.h"
#include "deltaleaf/options.h"

namespace deltaleaf::cli {
namespace {

constexpr std::array<std::string_view, 4> kIgnoredSettings = {"mapsize", "mapaddr", "maxreaders",
                                                              "db_pagesize"};
constexpr std::array<std::string_view, 5> kDuplicateFlags = {"duplicates", "dupsort", "dupfixed",
                                                             "integerdup", "reversedup"};
constexpr std::array<std::string_view, 2> kOrderFlags = {"integerkey", "reversekey"};

bool is_one_of(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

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
    encoding_ = Encoding::hex;
    tree_.reset();
    for (; lines_.trimmed() != "HEADER=END"; lines_.require_next("HEADER=END")) read_setting();
    sink_.begin_tree(tree_);
    while (read_record()) sink_.put(key_, value_);
  }

 private:
  void read_setting() {
    const std::string_view line = lines_.text();
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos || line.starts_with(' ')) {
      lines_.fail("expected a header line, NAME=VALUE or HEADER=END, not " + excerpt(line));
    }
    const std::string_view name = line.substr(0, equals);
    const std::string_view value = trim(line.substr(equals + 1));
    if (name == "database") {
      tree_ = line.substr(equals + 1);
    } else if (name == "database_hex") {
      lines_.decode_part(value, Encoding::hex, tree_.emplace());
    } else if (name == "format") {
      require(value == "bytevalue" || value == "print", "the formats are bytevalue and print");
      encoding_ = value == "print" ? Encoding::print : Encoding::hex;
    } else if (name == "VERSION") {
      require(value == "3", "this reads version 3");
    } else if (name == "type") {
      require(value == "btree", "the type must be btree");
    } else if (is_one_of(name, kDuplicateFlags)) {
      require(value == "0",
              "a dupsort database has several values for a key, and all but one would be lost. "
              "Make the value a part of the key");
    } else if (is_one_of(name, kOrderFlags)) {
      require(value == "0", "keys sort bytewise here, so their order would change. Re-encode them");
    } else if (!is_one_of(name, kIgnoredSettings)) {
      warn(lines_.located("ignoring the unknown setting " + excerpt(name)));
    }
  }

  void require(bool met, std::string_view reason) const {
    if (!met) lines_.fail("cannot load " + excerpt(lines_.text()) + ": " + std::string(reason));
  }

  bool read_record() {
    lines_.require_next("DATA=END");
    if (!lines_.text().starts_with(' ') && lines_.trimmed() == "DATA=END") return false;
    if (lines_.text().starts_with(kExpiryMark)) read_expiry();
    read_item("a key or DATA=END", kMaxLongKeySize, key_);
    check_key_size(lines_, sink_, key_);
    lines_.require_next("the last key's value and DATA=END");
    read_item("a value", kMaxValueSize, value_);
    check_value_size(lines_, value_);
    if (!tree_ && !warned_of_descriptor_ && is_database_descriptor(value_)) {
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
    require(error == std::errc() && stop == end && time > 0, "it needs milliseconds since 1970");
    sink_.expire_next_at(TimePoint(std::chrono::milliseconds(time)));
    lines_.require_next("the record that expires, and DATA=END");
  }

  void read_item(std::string_view expected, std::size_t limit, std::string& item) {
    if (!lines_.text().starts_with(' ')) {
      lines_.fail("expected " + std::string(expected) + ", not " + excerpt(lines_.text()) +
                  "; keys and values start with a space, even empty ones");
    }
    if (encoding_ == Encoding::print && !warned_of_backslash_ &&
        lines_.text().find('\\') != std::string_view::npos) {
      warned_of_backslash_ = true;
      warn(lines_.located(
          "some releases of 'mdb_dump -p' do not escape backslashes, so this dump is ambiguous if "
          "the data held one. A dump without -p is exact"));
    }
    lines_.decode_rest(1, encoding_, limit, item);
  }

  LineReader& lines_;
  RecordSink& sink_;
  Encoding encoding_ = Encoding::hex;
  std::optional<std::string> tree_;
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
