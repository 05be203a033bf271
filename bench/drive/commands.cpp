#include <iostream>
#include <stdexcept>

#include "drive/inspection.h"
#include "drive/output.h"
#include "drive/probe/probe.h"
#include "meter/drive.h"
#include "util/values.h"

namespace deltaleaf::bench {
namespace {

struct Arguments {
  drive::ProbeSettings settings;
  bool json = false;
};

void add_shared_options(const program::Command& command, Arguments& arguments) {
  DriveSettings& drive = arguments.settings.drive;
  command.text("DEVICE", drive.device, "A block device, a directory on the drive, or emu")
      .required();
  command
      .text(
          "--counters", drive.counters,
          "auto, scaleflux, ocp, dapustor, intel, fdp, endurance-group, smart, kernel, or with emu "
          "fake-scaleflux")
      .value_name("SOURCE");
  command
      .text("--counter-command", drive.counter_command,
            "A shell command that prints the drive's host bytes and media bytes")
      .value_name("COMMAND");
  command.flag("--json", arguments.json, "Print one JSON object");
}

template <class Report>
int print(const Report& report, bool json) {
  std::cout << (json ? drive::to_json(report) : drive::to_text(report));
  return program::kExitSuccess;
}

void add_drive_command(const program::Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  const program::Command command =
      root.subcommand("drive", "Print what a drive is, and its counters. It never writes");
  add_shared_options(command, *arguments);
  command.examples(
      {"sudo deltaleaf-bench drive /dev/nvme0n1", "deltaleaf-bench drive /data --json"});
  command.action(
      [arguments] { return print(drive::inspect(arguments->settings.drive), arguments->json); });
}

void add_probe_command(const program::Command& root) {
  const auto arguments = std::make_shared<Arguments>();
  drive::ProbeSettings& settings = arguments->settings;
  const program::Command command =
      root.subcommand("probe", "Find whether a drive compresses, and the options to use on it");
  add_shared_options(command, *arguments);
  command.flag("--erase", settings.drive.erase, "Overwrite a block device that is not blank");
  command.size("--size", settings.bytes_per_row,
               "Bytes to write of each kind of block (default: 400 steps of the counters)");
  const auto parse_settle = [&settings](const std::string& text) -> Status {
    try {
      settings.drive.settle_seconds = parse_seconds(text);
      return {};
    } catch (const std::invalid_argument& error) {
      return Error(ErrorCode::invalid_argument, error.what());
    }
  };
  command.option("--settle", parse_settle, "How long the counters must stand still to be believed")
      .value_name("TIME");
  command.examples({"sudo deltaleaf-bench probe /dev/nvme0n1 --erase",
                    "sudo deltaleaf-bench probe /data", "deltaleaf-bench probe emu"});
  command.action([arguments] { return print(drive::probe(arguments->settings), arguments->json); });
}

}  // namespace

void add_drive_commands(const program::Command& root) {
  add_drive_command(root);
  add_probe_command(root);
}

}  // namespace deltaleaf::bench
