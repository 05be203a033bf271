#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meter/counters.h"
#include "program/command_line.h"
#include "util/facts.h"

// What `run` asks of the drive under a job. bench/drive/ implements it.
// Failures are exceptions derived from std::exception, with a message for the user.

namespace deltaleaf::bench {

struct DriveSettings {
  /// "emu", a directory or a block device.
  std::string device = "emu";
  bool erase = false;
  /// Percent of the drive to fill and age first.
  unsigned precondition = 0;
  /// Which of the drive's counters to read: "auto", "off", or the name of a source.
  std::string counters = "auto";
  std::string counter_command;
  /// How long the counters must stand still to count as settled. Each source has a default.
  std::optional<double> settle_seconds;

  friend bool operator==(const DriveSettings&, const DriveSettings&) = default;
};

/// What the drive itself counted over a window.
struct DriveReport {
  std::optional<std::uint64_t> host_bytes_written;
  /// Becomes the job's physical_bytes_written, except on the emulator.
  std::optional<std::uint64_t> physical_bytes_written;
  /// How far each of those may be off, in bytes.
  std::optional<std::uint64_t> host_error;
  std::optional<std::uint64_t> physical_error;
  /// The flash that the job's data takes.
  std::optional<std::uint64_t> space_physical;
  /// The rest of the result's "drive" object: the source, how full the drive was, and so on.
  Facts facts;
  /// Sentences to print under the table, such as "inconclusive: ...".
  std::vector<std::string> notes;
};

/// Reads the in-process meter, from any thread.
using MeterReader = std::function<Counters()>;

/// The main process makes one for each distinct DriveSettings and keeps it to the end. Each job
/// then runs in a forked copy, so the main process must start no thread.
class Drive {
 public:
  Drive() = default;
  Drive(const Drive&) = delete;
  Drive& operator=(const Drive&) = delete;
  virtual ~Drive() = default;

  // In the main process.

  /// Refuses an engine that cannot run here. Called for every job before any runs; never writes.
  virtual void check(std::string_view engine, bool needs_file_system) const = 0;
  /// Readies the drive before each job. A raw device must hold no store afterwards, and stay
  /// unopened: the job opens it exclusively. In a directory, the job makes and removes a folder.
  virtual void prepare() = 0;

  // In the job's process, with the engine open. It is idle at begin() and end().

  /// Takes the first reading. The rate comes from the warm-up, and is 0 without one.
  virtual void begin(MeterReader meter, double host_bytes_per_sec) = 0;
  /// Called at each of the window's samples, to follow the drive's garbage collection.
  virtual void watch() = 0;
  /// False while the counters have moved too little, or a preconditioned drive's collection may
  /// yet become steady. Unless --ops or --time fixed its length, a
  /// window that writes goes on until this is true.
  [[nodiscard]] virtual bool long_enough() = 0;
  /// The flash that the job's data takes now, if the drive says. Cheap enough for every sample.
  [[nodiscard]] virtual std::optional<std::uint64_t> physical_space() = 0;
  virtual DriveReport end() = 0;
};

/// Called for "emu" too. Never writes, and never returns null.
std::unique_ptr<Drive> open_drive(const DriveSettings& settings);

/// Adds the `drive` and `probe` commands.
void add_drive_commands(const program::Command& root);

}  // namespace deltaleaf::bench
