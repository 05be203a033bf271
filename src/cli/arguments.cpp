#include "cli/arguments.h"

#include <charconv>

#include "cli/failure.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

// The commands stream, so they gain little from more.
constexpr std::uint64_t kDefaultMemory = 8 << 20;
constexpr std::uint64_t kMostMemoryUnasked = std::uint64_t{2} << 30;

Status parse_mode(const std::string& text, std::uint32_t& mode) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, mode, 8);
  if (error == std::errc() && stop == end && mode <= 0777) return {};
  return Error(ErrorCode::invalid_argument,
               excerpt(text) + " is not an octal mode up to 777, such as 600");
}

}  // namespace

void StoreArguments::declare(const program::Command& command, Access access) {
  access_ = access;
  command.text("STORE", path_, "The store's file or block device").required();
  const auto set_memory = [this](const std::string& text) {
    const Result<std::uint64_t> size = program::parse_size(text);
    if (size) memory_ = *size;
    if (size && *size < kMinMemoryBudget) {
      return Status(Error(ErrorCode::invalid_argument,
                          "the least is " + program::format_size(kMinMemoryBudget)));
    }
    return size.status();
  };
  command.option("--memory", set_memory, "The store's memory budget")
      .value_name("SIZE")
      .shown_default(program::format_size(kDefaultMemory));
  if (access == Access::read) return;
  command.flag("--no-upgrade", keep_format_, "Refuse a store of an older format, and leave it so");
  if (access != Access::create) return;

  const std::string heading = "For a new store";
  declare_compression(command, compression_, "zstd suits a drive that does not compress")
      .shown_default("none")
      .group(heading);
  const auto set_page_size = [this](const std::string& text) -> Status {
    const Result<std::uint64_t> size = program::parse_size(text);
    if (!size || *size < 4 << 10 || *size > 32 << 10 || !std::has_single_bit(*size)) {
      return Error(ErrorCode::invalid_argument, excerpt(text) + " is not 4k, 8k, 16k or 32k");
    }
    page_size_ = *size;
    return {};
  };
  command.option("--page-size", set_page_size, "4k, 8k, 16k or 32k")
      .value_name("SIZE")
      .shown_default(program::format_size(page_size_))
      .group(heading);
  command.number("--log-blocks", log_blocks_, "Log blocks for each leaf", 0, kMaxLongLogBlocks)
      .shown_default(std::to_string(log_blocks_))
      .group(heading);
  command.size("--max-key-size", max_key_size_, "From 1k to 64k")
      .shown_default("1 KiB")
      .group(heading);
  const auto set_mode = [this](const std::string& text) { return parse_mode(text, file_mode_); };
  command.option("--mode", set_mode, "The file's permissions, less the umask")
      .value_name("OCTAL")
      .shown_default("644")
      .group(heading);
  command.flag("--erase", erase_, "Replace other data on a block device").group(heading);
}

Options StoreArguments::options() const {
  Options options;
  options.memory_budget = memory_.value_or(kDefaultMemory);
  options.page_size = page_size_;
  options.log_blocks = static_cast<unsigned>(log_blocks_);
  options.max_key_size = max_key_size_;
  options.compression = compression_.value_or(Compression::none);
  options.read_only = access_ == Access::read;
  options.create_if_missing = access_ == Access::create;
  options.file_mode = file_mode_;
  options.erase_device = erase_;
  options.upgrade_format = !keep_format_;
  return options;
}

// Reading a crashed store holds its WAL in memory, and the writer's budget may have been larger.
bool StoreArguments::grants_more_memory(const Status& outcome, Options& options) const {
  const bool grants = !outcome && outcome.error().code() == ErrorCode::out_of_memory && !memory_ &&
                      options.memory_budget < kMostMemoryUnasked;
  if (grants) options.memory_budget *= 4;
  return grants;
}

Db StoreArguments::open(const MergeOperator& for_default_tree) const {
  Options wanted = options();
  wanted.merge_operator = for_default_tree;
  Result<Db> db = Db::open(path_, wanted);
  while (grants_more_memory(db.status(), wanted)) db = Db::open(path_, wanted);
  check_opened(db.status());
  const Stats stats = db->stats();
  if (stats.format_version != stats.format_version_at_open) {
    complain("upgraded " + path_ + " from format version " +
             std::to_string(stats.format_version_at_open) + " to " +
             std::to_string(stats.format_version) + ", which older releases cannot open");
  }
  if (compression_ && stats.compression != *compression_) {
    warn(path_ + " exists, and keeps its compression, " +
         std::string(to_string(stats.compression)) +
         ". 'deltaleaf backup --compression' converts it");
  }
  return std::move(*db);
}

void StoreArguments::check_key(std::string_view key, const std::string& what) const {
  if (key.size() <= kMaxKeySize) return;
  StoreArguments reader = *this;
  reader.access_ = Access::read;
  std::error_code missing;
  const bool is_new = !std::filesystem::exists(path_, missing) || erase_;
  const std::uint64_t limit = is_new ? max_key_size_ : reader.open().stats().max_key_size;
  if (key.size() <= limit) return;
  throw Failure(what + " has " + std::to_string(key.size()) + " bytes, and the limit is " +
                std::to_string(limit));
}

void StoreArguments::check_opened(const Status& status) const {
  if (status) return;
  const ErrorCode code = status.error().code();
  std::string message = status.error().message();
  if (code == ErrorCode::locked) {
    message += access_ == Access::read
                   ? "\nStop the writer, or read a backup that it makes."
                   : "\nThis command writes, and a store has one writer at a time.";
  } else if (code == ErrorCode::out_of_memory) {
    message += "\nRaise the budget with --memory.";
  } else if (code == ErrorCode::unsupported_format && keep_format_) {
    message += "\n--no-upgrade asked for that. Reading the store changes nothing.";
  } else if (code == ErrorCode::not_a_store && access_ == Access::create && !erase_) {
    std::error_code ignored;
    if (std::filesystem::is_block_file(path_, ignored)) message += "\n--erase replaces that data.";
  }
  throw Failure(message, code);
}

void Spelling::declare(const program::Command& command) {
  const program::Option hex = command.flag("-x,--hex", hex_, "Give and show bytes in hex");
  command.flag("-e,--escaped", escaped_, "Give and show bytes as text, with escapes such as \\00")
      .excludes(hex);
}

std::string Spelling::bytes(const std::string& text, const std::string& what) const {
  if (!chosen()) return text;
  const bool marked = hex_ && (text.starts_with("0x") || text.starts_with("0X"));
  std::string decoded;
  try {
    decode(std::string_view(text).substr(marked ? 2 : 0), shown_as(), decoded);
  } catch (const Failure& failure) {
    throw Failure(what + ": " + failure.what());
  }
  return decoded;
}

std::string Spelling::key(const StoreArguments& store, const std::string& text,
                          const std::string& what) const {
  std::string key = bytes(text, what);
  store.check_key(key, what);
  return key;
}

std::string Spelling::show(std::string_view bytes) const {
  std::string text;
  encode(bytes, shown_as(), text);
  return text;
}

void TreeArgument::declare(const program::Command& command, const std::string& help) {
  const auto set_name = [this](const std::string& name) -> Status {
    name_ = name;
    if (!name.empty() && name.size() <= kMaxTreeNameSize) return {};
    return Error(ErrorCode::invalid_argument,
                 "a name has 1 to " + std::to_string(kMaxTreeNameSize) + " bytes");
  };
  command.option("-t,--tree", set_name, help).value_name("NAME");
}

Tree TreeArgument::open(const Db& db) const { return name_ ? take(db.open_tree(*name_)) : Tree{}; }

void declare_table_format(const program::Command& command, std::optional<TableFormat>& format,
                          const std::string& help) {
  const auto set_format = [&format](const std::string& name) {
    format = table_format_named(name);
    return Status{};
  };
  command.option("--format", set_format, help).one_of({"csv", "tsv", "jsonl"});
}

program::Option declare_compression(const program::Command& command,
                                    std::optional<Compression>& compression,
                                    const std::string& help) {
  const auto set_compression = [&compression](const std::string& name) {
    for (const Compression one : {Compression::none, Compression::zstd, Compression::lz4}) {
      if (name == to_string(one)) compression = one;
    }
    return Status{};
  };
  return command.option("--compression", set_compression, help).one_of({"none", "zstd", "lz4"});
}

Progress shown_on(program::ProgressLine& line) {
  return [&line](std::uint64_t done, std::uint64_t total) { line.show_bytes(done, total); };
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  const std::string number = std::to_string(count) + " ";
  if (count == 1) return number + std::string(noun);
  return number + (plural.empty() ? std::string(noun) + "s" : std::string(plural));
}

}  // namespace deltaleaf::cli
