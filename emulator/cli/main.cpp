#include <string>
#include <vector>

#include "cli/commands.h"
#include "program/command_line.h"
#include "program/sizes.h"

namespace deltaleaf::emu {
namespace {

using program::Command;

struct Arguments {
  MountOptions mount;
  ReportOptions report;
  bool foreground = false;
  std::vector<std::string> command;
};

/// The first flag about packing starts from the defaults.
Packing& chosen_packing(VolumeOptions& volume) {
  return volume.packing ? *volume.packing : volume.packing.emplace();
}

Result<std::uint32_t> parse_small_size(const std::string& text) {
  const Result<std::uint64_t> value = program::parse_size(text);
  if (!value) return value.status();
  if (*value > INT32_MAX) return Error(ErrorCode::invalid_argument, text + " is too large");
  return static_cast<std::uint32_t>(*value);
}

template <class Field>
void add_packing_number(const Command& command, VolumeOptions& volume, const std::string& flag,
                        Field Packing::* field, const std::string& help) {
  const auto parse = [&volume, field](const std::string& text) -> Status {
    const Result<std::uint32_t> value = parse_small_size(text);
    if (!value) return value.status();
    chosen_packing(volume).*field = static_cast<Field>(*value);
    return check_packing(chosen_packing(volume));
  };
  command.option(flag, parse, help).value_name("N").shown_default(std::to_string(Packing().*field));
}

void add_packing(const Command& command, VolumeOptions& volume) {
  const auto parse = [&volume](const std::string& text) {
    const Result<Codec> codec = parse_codec(text);
    if (codec) chosen_packing(volume).codec = *codec;
    return codec.status();
  };
  command.option("--codec", parse, "zstd, deflate or none")
      .value_name("NAME")
      .shown_default("zstd");
  add_packing_number(command, volume, "--level", &Packing::level, "The codec's level");
  add_packing_number(command, volume, "--min-stored-size", &Packing::min_stored_size,
                     "The fewest bytes that a block is stored in");
  add_packing_number(command, volume, "--rounding", &Packing::rounding,
                     "Round a block's stored size up to a multiple of this");
  add_packing_number(command, volume, "--block-overhead", &Packing::block_overhead,
                     "Bytes added to the cost of every block");
}

/// Flags are applied in the order declared, so those declared later change the preset.
void add_preset(const Command& command, VolumeOptions& volume) {
  const auto parse = [&volume](const std::string& text) {
    const Result<EmulatorOptions> preset = drive_preset(text);
    if (preset) {
      volume.packing = preset->packing;
      volume.flash = preset->flash;
    }
    return preset.status();
  };
  command
      .option("--preset", parse, "Start from a real drive's published packing and flash: polarcsd")
      .value_name("NAME");
}

Command::Parser small_size_parser(std::uint32_t& target) {
  return [&target](const std::string& text) {
    const Result<std::uint32_t> value = parse_small_size(text);
    if (value) target = *value;
    return value.status();
  };
}

void add_flash(const Command& command, FlashOptions& flash) {
  command.size("--flash-size", flash.size,
               "Model this much flash, spare area included, and its garbage collection");
  command
      .option("--flash-spare", small_size_parser(flash.spare_percent),
              "The share of the flash that data cannot take")
      .value_name("PERCENT")
      .shown_default(std::to_string(flash.spare_percent));
  command.size("--erase-unit", flash.erase_unit, "What is erased at once; 0 is 1/512 of the flash");
  command
      .option("--mapping-unit", small_size_parser(flash.mapping_unit),
              "A write to a part of one rewrites the rest")
      .value_name("SIZE")
      .shown_default(program::format_size(flash.mapping_unit));
}

Command::Parser path_parser(std::filesystem::path& target) {
  return [&target](const std::string& text) -> Status {
    if (text.empty()) return Error(ErrorCode::invalid_argument, "the path is empty");
    target = std::filesystem::absolute(text);
    return {};
  };
}

void add_directory(const Command& command, MountOptions& mount, const std::string& help) {
  command.option("DIR", path_parser(mount.directory), help).required();
}

void add_mount_options(const Command& command, MountOptions& mount) {
  add_directory(command, mount, "An empty directory; it is made if it is missing");
  command
      .option("--image", path_parser(mount.volume.image),
              "Keep the drive in this file. Without it, the files are gone after the unmount")
      .value_name("FILE");
  add_preset(command, mount.volume);
  add_packing(command, mount.volume);
  add_flash(command, mount.volume.flash);
  command.size("--physical-capacity", mount.volume.physical_capacity,
               "Fail writes that would store more than this; 0 sets no limit");
  command.flag("--allow-other", mount.allow_other, "Let other users in, as permissions allow");
}

void add_report_options(const Command& command, ReportOptions& report) {
  command.flag("--json", report.json, "Print one JSON object");
  command.flag("--all", report.all_files, "List every file, not only those that wrote most");
  command.text("-o,--output", report.output, "Write the counters to this file").value_name("FILE");
}

void declare_commands(const Command& root, Arguments& arguments) {
  const Command mount = root.subcommand("mount", "Serve a directory from an emulated drive");
  add_mount_options(mount, arguments.mount);
  mount.flag("-f,--foreground", arguments.foreground, "Serve until a signal or an unmount");
  mount.examples({"deltaleaf-emu mount /tmp/drive --image drive.img --codec deflate"});
  mount.action([&] {
    return (arguments.foreground ? mount_in_foreground : mount_in_background)(arguments.mount);
  });

  const Command stats = root.subcommand("stats", "Print the counters, in total and per file");
  add_directory(stats, arguments.mount, "A directory on the mount");
  add_report_options(stats, arguments.report);
  stats.examples({"deltaleaf-emu stats /tmp/drive --json"});
  stats.action([&] { return print_stats(arguments.mount.directory, arguments.report); });

  const Command stop = root.subcommand("unmount", "Save the image, if any, and unmount");
  add_directory(stop, arguments.mount, "The mounted directory");
  stop.examples({"deltaleaf-emu unmount /tmp/drive"});
  stop.action([&] { return unmount(arguments.mount.directory); });

  const Command run =
      root.subcommand("run", "Mount, run the command after '--', unmount and print the counters");
  add_mount_options(run, arguments.mount);
  add_report_options(run, arguments.report);
  run.trailing(arguments.command);
  run.examples(
      {"deltaleaf-emu run /tmp/drive -- db_bench --db=/tmp/drive/db --benchmarks=fillseq"});
  run.action([&] { return run_on_mount(arguments.mount, arguments.command, arguments.report); });
}

}  // namespace
}  // namespace deltaleaf::emu

int main(int argc, char** argv) {
  deltaleaf::emu::Arguments arguments;
  deltaleaf::program::CommandLine command_line(
      "deltaleaf-emu", "Meters any program on an emulated SSD that compresses each 4 KiB block.");
  deltaleaf::emu::declare_commands(command_line.root(), arguments);
  command_line.root().examples(
      {"deltaleaf-emu run /tmp/drive -- sqlite3 /tmp/drive/a.db 'create table t(x)'",
       "deltaleaf-emu mount /tmp/drive", "deltaleaf-emu stats /tmp/drive",
       "deltaleaf-emu unmount /tmp/drive"});
  return command_line.run(argc, argv);
}
