#include "support/stores.h"

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <span>

#include "support/check.h"
#include "support/data.h"

namespace deltaleaf::test {

namespace {

std::atomic<TimePoint> the_time{kFirstTestTime};

}  // namespace

TimePoint test_time() { return the_time; }

void set_test_time(TimePoint time) { the_time = time; }

Options with_test_rules(Options options) {
  options.clock = test_time;
  options.merge_operator = MergeOperator{"test.append", MergeOperator::append().apply};
  return options;
}

Options tiny_options() {
  return with_test_rules(
      {.memory_budget = kMinMemoryBudget,
       .wal_size = 256 * kKiB,
       .reserve_size = kBlockSize,
       .flush_threads = 0,
       .compression = static_cast<Compression>(setting("DELTALEAF_TEST_COMPRESSION", 0))});
}

Options read_only(Options options) {
  options.read_only = true;
  return options;
}

std::string describe(const Options& options) {
  return "page" + std::to_string(options.page_size / kKiB) + "k_log" +
         std::to_string(options.log_blocks) + (options.delta_buffer ? "" : "_nobuffer") +
         (options.wal ? "" : "_nowal") + (options.flush_threads > 0 ? "_threads" : "") +
         (options.twig_logs == TwigLogs::always ? "_twiglogs" : "") +
         (options.compression == Compression::none
              ? ""
              : "_" + std::string(to_string(options.compression)));
}

std::shared_ptr<EmulatedDrive> new_drive() {
  return must(EmulatedDrive::create({.packing = {.codec = Codec::none}}));
}

std::shared_ptr<FaultyDrive> new_faulty_drive(std::uint64_t seed) {
  return must(FaultyDrive::create(seed, {.packing = {.codec = Codec::none}}));
}

std::shared_ptr<FaultyDrive> crashed_copy(const FaultyDrive& drive, Survival survival,
                                          std::uint64_t seed) {
  auto copy = drive.clone(seed);
  copy->restore_power(survival);
  return copy;
}

std::string read_blocks(Device& device, std::uint64_t block, std::uint64_t count) {
  std::string bytes(count * kBlockSize, '\0');
  const ReadRequest request{block, std::as_writable_bytes(std::span(bytes))};
  must(device.read({&request, 1}));
  return bytes;
}

void write_blocks(Device& device, std::uint64_t block, std::string_view bytes) {
  const WriteRequest request{block, std::as_bytes(std::span(bytes))};
  must(device.write({&request, 1}));
  must(device.flush());
}

Model fill(Db& db, std::uint64_t count, std::size_t value_size, std::uint64_t stamp) {
  Model model;
  Records& records = model.trees[""];
  for (std::uint64_t number = 0; number < count; ++number) {
    const auto record = records.emplace_hint(records.end(), numbered_key(number),
                                             stamped_value(number + stamp, value_size));
    must(db.put(record->first, record->second, kUnsynced));
  }
  return model;
}

Model load(Db& db, std::uint64_t count, std::size_t value_size, std::uint64_t stride) {
  Model model;
  Records& records = model.trees[""];
  BulkLoader loader = must(db.begin_bulk_load());
  for (std::uint64_t number = 0; number < count * stride; number += stride) {
    const auto record = records.emplace_hint(records.end(), numbered_key(number),
                                             stamped_value(number, value_size));
    must(loader.put(record->first, record->second));
  }
  must(loader.commit());
  return model;
}

std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoull(text);
}

std::uint64_t workload_size(const char* variable, std::uint64_t usual) {
#ifdef DELTALEAF_SANITIZED
  usual = (usual + 3) / 4;
#endif
  return setting(variable, usual);
}

std::uint64_t base_seed() { return setting("DELTALEAF_TEST_SEED", 0); }

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "deltaleaf-test-XXXXXX";
  require(mkdtemp(pattern.data()) != nullptr, "a temporary folder can be made");
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  require(file.good(), "the file can be read");
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes << std::flush;
  require(file.good(), "the file can be written");
}

}  // namespace deltaleaf::test
