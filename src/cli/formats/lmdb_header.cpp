#include "cli/formats/lmdb_header.h"

#include <algorithm>
#include <initializer_list>

#include "cli/failure.h"

namespace deltaleaf::cli {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// These say how Berkeley DB lays out its file, and nothing about the records.
bool is_layout_setting(std::string_view name) {
  return is_one_of(name,
                   {"bt_minkey", "chksum", "compressed", "db_lorder", "db_pagesize", "extentsize",
                    "h_ffactor", "h_nelem", "re_len", "re_pad", "recnum", "renumber"});
}

class LmdbHeaderReader {
 public:
  explicit LmdbHeaderReader(LineReader& lines) : lines_(lines) {}

  LmdbHeader read() {
    for (; lines_.trimmed() != "HEADER=END"; lines_.require_next("HEADER=END")) read_setting();
    if (is_one_of(type_, {"recno", "queue"}) && !has_keys_) {
      lines_.fail("a dump of type=" + type_ + " holds values alone. 'db_dump -k' adds the " +
                  "record numbers as keys");
    }
    header_.sorted = type_ == "btree";
    // Both programs write db_pagesize, but only LMDB has a map.
    header_.from_berkeley_db = !has_map_ && (has_layout_ || !header_.sorted);
    if (name_in_hex_) {
      header_.tree = name_in_hex_;
    } else if (name_ && header_.from_berkeley_db) {
      lines_.decode_part(*name_, Encoding::print, header_.tree.emplace());
    } else {
      header_.tree = name_;
    }
    return header_;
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
      name_ = line.substr(equals + 1);
    } else if (name == "database_hex") {
      lines_.decode_part(value, Encoding::hex, name_in_hex_.emplace());
    } else if (name == "format") {
      require(value == "bytevalue" || value == "print", "the formats are bytevalue and print");
      header_.encoding = value == "print" ? Encoding::print : Encoding::hex;
    } else if (name == "VERSION") {
      require(value == "3", "this reads version 3");
    } else if (name == "type") {
      require(is_one_of(value, {"btree", "hash", "recno", "queue"}),
              "the type must be btree, hash, recno or queue");
      type_ = value;
    } else if (name == "keys") {
      has_keys_ = value == "1";
    } else if (is_one_of(name, {"duplicates", "dupsort", "dupfixed", "integerdup", "reversedup"})) {
      require(value == "0",
              "a database with duplicates or dupsort has several values for a key, and all but "
              "one would be lost. Make the value a part of the key");
    } else if (is_one_of(name, {"integerkey", "reversekey"})) {
      require(value == "0", "keys sort bytewise here, so their order would change. Re-encode them");
    } else if (is_one_of(name, {"mapsize", "mapaddr", "maxreaders"})) {
      has_map_ = true;
    } else if (is_layout_setting(name)) {
      has_layout_ = true;
    } else {
      warn(lines_.located("ignoring the unknown setting " + excerpt(name)));
    }
  }

  void require(bool met, std::string_view reason) const {
    if (!met) refuse_setting(lines_, reason);
  }

  LineReader& lines_;
  LmdbHeader header_;
  std::optional<std::string> name_;
  std::optional<std::string> name_in_hex_;
  std::string type_ = "btree";
  bool has_keys_ = false;
  bool has_map_ = false;
  bool has_layout_ = false;
};

}  // namespace

LmdbHeader read_lmdb_header(LineReader& lines) { return LmdbHeaderReader(lines).read(); }

void refuse_setting(const LineReader& lines, std::string_view reason) {
  lines.fail("cannot load " + excerpt(lines.text()) + ": " + std::string(reason));
}

}  // namespace deltaleaf::cli
