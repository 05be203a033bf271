#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cli/arguments.h"
#include "cli/failure.h"
#include "cli/streams.h"
#include "program/command_line.h"

namespace deltaleaf::cli {

using program::Command;
using program::kExitError;
using program::kExitNegative;
using program::kExitSuccess;

/// Adds the subcommand that `T` implements: `declare` names its arguments, and `run` does the
/// work and returns the exit status.
template <class T>
void add_command(const Command& root, const std::string& name, const std::string& description) {
  const Command command = root.subcommand(name, description);
  auto state = std::make_shared<T>();
  state->declare(command);
  command.action([state] {
    try {
      return state->run();
    } catch (const Failure& failure) {
      complain(failure.what());
      return failure.code() == ErrorCode::corruption ? kExitNegative : kExitError;
    }
  });
}

inline int report_missing(std::string_view key) {
  complain("key " + excerpt(key) + " not found");
  return kExitNegative;
}

/// put, merge and get.
void add_record_commands(const Command& root);
void add_scan_command(const Command& root);
/// del and drop.
void add_removal_commands(const Command& root);
void add_load_command(const Command& root);
void add_dump_command(const Command& root);
/// stat and estimate.
void add_stat_command(const Command& root);
/// verify, salvage, compact and shrink.
void add_upkeep_commands(const Command& root);
/// backup, restore, backups and prune.
void add_backup_commands(const Command& root);
/// What verify does for a folder. With the id 0 it checks all backups.
int verify_backup_folder(const std::string& folder, std::uint64_t id);
void add_inspect_command(const Command& root);

}  // namespace deltaleaf::cli
