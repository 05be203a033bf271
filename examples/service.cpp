// A service that backs itself up and exports its stats while it writes.
//
// Usage: service [SECONDS]
// It keeps service-backup.dl, and service.prom for Prometheus's textfile collector.
#include <deltaleaf/db.h>
#include <deltaleaf/metrics.h>

#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <thread>

namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr auto kUpkeepInterval = std::chrono::milliseconds(400);

/// Stands in for the service's own work.
deltaleaf::Status serve(deltaleaf::Db& db, const std::atomic<bool>& stopping) {
  deltaleaf::Status status;
  for (std::uint64_t request = 0; status && !stopping; ++request) {
    const std::string session = "session:" + std::to_string(request * 7919 % 10'000);
    status = db.put(session, "request " + std::to_string(request), {.sync = false});
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return status;
}

/// Readers of `path` see the old file or the new one, and never a part of one.
deltaleaf::Status replace(const fs::path& path, const fs::path& fresh) {
  std::error_code error;
  fs::rename(fresh, path, error);
  if (!error) return {};
  return deltaleaf::Error(deltaleaf::ErrorCode::io, path.string() + ": " + error.message());
}

deltaleaf::Status back_up(const deltaleaf::Db& db, const fs::path& path) {
  const fs::path fresh = path.string() + ".new";
  std::error_code ignored;
  fs::remove(fresh, ignored);  // A crash may have left one.
  const deltaleaf::Status status = db.backup(fresh);
  return status ? replace(path, fresh) : status;
}

deltaleaf::Status export_stats(const deltaleaf::Db& db, const fs::path& path) {
  const deltaleaf::Result<deltaleaf::Stats> stats = db.stats_with_trees();
  if (!stats) return stats.status();
  const fs::path fresh = path.string() + ".new";
  std::ofstream out(fresh);
  out << deltaleaf::to_prometheus(*stats);
  out.close();
  if (!out) return deltaleaf::Error(deltaleaf::ErrorCode::io, "cannot write " + fresh.string());
  return replace(path, fresh);
}

deltaleaf::Status run(Clock::time_point end) {
  const auto log = [](const deltaleaf::Event& event) { std::cerr << event.message << '\n'; };
  deltaleaf::Result<deltaleaf::Db> db = deltaleaf::Db::open("service.dl", {.on_event = log});
  if (!db) return db.status();

  std::atomic<bool> stopping = false;
  auto server = std::async(std::launch::async, [&] { return serve(*db, stopping); });
  deltaleaf::Status status;
  do {
    if (server.wait_for(kUpkeepInterval) == std::future_status::ready) break;
    status = back_up(*db, "service-backup.dl");
    if (status) status = export_stats(*db, "service.prom");
    if (status) std::cout << "backed up after " << db->stats().commits << " commits" << std::endl;
  } while (status && Clock::now() < end);
  stopping = true;

  if (deltaleaf::Status served = server.get(); !served) return served;
  return status ? db->close() : status;
}

}  // namespace

int main(int argc, char** argv) {
  const std::chrono::seconds duration(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1);
  const deltaleaf::Status status = run(Clock::now() + duration);
  if (!status) std::cerr << status.error().message() << '\n';
  return status ? 0 : 1;
}
