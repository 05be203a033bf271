#pragma once

#include <endian.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engines/engine_config.h"
#include "meter/meter.h"
#include "util/check.h"
#include "util/facts.h"

// Every failure of an engine is an exception.

namespace deltaleaf::bench {

/// Takes in the records that a read finds, at the same small cost for every engine.
struct Tally {
  using Visit = std::function<void(std::string_view key, std::string_view value)>;

  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  /// Makes an engine that returns views bring the value into the CPU's cache, as the others do.
  unsigned char first_bytes = 0;
  /// If set, sees each record.
  Visit visit{};

  void add(std::string_view key, std::string_view value) {
    ++records;
    bytes += key.size() + value.size();
    if (!value.empty()) first_bytes ^= static_cast<unsigned char>(value.front());
    if (visit) [[unlikely]] {
      visit(key, value);
    }
  }
};

struct Change {
  /// `add` adds the counter in `value` to the key's, which starts at 0.
  enum class Kind { put, remove, add };

  std::string key;
  std::string value;
  Kind kind = Kind::put;
  TreeId tree = TreeId::records;
};

/// A counter is an 8-byte little-endian integer.
inline std::string encode_counter(std::uint64_t count) {
  const std::uint64_t little = htole64(count);
  std::string bytes(sizeof(little), '\0');
  std::memcpy(bytes.data(), &little, sizeof(little));
  return bytes;
}

inline std::uint64_t decode_counter(std::string_view bytes) {
  std::uint64_t little = 0;
  if (bytes.size() != sizeof(little)) throw WrongData("a counter does not hold 8 bytes");
  std::memcpy(&little, bytes.data(), sizeof(little));
  return le64toh(little);
}

/// Works on one tree. One thread uses a session at a time. It must end before its engine closes.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  /// False if the key is missing.
  virtual bool get(std::string_view key, Tally& tally) = 0;
  /// Reads the keys in one call, if the engine has one for that. Returns how many it found.
  virtual std::size_t get_many(std::span<const std::string> keys, Tally& tally) {
    std::size_t found = 0;
    for (const std::string& key : keys) found += get(key, tally) ? 1U : 0U;
    return found;
  }
  /// Up to `limit` records, at least 1, from the first key at or after `from`.
  virtual void scan(std::string_view from, std::uint64_t limit, Tally& tally) = 0;
  /// The first record, if there is one. The caller knows that none lies before `floor`, which helps
  /// an engine that would otherwise step over every removed key.
  virtual void first(std::string_view floor, Tally& tally) = 0;

  // Each of these is one commit.
  virtual void put(std::string_view key, std::string_view value) = 0;
  virtual void remove(std::string_view key) = 0;
  /// Each change goes to the tree that it names, which need not be the session's.
  virtual void write(std::span<const Change> changes) = 0;
  /// Adds to a counter that exists, atomically, in the engine's best way.
  virtual void add(std::string_view key, std::uint64_t amount) = 0;
  /// One period has passed, and the keys from `begin` up to `end` have grown too old. The engine
  /// removes them; or, under EngineConfig::ttl_periods, moves its clock on and lets them expire.
  virtual void expire(std::string_view begin, std::string_view end) = 0;
};

inline std::string dotted_version(int major, int minor, int patch) {
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

/// An open store. All but close(), shrink() and sync_commits() may be called while sessions work.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Requires one of EngineConfig::trees.
  virtual std::unique_ptr<Session> session_on(TreeId tree) = 0;
  std::unique_ptr<Session> session() { return session_on(TreeId::records); }
  /// Whether a commit is durable on return. At first it is not. It needs the WAL.
  virtual void sync_commits(bool on) = 0;
  /// Called often enough to keep the promise of Wal::async, unless the engine does that itself.
  virtual void sync_wal() = 0;

  /// Writes what memory holds to the data files, durably.
  virtual void checkpoint() = 0;
  /// A checkpoint, and then all other deferred work.
  virtual void settle() { checkpoint(); }
  /// Makes the files as small as the engine can. Only the engines that take `shrink` have it.
  virtual void shrink() {}
  /// Checkpoints that were asked for, and the engine's own.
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
