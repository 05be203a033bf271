#include <array>
#include <charconv>
#include <cstring>
#include <map>

#include "cli/commands/commands.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

std::string read_value(const std::string& path) {
  Input input(path);
  std::string value;
  if (input.size() <= kMaxValueSize) value.reserve(input.size());
  std::array<char, 64 << 10> piece{};
  while (const std::size_t count = input.read(piece)) {
    if (std::max(input.size(), input.bytes_read()) > kMaxValueSize) {
      throw Failure(input.name() + " is longer than a value's limit of " +
                    program::format_size(kMaxValueSize));
    }
    value.append(piece.data(), count);
  }
  return value;
}

int print_integer(const std::string& value) {
  std::int64_t number = 0;
  if (value.size() != sizeof number)
    throw Failure("the value has " + counted(value.size(), "byte") + ", and an integer has 8");
  std::memcpy(&number, value.data(), sizeof number);
  print(std::to_string(number) + "\n");
  return kExitSuccess;
}

/// The arguments of a command on one key.
struct KeyCommand {
  StoreArguments store;
  std::string key_text;
  TreeArgument tree;
  Spelling spelling;

  void declare_key(const Command& command, Access access) {
    store.declare(command, access);
    command.text("KEY", key_text, "Put -- first if it starts with a dash").required();
    tree.declare(command, access == Access::create ? "The named tree, created if it is missing"
                                                   : "The named tree");
    spelling.declare(command);
  }

  [[nodiscard]] std::string key() const { return spelling.key(store, key_text, "KEY"); }
};

/// --ttl.
struct TtlArgument {
  std::chrono::milliseconds ttl{0};

  void declare(const Command& command, const std::string& help) {
    command.option(
               "--ttl", [this](const std::string& text) { return parse(text); }, help)
        .value_name("TIME");
  }

  Status parse(const std::string& text) {
    static const std::map<std::string, std::int64_t, std::less<>> kUnits{
        {"ms", 1}, {"", 1000}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}};
    std::uint32_t count = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, count);
    const auto unit = kUnits.find(std::string_view(stop, end));
    if (error != std::errc() || count == 0 || unit == kUnits.end()) {
      return Error(ErrorCode::invalid_argument,
                   excerpt(text) + " is not a time such as 500ms, 30s, 5m, 12h or 7d");
    }
    ttl = std::chrono::milliseconds(count * unit->second);
    return {};
  }
};

struct Put : KeyCommand {
  TtlArgument expiry;
  std::optional<std::string> value_text;
  std::optional<std::string> value_file;

  void declare(const Command& command) {
    declare_key(command, Access::create);
    const program::Option value = command.text("VALUE", value_text, "Required without --file");
    command.text("-f,--file", value_file, "Take the value from a file, or from stdin with -")
        .value_name("FILE")
        .excludes(value);
    expiry.declare(command, "The record expires after this, such as 30s, 12h or 7d");
    command.examples({"deltaleaf put orders.dl order:17 paid",
                      "deltaleaf put orders.dl --hex 00ff 0102",
                      "deltaleaf put orders.dl --tree scans order:17 --file invoice.pdf"});
  }

  [[nodiscard]] int run() const {
    if (!value_text && !value_file) throw Failure("VALUE or --file is required");
    const std::string bytes = key();
    const std::string value =
        value_text ? spelling.bytes(*value_text, "VALUE") : read_value(*value_file);
    Db db = store.open();
    check(db.put(tree.name() ? take(db.create_tree(*tree.name())) : Tree{}, bytes, value,
                 {.ttl = expiry.ttl}));
    check(db.close());
    return kExitSuccess;
  }
};

struct Merge : KeyCommand {
  std::string operator_name;
  std::string operand_text;
  TtlArgument expiry;

  void declare(const Command& command) {
    declare_key(command, Access::create);
    command.text("OPERAND", operand_text, "A decimal integer, or for append any bytes").required();
    command.text("-o,--operator", operator_name, "A tree keeps the first that it is given")
        .one_of({"add", "min", "max", "append"})
        .required();
    expiry.declare(command, "If this creates the record, it expires after this");
    command.examples(
        {"deltaleaf merge orders.dl --tree counts --operator add orders 1",
         "deltaleaf merge orders.dl --tree notes --operator append order:17 ' shipped'"});
  }

  [[nodiscard]] std::string operand() const {
    if (operator_name == "append") return spelling.bytes(operand_text, "OPERAND");
    std::int64_t number = 0;
    const char* end = operand_text.data() + operand_text.size();
    const auto [stop, error] = std::from_chars(operand_text.data(), end, number);
    if (error != std::errc() || stop != end)
      throw Failure("OPERAND: " + excerpt(operand_text) + " is not a 64-bit integer");
    return {reinterpret_cast<const char*>(&number), sizeof number};
  }

  [[nodiscard]] int run() const {
    const std::string bytes = key();
    const std::string change = operand();
    const MergeOperator chosen = operator_name == "add"   ? MergeOperator::add()
                                 : operator_name == "min" ? MergeOperator::min()
                                 : operator_name == "max" ? MergeOperator::max()
                                                          : MergeOperator::append();
    Db db = store.open(tree.name() ? MergeOperator{} : chosen);
    const Tree target = tree.name() ? take(db.create_tree(*tree.name(), {chosen})) : Tree{};
    check(db.merge(target, bytes, change, {.ttl = expiry.ttl}));
    check(db.close());
    return kExitSuccess;
  }
};

struct Get : KeyCommand {
  bool raw = false;
  bool as_integer = false;

  void declare(const Command& command) {
    declare_key(command, Access::read);
    command.flag("-r,--raw", raw, "Print the value's exact bytes, with no newline after them");
    command.flag("--integer", as_integer, "Print a value of add, min or max as a decimal number");
    command.examples({"deltaleaf get orders.dl order:17", "deltaleaf get orders.dl --hex 00ff",
                      "deltaleaf get orders.dl --tree scans order:17 --raw > invoice.pdf"});
  }

  [[nodiscard]] int run() const {
    const std::string bytes = key();
    const Db db = store.open();
    const std::optional<std::string> value = take(db.get(tree.open(db), bytes));
    if (!value) return report_missing(bytes);
    if (as_integer) return print_integer(*value);
    Output out;
    if (spelling.chosen() && !raw) {
      out.encoded(*value, spelling.shown_as());
    } else {
      print(*value);
    }
    if (!raw) out << "\n";
    out.flush();
    return kExitSuccess;
  }
};

}  // namespace

void add_record_commands(const Command& root) {
  add_command<Put>(root, "put", "Set a key's value, and create the store if it is missing");
  add_command<Merge>(root, "merge", "Change a key's value with a built-in merge operator");
  add_command<Get>(root, "get", "Print a key's value");
}

}  // namespace deltaleaf::cli
