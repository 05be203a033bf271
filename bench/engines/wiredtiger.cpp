#include <wiredtiger.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <stdexcept>
#include <thread>

#include "engines/registry.h"
#include "engines/wiredtiger_hook.h"
#include "engines/wiredtiger_options.h"

namespace deltaleaf::bench {
namespace {

std::string table_of(TreeId tree) { return std::string("file:") + tree_name(tree) + ".wt"; }

void require(int result) {
  if (result == 0) return;
  throw std::runtime_error(std::string("WiredTiger: ") + wiredtiger_strerror(result));
}

// WiredTiger rolls a transaction back when it meets another, or when its cache is stuck.
template <class Attempt>
int retry(Attempt attempt) {
  int result = attempt();
  if (result != WT_ROLLBACK) return result;
  constexpr double kPatience = 60;
  const Clock::time_point start = Clock::now();
  while ((result = attempt()) == WT_ROLLBACK && seconds_since(start) < kPatience) {
    std::this_thread::yield();
  }
  return result;
}

WT_ITEM item(std::string_view bytes) { return {.data = bytes.data(), .size = bytes.size()}; }

std::string_view view(const WT_ITEM& bytes) {
  return {static_cast<const char*>(bytes.data), bytes.size};
}

struct Closer {
  template <class Handle>
  void operator()(Handle* handle) const {
    handle->close(handle, nullptr);
  }
};

using SessionHandle = std::unique_ptr<WT_SESSION, Closer>;

SessionHandle open_session(WT_CONNECTION& connection) {
  WT_SESSION* session = nullptr;
  require(connection.open_session(&connection, nullptr, nullptr, &session));
  return SessionHandle(session);
}

void set_key(WT_CURSOR* cursor, std::string_view key) {
  // An empty key is refused, and none sorts before this one.
  const WT_ITEM bytes = item(key.empty() ? std::string_view("\0", 1) : key);
  cursor->set_key(cursor, &bytes);
}

std::string_view value_at(WT_CURSOR* cursor) {
  WT_ITEM bytes{};
  require(cursor->get_value(cursor, &bytes));
  return view(bytes);
}

int insert(WT_CURSOR* cursor, std::string_view key, std::string_view value) {
  const WT_ITEM bytes = item(value);
  set_key(cursor, key);
  cursor->set_value(cursor, &bytes);
  return cursor->insert(cursor);
}

int erase(WT_CURSOR* cursor, std::string_view key) {
  set_key(cursor, key);
  const int result = cursor->remove(cursor);
  return result == WT_NOTFOUND ? 0 : result;
}

// Only under snapshot isolation do two additions to one counter conflict.
constexpr const char* kIsolationForAdding = "isolation=snapshot";

int increase(WT_CURSOR* cursor, std::string_view key, std::uint64_t amount) {
  set_key(cursor, key);
  const int result = cursor->search(cursor);
  if (result == WT_NOTFOUND) return insert(cursor, key, encode_counter(amount));
  if (result != 0) return result;
  const std::string sum = encode_counter(decode_counter(value_at(cursor)) + amount);
  const WT_ITEM bytes = item(sum);
  cursor->set_value(cursor, &bytes);
  return cursor->update(cursor);
}

int apply_change(WT_CURSOR* cursor, const Change& change) {
  switch (change.kind) {
    case Change::Kind::remove: return erase(cursor, change.key);
    case Change::Kind::add: return increase(cursor, change.key, decode_counter(change.value));
    case Change::Kind::put: break;
  }
  return insert(cursor, change.key, change.value);
}

class TigerSession final : public Session {
 public:
  TigerSession(WT_CONNECTION& connection, TreeId tree, const bool& sync)
      : session_(open_session(connection)), cursor_(cursor_on(tree)), sync_(sync) {}

  bool get(std::string_view key, Tally& tally) override {
    const int result = retry([&] {
      set_key(cursor_, key);
      return cursor_->search(cursor_);
    });
    if (result == WT_NOTFOUND) return false;
    require(result);
    tally.add(key, value_at(cursor_));
    require(cursor_->reset(cursor_));
    return true;
  }

  void scan(std::string_view from, std::uint64_t limit, Tally& tally) override {
    int result = retry([&] { return seek(from); });
    for (; result == 0; result = cursor_->next(cursor_)) {
      WT_ITEM key{};
      require(cursor_->get_key(cursor_, &key));
      tally.add(view(key), value_at(cursor_));
      if (--limit == 0) break;
    }
    if (result != WT_NOTFOUND) require(result);
    require(cursor_->reset(cursor_));
  }

  // From the start of the table, a cursor would step over the removed keys that are still cached.
  void first(std::string_view floor, Tally& tally) override { scan(floor, 1, tally); }

  void put(std::string_view key, std::string_view value) override {
    commit(sync_, [&] { return insert(cursor_, key, value); });
  }

  void remove(std::string_view key) override {
    commit(sync_, [&] { return erase(cursor_, key); });
  }

  void write(std::span<const Change> changes) override {
    const auto apply_all = [&] {
      for (const Change& change : changes) {
        const int result = apply_change(cursor_on(change.tree), change);
        if (result != 0) return result;
      }
      return 0;
    };
    const bool adds = std::ranges::count(changes, Change::Kind::add, &Change::kind) > 0;
    commit(true, apply_all, adds ? kIsolationForAdding : nullptr);
  }

  void add(std::string_view key, std::uint64_t amount) override {
    commit(true, [&] { return increase(cursor_, key, amount); }, kIsolationForAdding);
  }

  // Truncating drops the pages inside the range unread. With no start, it begins at the first key.
  void expire(std::string_view /*begin*/, std::string_view end) override {
    commit(true, [&] {
      set_key(cursor_, end);
      int side = 0;
      int result = cursor_->search_near(cursor_, &side);
      if (result == 0 && side >= 0) result = cursor_->prev(cursor_);
      if (result != 0) return result == WT_NOTFOUND ? 0 : result;
      return session_->truncate(session_.get(), nullptr, nullptr, cursor_, nullptr);
    });
  }

 private:
  // Outside a transaction each change commits by itself, unsynced, which is the faster way.
  template <class Changes>
  void commit(bool in_transaction, Changes apply, const char* settings = nullptr) {
    WT_SESSION* const session = session_.get();
    require(retry([&] {
      if (!in_transaction) return apply();
      require(session->begin_transaction(session, settings));
      const int result = apply();
      if (result == 0) return session->commit_transaction(session, sync_ ? "sync=on" : nullptr);
      require(session->rollback_transaction(session, nullptr));
      return result;
    }));
  }

  WT_CURSOR* cursor_on(TreeId tree) {
    WT_CURSOR*& cursor = cursors_[tree];
    if (cursor != nullptr) return cursor;
    require(
        session_->open_cursor(session_.get(), table_of(tree).c_str(), nullptr, nullptr, &cursor));
    return cursor;
  }

  int seek(std::string_view key) {
    set_key(cursor_, key);
    int side = 0;
    const int result = cursor_->search_near(cursor_, &side);
    return result == 0 && side < 0 ? cursor_->next(cursor_) : result;
  }

  SessionHandle session_;
  std::map<TreeId, WT_CURSOR*> cursors_;
  /// The one on the session's own tree.
  WT_CURSOR* cursor_;
  const bool& sync_;
};

class TigerEngine final : public Engine {
 public:
  TigerEngine(const EngineConfig& config, Meter& meter)
      : options_(wiredtiger_options(config)), files_(meter, config.direct_io || meter.emulated()) {
    WT_CONNECTION* opened = nullptr;
    require(files_.open(config.place.c_str(), nullptr, options_.connection, &opened));
    connection_.reset(opened);
    const SessionHandle session = open_session(*connection_);
    for (const TreeId tree : config.trees) {
      require(session->create(session.get(), table_of(tree).c_str(), options_.table.c_str()));
    }
  }

  std::unique_ptr<Session> session_on(TreeId tree) override {
    return std::make_unique<TigerSession>(*connection_, tree, sync_);
  }
  void sync_commits(bool on) override { sync_ = on; }

  void sync_wal() override {
    const SessionHandle session = open_session(*connection_);
    require(session->log_flush(session.get(), "sync=on"));
  }

  void checkpoint() override {
    const SessionHandle session = open_session(*connection_);
    require(session->checkpoint(session.get(), nullptr));
    ++checkpoints_;
  }
  [[nodiscard]] std::uint64_t checkpoints() const override { return checkpoints_; }

  void close() override {
    WT_CONNECTION* const connection = connection_.release();
    require(connection->close(connection, nullptr));
  }

  [[nodiscard]] std::string version() const override {
    int major = 0;
    int minor = 0;
    int patch = 0;
    wiredtiger_version(&major, &minor, &patch);
    return dotted_version(major, minor, patch);
  }

  [[nodiscard]] Facts options() const override {
    return {{"connection", options_.connection},
            {"table", options_.table},
            {"direct_io", files_.direct_io}};
  }

 private:
  WiredTigerOptions options_;
  WiredTigerFileSystem files_;
  std::unique_ptr<WT_CONNECTION, Closer> connection_;
  bool sync_ = false;
  std::atomic<std::uint64_t> checkpoints_ = 0;
};

}  // namespace

std::unique_ptr<Engine> open_wiredtiger(const EngineConfig& config, Meter& meter) {
  return std::make_unique<TigerEngine>(config, meter);
}

}  // namespace deltaleaf::bench
