// Reads JSON Lines: one object on each line, with the members "key" and "value".
#include <istream>
#include <nlohmann/json.hpp>

#include "cli/failure.h"
#include "cli/formats/table_reader.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

/// Hands the parser one line as a stream, and stops a member that is too long for any record
/// before the rest of it is in memory.
class JsonLineBuffer final : public std::streambuf {
 public:
  explicit JsonLineBuffer(LineReader& lines) : lines_(lines) {}

  /// Moves to the next line that is not blank. False at the end of the input.
  bool next_line() {
    for (std::string_view piece = lines_.next_piece(); !piece.empty();
         piece = lines_.next_piece()) {
      if (piece.find_first_not_of(" \t\r\n") == std::string_view::npos) continue;
      begin_member(Column::other);
      show(piece);
      return true;
    }
    return false;
  }

  void begin_member(Column column) {
    column_ = column;
    member_size_ = 0;
  }

  [[nodiscard]] bool at_end_of_line() { return sgetc() == traits_type::eof(); }

 private:
  int_type underflow() override {
    if (line_ended_) return traits_type::eof();
    check_member_size();
    show(lines_.next_piece());
    return gptr() == egptr() ? traits_type::eof() : traits_type::to_int_type(*gptr());
  }

  void show(std::string_view piece) {
    line_ended_ = piece.empty() || is_line_break(piece.back());
    if (line_ended_ && !piece.empty()) piece.remove_suffix(1);
    // A stream that is only read never writes through these.
    char* const start = const_cast<char*>(piece.data());
    setg(start, start, start + piece.size());
    member_size_ += piece.size();
  }

  void check_member_size() const {
    // Hex doubles a size. This leaves room for escapes, and for the piece with the next member.
    constexpr std::size_t kSlack = 1 << 20;
    if (column_ == Column::key && member_size_ > 2 * kMaxLongKeySize + kSlack) {
      lines_.fail("the key is longer than any store's limit of " +
                  program::format_size(kMaxLongKeySize));
    }
    if (member_size_ > 2 * kMaxValueSize + kSlack) {
      lines_.fail("a member is longer than a value's limit of " +
                  program::format_size(kMaxValueSize));
    }
  }

  LineReader& lines_;
  Column column_ = Column::other;
  std::size_t member_size_ = 0;
  bool line_ended_ = false;
};

/// Takes the parser's events, which keep a number as it was spelled and show a repeated member.
class JsonLinesReader final : public nlohmann::json::json_sax_t {
 public:
  JsonLinesReader(LineReader& lines, Cells cells, RecordSink& sink)
      : lines_(lines), cells_(cells), sink_(sink), buffer_(lines) {}

  void read_records() {
    sink_.begin_tree(std::nullopt);
    std::istream stream(&buffer_);
    while (buffer_.next_line()) {
      key_.reset();
      value_.reset();
      nlohmann::json::sax_parse(stream, this);
      // The parser takes a zero byte for the end of its input.
      if (!buffer_.at_end_of_line()) lines_.fail("a zero byte follows the object");
      if (!key_) lines_.fail("the object has no member \"key\"");
      if (!value_) lines_.fail("the object has no member \"value\"");
      check_key_size(lines_, sink_, *key_);
      check_value_size(lines_, *value_);
      sink_.put(*key_, *value_);
    }
  }

  bool key(std::string& name) override {
    if (depth_ > 1) return true;
    column_ = column_named(name);
    buffer_.begin_member(column_);
    if (column_ == Column::other && !std::exchange(warned_of_member_, true)) {
      warn(lines_.located("only key and value are loaded, and no other member, such as " +
                          excerpt(name)));
    }
    return true;
  }

  bool string(std::string& text) override { return keep(std::move(text)); }
  bool boolean(bool truth) override { return keep(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) override { return keep(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return keep(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return keep(text); }
  bool null() override { return pass_over("null"); }
  bool binary(binary_t& /*bytes*/) override { return pass_over("binary"); }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > 0) pass_over("an object");
    ++depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 0) lines_.fail("this is an array. \"jq -c '.[]'\" makes JSON Lines of one");
    pass_over("an array");
    ++depth_;
    return true;
  }

  bool end_object() override { return end_array(); }

  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t column, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The library's text starts with a place of its own, and may end with all of a long token.
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    if (const std::size_t dash = cause.find(" - "); dash != cause.npos)
      cause.remove_prefix(dash + 3);
    lines_.fail("bad JSON at byte " + std::to_string(column) + " (" +
                std::string(cause.substr(0, 200)) + "). Each line must hold one whole object");
  }

 private:
  bool keep(std::string text) {
    if (depth_ == 0) pass_over(excerpt(text));
    if (column_ == Column::other) return true;
    std::optional<std::string>& target = column_ == Column::key ? key_ : value_;
    if (target) lines_.fail("the object has two members named " + member_name());
    if (cells_ == Cells::marked) decode_hex_cell(text);
    target = std::move(text);
    return true;
  }

  /// For what is not text, which only a member that is not loaded may hold.
  bool pass_over(const std::string& kind) const {
    if (depth_ == 0) lines_.fail("expected an object with a key and a value, not " + kind);
    if (column_ == Column::other) return true;
    lines_.fail("the " + member_name() + " is " + kind + ", and must be a string. \"jq -c '." +
                member_name() + " |= tostring'\" makes it one");
  }

  [[nodiscard]] std::string member_name() const { return column_ == Column::key ? "key" : "value"; }

  LineReader& lines_;
  Cells cells_;
  RecordSink& sink_;
  JsonLineBuffer buffer_;
  std::size_t depth_ = 0;
  /// The member of the line's object that is being read.
  Column column_ = Column::other;
  std::optional<std::string> key_;
  std::optional<std::string> value_;
  bool warned_of_member_ = false;
};

}  // namespace

void read_json_lines(LineReader& lines, Cells cells, RecordSink& sink) {
  JsonLinesReader(lines, cells, sink).read_records();
}

}  // namespace deltaleaf::cli
