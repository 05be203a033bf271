#include "cli/commands/commands.h"
#include "cli/interruption.h"

int main(int argc, char** argv) {
  using namespace deltaleaf::cli;

  deltaleaf::program::CommandLine command_line(
      "deltaleaf",
      "Reads, writes, moves and checks deltaleaf stores.\n"
      "The exit status is 0 for success, 1 for a missing key or damage, and 2 for other errors.");
  const Command root = command_line.root();
  root.examples({"deltaleaf put orders.dl order:17 paid",
                 "deltaleaf scan orders.dl --prefix order:",
                 "mdb_dump -a lmdb-dir | deltaleaf load orders.dl -", "deltaleaf load --help"});
  add_record_commands(root);
  add_scan_command(root);
  add_removal_commands(root);
  add_load_command(root);
  add_dump_command(root);
  add_stat_command(root);
  add_upkeep_commands(root);
  add_backup_commands(root);
  add_inspect_command(root);
  clean_up_on_signals();
  return command_line.run(argc, argv);
}
