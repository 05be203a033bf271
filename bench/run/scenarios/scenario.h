#pragma once

#include <cstdint>
#include <memory>

#include "config/job.h"
#include "engines/engine.h"
#include "run/threads.h"
#include "run/work_counts.h"
#include "workload/operations.h"

namespace deltaleaf::bench {

/// How an operation's time counts. One that only joined a batch has none of its own.
enum class Outcome { read, wrote, batched };

/// One thread's part in a scenario. It throws WrongData if the engine answers wrongly.
class Client {
 public:
  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  virtual void attach(Engine& engine) = 0;
  /// `access` is what the stage asks for. Only a mix can follow it; the others do what they do.
  virtual void begin(Stage stage, const AccessSpec& access) = 0;
  /// Makes the next operation's key and value, outside its time.
  virtual void prepare() = 0;
  virtual Outcome perform() = 0;
  /// Commits whatever it still holds.
  virtual void pause() {}
};

/// One pattern of work, and what the store must hold after it. It outlives its clients.
class Scenario {
 public:
  Scenario() = default;
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;
  virtual ~Scenario() = default;

  /// Writes what the load leaves to the engine as it is set up for the job.
  virtual void start(Engine& /*engine*/) {}
  virtual std::unique_ptr<Client> client(Lane lane, WorkCounts& counts) = 0;
  /// The lane's part of `ops`, such that the parts add up to it.
  [[nodiscard]] virtual std::uint64_t share(std::uint64_t ops, Lane lane) const {
    return share_of(ops, lane);
  }
  /// Throws WrongData unless the store holds what it should. Returns the size of its live keys and
  /// values. `window` is what the last stage did.
  virtual std::uint64_t verify(Engine& engine, const WorkTotals& window) = 0;
};

/// The one for the job's pattern. It keeps a reference to `job`.
std::unique_ptr<Scenario> make_scenario(const Job& job);

std::unique_ptr<Scenario> make_mix(const Job& job);
std::unique_ptr<Scenario> make_queue(const Job& job);
std::unique_ptr<Scenario> make_expiry(const Job& job);
std::unique_ptr<Scenario> make_counters(const Job& job);
std::unique_ptr<Scenario> make_index(const Job& job);
std::unique_ptr<Scenario> make_replay(const Job& job);

/// An odd number that stands for the bytes in a sum, so that one sum checks a whole tree.
inline std::uint64_t weight_of(std::string_view bytes) {
  return std::hash<std::string_view>{}(bytes) | 1;
}

/// Checks that from `from` on, the tree holds just the records `begin` to `end`, in order and with
/// their loaded values. Returns their size.
std::uint64_t verify_sequence(Session& session, const DataSpec& data, std::string_view from,
                              std::uint64_t begin, std::uint64_t end);

}  // namespace deltaleaf::bench
