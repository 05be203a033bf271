#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engines/engine_config.h"
#include "meter/meter.h"
#include "util/facts.h"

// Every failure of an engine is an exception.

namespace deltaleaf::bench {

/// Takes in the records that a read finds, at the same small cost for every engine.
struct Tally {
  struct Copy {
    std::string key;
    std::string value;
  };

  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  /// Makes an engine that returns views bring the value into the CPU's cache, as the others do.
  unsigned char first_bytes = 0;
  /// If set, receives the record.
  Copy* copy = nullptr;

  void add(std::string_view key, std::string_view value) {
    ++records;
    bytes += key.size() + value.size();
    if (!value.empty()) first_bytes ^= static_cast<unsigned char>(value.front());
    if (copy != nullptr) [[unlikely]] {
      copy->key = key;
      copy->value = value;
    }
  }
};

struct Change {
  std::string key;
  std::string value;
  bool remove = false;
};

/// One thread uses a session at a time. It must end before its engine closes.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  /// False if the key is missing.
  virtual bool get(std::string_view key, Tally& tally) = 0;
  /// Up to `limit` records, at least 1, from the first key at or after `from`.
  virtual void scan(std::string_view from, std::uint64_t limit, Tally& tally) = 0;
  // Each of these is one commit.
  virtual void put(std::string_view key, std::string_view value) = 0;
  virtual void remove(std::string_view key) = 0;
  virtual void write(std::span<const Change> changes) = 0;
};

inline std::string dotted_version(int major, int minor, int patch) {
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

/// An open store. All but close() and sync_commits() may be called while sessions work.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  virtual std::unique_ptr<Session> session() = 0;
  /// Whether a commit is durable on return. At first it is not. It needs the WAL.
  virtual void sync_commits(bool on) = 0;
  /// Called often enough to keep the promise of Wal::async, unless the engine does that itself.
  virtual void sync_wal() = 0;

  /// Writes what memory holds to the data files, durably.
  virtual void checkpoint() = 0;
  /// A checkpoint, and then all other deferred work.
  virtual void settle() { checkpoint(); }
  /// Those asked for, and the engine's own.
  [[nodiscard]] virtual std::uint64_t checkpoints() const = 0;
  /// After a load, this leaves the store in its best shape.
  virtual void close() = 0;

  [[nodiscard]] virtual std::string version() const = 0;
  [[nodiscard]] virtual Facts options() const = 0;
  /// The engine's own account runs from begin_stats(), with sample_stats() called at intervals.
  virtual void begin_stats() {}
  virtual void sample_stats() {}
  [[nodiscard]] virtual Facts stats() const { return {}; }
};

}  // namespace deltaleaf::bench
