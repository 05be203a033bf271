#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cli/encoding.h"
#include "cli/formats/table_format.h"
#include "deltaleaf/db.h"
#include "program/command_line.h"
#include "program/progress_line.h"

namespace deltaleaf::cli {

enum class Access { read, write, create };

/// STORE, and the flags that say how to open it.
class StoreArguments {
 public:
  void declare(const program::Command& command, Access access);

  /// Throws a Failure that says what to do.
  [[nodiscard]] Db open(const MergeOperator& for_default_tree = {}) const;
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Options options() const;
  /// Raises the budget, if the call that failed may succeed with more and the user named none.
  [[nodiscard]] bool grants_more_memory(const Status& outcome, Options& options) const;
  /// Throws if no store at the path, or that would be created there, could take the key. It opens
  /// the store only for one that passes the default limit.
  void check_key(std::string_view key, const std::string& what) const;
  /// Throws unless `status` is a success, and adds advice in the tool's terms.
  void check_opened(const Status& status) const;

 private:
  Access access_ = Access::read;
  std::string path_;
  std::optional<std::uint64_t> memory_;
  std::uint64_t page_size_ = Options{}.page_size;
  std::uint64_t log_blocks_ = Options{}.log_blocks;
  std::uint64_t max_key_size_ = kMaxKeySize;
  std::uint32_t file_mode_ = Options{}.file_mode;
  std::optional<Compression> compression_;
  bool erase_ = false;
  bool keep_format_ = false;
};

/// --hex and --escaped: how keys and values are given and shown.
class Spelling {
 public:
  void declare(const program::Command& command);

  /// `what` names the argument in an error.
  [[nodiscard]] std::string bytes(const std::string& text, const std::string& what) const;
  /// The same, and no longer than a key may be.
  [[nodiscard]] std::string key(const StoreArguments& store, const std::string& text,
                                const std::string& what) const;
  [[nodiscard]] std::string show(std::string_view bytes) const;
  [[nodiscard]] Encoding shown_as() const { return hex_ ? Encoding::hex : Encoding::readable; }
  [[nodiscard]] bool chosen() const { return hex_ || escaped_; }

 private:
  bool hex_ = false;
  bool escaped_ = false;
};

/// --tree.
class TreeArgument {
 public:
  void declare(const program::Command& command, const std::string& help);

  [[nodiscard]] const std::optional<std::string>& name() const { return name_; }
  /// The default tree unless the flag was given.
  [[nodiscard]] Tree open(const Db& db) const;

 private:
  std::optional<std::string> name_;
};

/// --format.
void declare_table_format(const program::Command& command, std::optional<TableFormat>& format,
                          const std::string& help);

/// --compression.
program::Option declare_compression(const program::Command& command,
                                    std::optional<Compression>& compression,
                                    const std::string& help);

/// Feeds the library's progress to `line`, which must outlive it.
Progress shown_on(program::ProgressLine& line);

/// "1 record" or "2 records".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace deltaleaf::cli
