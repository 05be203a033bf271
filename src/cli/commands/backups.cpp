#include "deltaleaf/backups.h"

#include <array>
#include <ctime>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "program/sizes.h"

namespace deltaleaf::cli {
namespace {

using program::format_size;
using program::ProgressLine;

std::string iso_time_text(TimePoint time) {
  const std::time_t seconds = time.time_since_epoch() / std::chrono::seconds(1);
  std::tm fields{};
  std::array<char, 32> text{};
  gmtime_r(&seconds, &fields);
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &fields)};
}

// The library's callbacks give a Status where the tool's streams throw.
template <class Work>
auto without_throwing(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const Failure& failure) {
    return Error(failure.code(), failure.what());
  }
}

struct Backup {
  StoreArguments store;
  std::string target;
  std::optional<Compression> compression;
  bool incremental = false;
  BackupOptions options;

  void declare(const Command& command) {
    store.declare(command, Access::read);
    command
        .text("COPY", target,
              "The new store's file, which must not exist; - for a stream on standard output; or "
              "with --incremental, a folder")
        .required();
    const program::Option layout =
        declare_compression(command, compression, "The copy's layout, if not the store's own");
    command.flag("--incremental", incremental, "Add to a folder what changed since its last backup")
        .excludes(layout);
    command.flag("--full", options.full, "With --incremental: share no file with earlier backups");
    command.flag("--adopt", options.adopt,
                 "With --incremental: go on from the backups of another store, as after a restore");
    command.examples({"deltaleaf backup orders.dl orders-monday.dl",
                      "deltaleaf backup orders.dl small.dl --compression zstd",
                      "deltaleaf backup orders.dl backups --incremental",
                      "deltaleaf backup orders.dl - | zstd > orders.zst"});
  }

  [[nodiscard]] int run() const {
    if (!incremental && (options.full || options.adopt)) {
      throw Failure("--full and --adopt need --incremental");
    }
    if (target == "-") return write_stream();
    if (incremental) return add_to_folder();
    if (std::error_code ignored; std::filesystem::is_directory(target, ignored)) {
      throw Failure(target + " exists, and is a folder; --incremental adds a backup to it");
    }
    const Db db = store.open();
    ProgressLine progress("copying");
    check(db.backup_as(compression.value_or(db.stats().compression), target, shown_on(progress)));
    return kExitSuccess;
  }

  [[nodiscard]] int write_stream() const {
    if (incremental) throw Failure("--incremental needs a folder; a stream is a whole backup");
    if (compression)
      throw Failure("a stream has the store's layout; give --compression to restore");
    if (isatty(STDOUT_FILENO) != 0) {
      throw Failure("standard output is a terminal; send the stream to a pipe or a file");
    }
    const Db db = store.open();
    ProgressLine progress("streaming");
    const auto write = [](std::string_view bytes) {
      return without_throwing([&] { return print(bytes), Status{}; });
    };
    check(write_backup_stream(db, write, shown_on(progress)));
    return kExitSuccess;
  }

  [[nodiscard]] int add_to_folder() const {
    const Db db = store.open();
    ProgressLine progress("backing up");
    const Result<BackupInfo> info = add_backup(db, target, options, shown_on(progress));
    progress.clear();
    if (!info && info.error().message().ends_with("adopt this one")) {
      throw Failure(info.error().message() + " with --adopt");
    }
    check(info.status());
    if (!info->damage.empty()) {
      warn(info->damage + ". This backup does without it; 'deltaleaf verify' checks the others");
    }
    print("backup " + std::to_string(info->id) + ": wrote " + format_size(info->added_bytes) +
          ", and needs " + format_size(info->bytes) + " in all\n");
    return kExitSuccess;
  }
};

struct Restore {
  std::string source;
  std::string store;
  RestoreOptions options;

  void declare(const Command& command) {
    command.text("FOLDER", source, "A folder of backups, a stream's file, or - for standard input")
        .required();
    command.text("STORE", store, "The restored store's file").required();
    command.number("--id", options.id, "Which of the folder's backups", 1)
        .shown_default("the newest");
    command.flag("--replace", options.replace, "Replace STORE, once the restored one is whole");
    declare_compression(command, options.compression, "The layout, if not that of the original");
    command.examples({"deltaleaf restore backups orders.dl",
                      "deltaleaf restore backups orders.dl --id 12 --replace",
                      "zstd -dc orders.zst | deltaleaf restore - orders.dl"});
  }

  [[nodiscard]] int run() const {
    if (store == "-") throw Failure("STORE is a file's path, and cannot be standard output");
    std::error_code ignored;
    if (!options.replace && std::filesystem::is_regular_file(store, ignored)) {
      throw Failure(store + " exists; restore to a new path, or give --replace");
    }
    ProgressLine progress("restoring");
    if (source != "-" && std::filesystem::is_directory(source, ignored)) {
      const BackupInfo info = take(restore_backup(source, store, options, shown_on(progress)));
      progress.clear();
      print("restored backup " + std::to_string(info.id) + " of " + iso_time_text(info.made_at) +
            "\n");
      return kExitSuccess;
    }
    if (source == "-" && isatty(STDIN_FILENO) != 0) {
      throw Failure("standard input is a terminal; send it the stream from a pipe or a file");
    }
    Input input(source);
    const auto read = [&](std::span<char> buffer) {
      return without_throwing([&] { return Result<std::size_t>(input.read(buffer)); });
    };
    const Status status = restore_backup_stream(read, store, options, shown_on(progress));
    if (!status && status.error().code() == ErrorCode::corruption) {
      throw Failure(input.name() + ": " + status.error().message(), ErrorCode::corruption);
    }
    check(status);
    return kExitSuccess;
  }
};

struct ListBackups {
  std::string folder;
  bool json = false;

  void declare(const Command& command) {
    command.text("FOLDER", folder, "A folder of backups").required();
    command.flag("--json", json, "Print an array of objects, with sizes in bytes");
    command.examples({"deltaleaf backups backups"});
  }

  [[nodiscard]] int run() const {
    const std::vector<BackupInfo> backups = take(list_backups(folder));
    print(json ? as_json(backups) : as_table(backups));
    const bool are_whole = std::ranges::all_of(backups, &std::string::empty, &BackupInfo::damage);
    return are_whole ? kExitSuccess : kExitNegative;
  }

  static std::string as_table(const std::vector<BackupInfo>& backups) {
    const auto right = [](const std::string& text, std::size_t width) {
      return std::string(width - std::min(width, text.size()), ' ') + text;
    };
    std::string table = "    id  made at                    wrote       needs\n";
    for (const BackupInfo& info : backups) {
      table += right(std::to_string(info.id), 6) + "  ";
      table += info.damage.empty()
                   ? iso_time_text(info.made_at) + right(format_size(info.added_bytes), 12) +
                         right(format_size(info.bytes), 12) + "\n"
                   : info.damage + "\n";
    }
    return table;
  }

  static std::string as_json(const std::vector<BackupInfo>& backups) {
    using Json = nlohmann::ordered_json;
    Json list = Json::array();
    for (const BackupInfo& info : backups) {
      list.push_back(info.damage.empty() ? Json{{"id", info.id},
                                                {"made_at", iso_time_text(info.made_at)},
                                                {"added_bytes", info.added_bytes},
                                                {"bytes", info.bytes}}
                                         : Json{{"id", info.id}, {"damage", info.damage}});
    }
    return list.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  }
};

struct Prune {
  std::string folder;
  std::uint64_t keep = 0;
  std::uint64_t id = 0;

  void declare(const Command& command) {
    command.text("FOLDER", folder, "A folder of backups").required();
    const program::Option newest =
        command.number("--keep", keep, "Remove all but so many of the newest", 1);
    command.number("--id", id, "Remove this backup alone", 1).excludes(newest);
    command.examples({"deltaleaf prune backups --keep 7", "deltaleaf prune backups --id 12"});
  }

  [[nodiscard]] int run() const {
    if (keep == 0 && id == 0) throw Failure("say which backups go, with --keep or --id");
    const std::uint64_t freed =
        take(id != 0 ? remove_backup(folder, id) : prune_backups(folder, keep));
    print("freed " + format_size(freed) + "\n");
    return kExitSuccess;
  }
};

}  // namespace

int verify_backup_folder(const std::string& folder, std::uint64_t id) {
  ProgressLine progress("verifying");
  BackupVerifyReport report;
  const Status status = verify_backups(folder, report, id, shown_on(progress));
  progress.clear();
  for (const std::string& damage : report.damage) print(damage + "\n");
  if (!status && status.error().code() == ErrorCode::corruption) {
    std::string ids;
    for (const std::uint64_t one : report.damaged_ids) ids += " " + std::to_string(one);
    complain("damaged backups in " + folder + ":" + ids +
             ". 'deltaleaf backup --incremental --full' makes one that needs none of their files");
    return kExitNegative;
  }
  check(status);
  print("ok: " + counted(report.backups, "backup") + ", " + counted(report.files, "file") + ", " +
        format_size(report.bytes) + "\n");
  return kExitSuccess;
}

void add_backup_commands(const Command& root) {
  add_command<Backup>(root, "backup", "Write a copy, a stream, or an incremental backup");
  add_command<Restore>(root, "restore", "Make a store from a folder of backups, or a stream");
  add_command<ListBackups>(root, "backups", "List the backups in a folder");
  add_command<Prune>(root, "prune", "Remove backups from a folder");
}

}  // namespace deltaleaf::cli
