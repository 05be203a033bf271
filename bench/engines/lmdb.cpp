#include <lmdb.h>

#include <array>
#include <atomic>
#include <map>
#include <stdexcept>

#include "engines/registry.h"
#include "util/text.h"
#include "util/values.h"

namespace deltaleaf::bench {
namespace {

void require(int result) {
  if (result != 0) throw std::runtime_error(std::string("LMDB: ") + mdb_strerror(result));
}

unsigned flag_for(const std::string& name, const std::string& value) {
  constexpr std::array<unsigned, 4> kFlags = {MDB_WRITEMAP, MDB_NORDAHEAD, MDB_NOMETASYNC,
                                              MDB_NOMEMINIT};
  const unsigned flag =
      kFlags.at(choose(name, {"writemap", "nordahead", "nometasync", "nomeminit"}));
  return parse_switch(value) ? flag : 0;
}

MDB_val item(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.data())}; }

std::string_view view(const MDB_val& bytes) {
  return {static_cast<const char*>(bytes.mv_data), bytes.mv_size};
}

using Txn = std::unique_ptr<MDB_txn, decltype(&mdb_txn_abort)>;

Txn begin(MDB_env* env, unsigned flags) {
  MDB_txn* transaction = nullptr;
  require(mdb_txn_begin(env, nullptr, flags, &transaction));
  return {transaction, mdb_txn_abort};
}

using Tables = std::map<TreeId, MDB_dbi>;

// One read-only transaction and one cursor are renewed for each read, as LMDB advises.
class LmdbSession final : public Session {
 public:
  LmdbSession(MDB_env* env, const Tables& tables, TreeId tree)
      : env_(env), tables_(tables), table_(tables.at(tree)), reader_(begin(env, MDB_RDONLY)) {
    require(mdb_cursor_open(reader_.get(), table_, &cursor_));
    mdb_txn_reset(reader_.get());
  }
  ~LmdbSession() override { mdb_cursor_close(cursor_); }

  bool get(std::string_view key, Tally& tally) override {
    MDB_val wanted = item(key);
    MDB_val value{};
    require(mdb_txn_renew(reader_.get()));
    const int result = mdb_get(reader_.get(), table_, &wanted, &value);
    if (result == 0) tally.add(key, view(value));
    end_read(result);
    return result == 0;
  }

  void scan(std::string_view from, std::uint64_t limit, Tally& tally) override {
    MDB_val key = item(from);
    MDB_val value{};
    require(mdb_txn_renew(reader_.get()));
    require(mdb_cursor_renew(reader_.get(), cursor_));
    int result = mdb_cursor_get(cursor_, &key, &value, from.empty() ? MDB_FIRST : MDB_SET_RANGE);
    for (; result == 0; result = mdb_cursor_get(cursor_, &key, &value, MDB_NEXT)) {
      tally.add(view(key), view(value));
      if (--limit == 0) break;
    }
    end_read(result);
  }

  void first(std::string_view /*floor*/, Tally& tally) override { scan({}, 1, tally); }

  void put(std::string_view key, std::string_view value) override {
    commit([&](MDB_txn* writer) { insert(writer, table_, key, value); });
  }

  void remove(std::string_view key) override {
    commit([&](MDB_txn* writer) { erase(writer, table_, key); });
  }

  void write(std::span<const Change> changes) override {
    commit([&](MDB_txn* writer) {
      for (const Change& change : changes) {
        const MDB_dbi table = tables_.at(change.tree);
        switch (change.kind) {
          case Change::Kind::put: insert(writer, table, change.key, change.value); break;
          case Change::Kind::remove: erase(writer, table, change.key); break;
          case Change::Kind::add:
            increase(writer, table, change.key, decode_counter(change.value));
            break;
        }
      }
    });
  }

  void add(std::string_view key, std::uint64_t amount) override {
    commit([&](MDB_txn* writer) { increase(writer, table_, key, amount); });
  }

  void expire(std::string_view begin, std::string_view end) override {
    commit([&](MDB_txn* writer) {
      MDB_cursor* const cursor = cursor_of(writer, table_);
      MDB_val key = item(begin);
      MDB_val value{};
      int result = mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE);
      for (; result == 0 && view(key) < end;
           result = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) {
        require(mdb_cursor_del(cursor, 0));
      }
      if (result != MDB_NOTFOUND) require(result);
    });
  }

 private:
  // A writer's cursors close with it.
  static MDB_cursor* cursor_of(MDB_txn* writer, MDB_dbi table) {
    MDB_cursor* cursor = nullptr;
    require(mdb_cursor_open(writer, table, &cursor));
    return cursor;
  }

  void end_read(int result) {
    mdb_txn_reset(reader_.get());
    if (result != MDB_NOTFOUND) require(result);
  }

  template <class Changes>
  void commit(Changes apply) {
    Txn writer = begin(env_, 0);
    apply(writer.get());
    require(mdb_txn_commit(writer.release()));
  }

  static void insert(MDB_txn* writer, MDB_dbi table, std::string_view key, std::string_view value) {
    MDB_val key_item = item(key);
    MDB_val value_item = item(value);
    require(mdb_put(writer, table, &key_item, &value_item, 0));
  }

  static void erase(MDB_txn* writer, MDB_dbi table, std::string_view key) {
    MDB_val key_item = item(key);
    const int result = mdb_del(writer, table, &key_item, nullptr);
    if (result != MDB_NOTFOUND) require(result);
  }

  // LMDB has one writer at a time, so nothing comes between the read and the write.
  static void increase(MDB_txn* writer, MDB_dbi table, std::string_view key, std::uint64_t amount) {
    MDB_cursor* const cursor = cursor_of(writer, table);
    MDB_val wanted = item(key);
    MDB_val value{};
    const int result = mdb_cursor_get(cursor, &wanted, &value, MDB_SET);
    if (result != MDB_NOTFOUND) require(result);
    const std::string sum =
        encode_counter(amount + (result == 0 ? decode_counter(view(value)) : 0));
    value = item(sum);
    require(mdb_cursor_put(cursor, &wanted, &value, result == 0 ? MDB_CURRENT : 0));
  }

  MDB_env* env_;
  const Tables& tables_;
  MDB_dbi table_;
  Txn reader_;
  MDB_cursor* cursor_ = nullptr;
};

class LmdbEngine final : public Engine {
 public:
  explicit LmdbEngine(const EngineConfig& config) : map_size_(16 * config.data_bytes + 16 * kGiB) {
    for (const auto& [name, value] : config.own_options) own_flags_ |= flag_for(name, value);
    MDB_env* env = nullptr;
    require(mdb_env_create(&env));
    env_.reset(env);
    require(mdb_env_set_mapsize(env, map_size_));
    require(mdb_env_set_maxreaders(env, config.threads + 32));
    require(mdb_env_set_maxdbs(env, static_cast<MDB_dbi>(config.trees.size())));
    require(mdb_env_open(env, config.place.c_str(), MDB_NOTLS | MDB_NOSYNC | own_flags_, 0644));
    Txn first = begin(env, 0);
    // The unnamed database lists the named ones, so beside them the records need a name too.
    const bool named = config.trees.size() > 1;
    for (const TreeId tree : config.trees) {
      require(
          mdb_dbi_open(first.get(), named ? tree_name(tree) : nullptr, MDB_CREATE, &tables_[tree]));
    }
    require(mdb_txn_commit(first.release()));
  }

  std::unique_ptr<Session> session_on(TreeId tree) override {
    return std::make_unique<LmdbSession>(env_.get(), tables_, tree);
  }
  void sync_commits(bool on) override {
    require(mdb_env_set_flags(env_.get(), MDB_NOSYNC, on ? 0 : 1));
    synced_ = on;
  }
  void sync_wal() override { require(mdb_env_sync(env_.get(), 1)); }
  void checkpoint() override {
    sync_wal();
    ++checkpoints_;
  }
  [[nodiscard]] std::uint64_t checkpoints() const override { return checkpoints_; }
  void close() override {
    sync_wal();
    env_.reset();
  }

  [[nodiscard]] std::string version() const override {
    int major = 0;
    int minor = 0;
    int patch = 0;
    mdb_version(&major, &minor, &patch);
    return dotted_version(major, minor, patch);
  }

  [[nodiscard]] Facts options() const override {
    Facts facts = {{"map_size", map_size_},
                   {"notls", true},
                   {"nosync", !synced_},
                   {"writemap", (own_flags_ & MDB_WRITEMAP) != 0}};
    for (const char* name : {"nordahead", "nometasync", "nomeminit"}) {
      if ((own_flags_ & flag_for(name, "on")) != 0) facts.emplace_back(name, true);
    }
    return facts;
  }

 private:
  std::uint64_t map_size_;
  unsigned own_flags_ = 0;
  std::unique_ptr<MDB_env, decltype(&mdb_env_close)> env_{nullptr, mdb_env_close};
  Tables tables_;
  bool synced_ = false;
  std::atomic<std::uint64_t> checkpoints_ = 0;
};

}  // namespace

std::unique_ptr<Engine> open_lmdb(const EngineConfig& config, Meter& /*meter*/) {
  return std::make_unique<LmdbEngine>(config);
}

void check_lmdb_option(const std::string& name, const std::string& value) { flag_for(name, value); }

}  // namespace deltaleaf::bench
