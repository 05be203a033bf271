// Runs a store on the emulated drive, and prints what its writes would cost in flash.
#include <deltaleaf/db.h>
#include <deltaleaf/emulator.h>

#include <iostream>
#include <random>

namespace {

deltaleaf::Status run() {
  const auto drive = deltaleaf::EmulatedDrive::create();
  if (!drive) return drive.status();
  deltaleaf::Result<deltaleaf::Db> db =
      deltaleaf::Db::open(*drive, {.memory_budget = 1 << 20, .wal = false});
  if (!db) return db.status();

  std::minstd_rand random(std::random_device{}());
  for (int i = 0; i < 100'000; ++i) {
    const std::string key = "sensor:" + std::to_string(random() % 50'000);
    if (deltaleaf::Status put = db->put(key, std::to_string(random())); !put) return put;
  }
  const std::uint64_t user_bytes = db->stats().user_bytes;
  if (deltaleaf::Status closed = db->close(); !closed) return closed;

  const deltaleaf::EmulatorCounters counters = (*drive)->counters();
  std::cout << "user bytes      " << user_bytes << '\n'
            << "host bytes      " << counters.host_bytes_written << '\n'
            << "physical bytes  " << counters.physical_bytes_written << '\n';
  return {};
}

}  // namespace

int main() {
  const deltaleaf::Status status = run();
  if (!status) std::cerr << status.error().message() << '\n';
  return status ? 0 : 1;
}
