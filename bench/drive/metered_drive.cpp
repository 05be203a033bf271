#include <iostream>
#include <stdexcept>

#include "drive/counters/collection.h"
#include "drive/counters/window.h"
#include "drive/instruments.h"
#include "drive/preparation.h"
#include "drive/text.h"
#include "drive/verdict.h"
#include "meter/drive.h"
#include "program/sizes.h"
#include "util/numbers.h"

namespace deltaleaf::bench {
namespace drive {
namespace {

using program::format_size;

/// Below this, a drive has so much free flash that it hardly collects garbage.
constexpr double kNearlyEmptyPercent = 50;
/// Less than this, in a window that the engine did not write in, is the file system's noise.
constexpr std::uint64_t kNoiseBytes = std::uint64_t{1} << 20;
constexpr double kSecondsBetweenSpaceReadings = 1;

DriveSettings resolve(DriveSettings settings) {
  // In process, the bench's own meter is the emulator's count already.
  if (settings.device == "emu" && settings.counters == "auto" && settings.counter_command.empty()) {
    settings.counters = "off";
  }
  return settings;
}

class MeteredDrive final : public Drive {
 public:
  explicit MeteredDrive(const DriveSettings& settings)
      : target_(find_target(settings.device)),
        preparation_(target_, settings),
        instruments_(find_instruments(target_, resolve(settings), [this] { return emulated(); })),
        precondition_(settings.precondition) {}

  void check(std::string_view engine, bool needs_file_system) const override {
    if (!needs_file_system || target_.kind != Target::Kind::block_device) return;
    throw std::runtime_error(std::string(engine) + " needs a file system, and " + target_.path +
                             " is a raw device. Pass --engine deltaleaf, or erase the device and " +
                             "give every engine a fresh file system with:\n  scripts/compare.sh " +
                             "--device " + shell_quote(target_.path) + " --erase");
  }

  void prepare() override {
    preparation_.run(instruments_.physical_space());
    sync();
    if (instruments_.source) prepared_ = instruments_.source->read();
    space_before_ = instruments_.physical_space();
  }

  void begin(MeterReader meter, double host_bytes_per_sec) override {
    meter_ = std::move(meter);
    metered_before_ = meter_().host_bytes_written;
    if (!instruments_.source) return;
    sync();
    window_.emplace(*instruments_.source, prepared_);
    if (!window_->long_enough()) announce_size(window_->first(), host_bytes_per_sec);
    if (precondition_ > 0 && counts_media()) follow_collection(*instruments_.source);
  }

  void watch() override {
    if (collection_) collection_->poll();
  }

  bool long_enough() override {
    watch();
    return (!window_ || window_->long_enough()) && (!collection_ || collection_->decided());
  }

  std::optional<std::uint64_t> physical_space() override {
    // An admin command can hold up a real drive's I/O, so those are sent sparingly.
    if (target_.emulated() || seconds_since(space_read_at_) >= kSecondsBetweenSpaceReadings) {
      space_ = read_space();
      space_read_at_ = Clock::now();
    }
    return space_;
  }

  DriveReport end() override {
    DriveReport report = window_ ? close(*window_) : DriveReport{};
    if (!instruments_.why_no_source.empty()) {
      report.notes.push_back("inconclusive for wear: " + instruments_.why_no_source);
    }
    const Facts names = describe(target_, instruments_);
    report.facts.insert(report.facts.begin(), names.begin(), names.end());
    report.space_physical = read_space();
    add_conditions(report);
    add_collection(report);
    return report;
  }

 private:
  [[nodiscard]] EmulatorCounters emulated() const {
    const Counters counts = meter_ ? meter_() : Counters{};
    return {.host_bytes_written = counts.host_bytes_written,
            .physical_bytes_written = counts.physical_bytes_written};
  }

  [[nodiscard]] bool counts_media() const { return why_no_media_count(instruments_).empty(); }

  void sync() const {
    if (target_.kind == Target::Kind::directory && counts_media()) sync_file_system(target_.path);
  }

  void announce_size(const Reading& first, double host_bytes_per_sec) const {
    const RunSize size = estimate_run_size(prepared_, first);
    std::cerr << "The media counter moves in steps of about "
              << format_size(estimate_media_step(prepared_, first)) << ". To see " << kWantedSteps
              << ", expect to write at least " << format_size(size.host_bytes) << " ("
              << format_size(size.media_bytes) << " of flash)";
    if (host_bytes_per_sec > 0) {
      const double seconds = static_cast<double>(size.host_bytes) / host_bytes_per_sec;
      std::cerr << " in " << format_duration(seconds);
    }
    std::cerr << ", unless --time or --ops ends the run.\n";
  }

  void follow_collection(const CounterSource& source) {
    const std::optional<PhysicalSpace> flash = instruments_.physical_space();
    std::uint64_t size = flash ? flash->capacity : 0;
    if (size == 0) size = target_.disk ? target_.disk->number("size") * 512 : target_.flash.size;
    collection_.emplace(with_collection(source), size / 100 * (100 - precondition_));
    std::cerr << "For garbage collection to be steady, a job that writes goes on for at least "
              << format_size(collection_->least_media_bytes())
              << " of flash, unless --time or --ops ends it.\n";
  }

  [[nodiscard]] std::uint64_t metered_bytes() const {
    return meter_().host_bytes_written - metered_before_;
  }

  DriveReport close(Window& window) {
    sync();
    const std::uint64_t metered = metered_bytes();
    const Measurement measured = window.close();
    DriveReport report = judge(measured, metered);
    if (!counts_media()) {
      report.notes.push_back("inconclusive for wear: " + why_no_media_count(instruments_));
    }
    if (metered == 0 && measured.host && measured.host->bytes < kNoiseBytes) report.notes.clear();
    add_exact_counts(report, window);
    return report;
  }

  void add_exact_counts(DriveReport& report, const Window& window) const {
    const Reading& first = window.first();
    const Reading& last = window.last();
    if (first.flash && last.flash) {
      report.facts.emplace_back("flash_bytes_written", *last.flash - *first.flash);
    }
    if (first.sent && first.sent == last.sent && metered_bytes() >= kNoiseBytes) {
      report.notes.emplace_back(
          "The kernel counted none of the job's writes, so late counters would go unnoticed. "
          "Check queue/iostats of the drive in /sys/block.");
    }
  }

  void add_collection(DriveReport& report) const {
    // The bench's meter sees nothing of an engine that has no hook.
    const bool wrote = metered_bytes() > 0 || report.host_bytes_written >= kNoiseBytes;
    if (precondition_ == 0 || !wrote) return;
    report.facts.emplace_back("collection_steady",
                              collection_ ? Fact(collection_->steady()) : Fact());
    report.notes.push_back(collection_ ? collection_->describe()
                                       : "Without a media counter, it is unknown whether garbage "
                                         "collection became steady.");
  }

  [[nodiscard]] std::optional<std::uint64_t> read_space() const {
    const std::optional<PhysicalSpace> now = instruments_.physical_space();
    if (!now || !space_before_ || now->used <= space_before_->used) return std::nullopt;
    return now->used - space_before_->used;
  }

  void add_conditions(DriveReport& report) const {
    std::optional<Fullness> full = read_fullness(target_, instruments_);
    if (!full) full = preparation_.fullness();
    report.facts.emplace_back("percent_full", full ? Fact(full->percent) : Fact());
    report.facts.emplace_back("percent_full_of", full ? Fact(full->of) : Fact());
    report.facts.emplace_back("precondition", std::uint64_t{precondition_});
    if (target_.emulated() && !instruments_.identity) return;
    if (instruments_.source) {
      report.notes.push_back("Counters: " + instruments_.source->name + ", of " + drive_name() +
                             ".");
    }
    report.notes.push_back(describe_fullness(full));
    if (instruments_.identity && instruments_.identity->mapping_unit > kBlockSize) {
      report.notes.push_back("The drive maps " +
                             format_size(instruments_.identity->mapping_unit.value_or(0)) +
                             " at a time, so a smaller write also rewrites its neighbours.");
    }
    if (target_.disk && target_.disk->encrypted) {
      report.notes.emplace_back("The volume is encrypted, so the drive cannot compress its data.");
    }
  }

  [[nodiscard]] std::string drive_name() const {
    if (!instruments_.identity) return target_.disk ? target_.disk->node : target_.path;
    const std::string& model = instruments_.identity->model;
    return target_.disk ? target_.disk->node + " (" + model + ")" : "a " + model;
  }

  [[nodiscard]] std::string describe_fullness(const std::optional<Fullness>& full) const {
    if (!full) return "How full the drive was is unknown.";
    std::string text = "The " + full->of + " was " + format_fixed(full->percent, 0) + "% full" +
                       (full->of == "device" ? " before the job's own data." : ".");
    if (full->percent < kNearlyEmptyPercent && counts_media() && !target_.emulated()) {
      text += " So empty a drive collects little garbage: see --precondition.";
    }
    return text;
  }

  MeterReader meter_;
  const Target target_;
  Preparation preparation_;
  const Instruments instruments_;
  const unsigned precondition_;
  Reading prepared_;
  std::optional<PhysicalSpace> space_before_;
  std::optional<std::uint64_t> space_;
  Clock::time_point space_read_at_;
  std::uint64_t metered_before_ = 0;
  std::optional<Window> window_;
  std::optional<CollectionWatch> collection_;
};

}  // namespace
}  // namespace drive

std::unique_ptr<Drive> open_drive(const DriveSettings& settings) {
  return std::make_unique<drive::MeteredDrive>(settings);
}

}  // namespace deltaleaf::bench
