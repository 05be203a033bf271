// The C API: reading and writing records, directly or through a batch, snapshot, transaction or
// loader.
#include "capi/c_api.h"

using namespace deltaleaf;
using namespace deltaleaf::c_api;

struct deltaleaf_batch {
  WriteBatch inner;
};

struct deltaleaf_cursor {
  Cursor inner;
  /// Set if an exception stopped the cursor, which cannot know that itself.
  deltaleaf_code thrown = DELTALEAF_OK;
};

struct deltaleaf_snapshot {
  Snapshot inner;
};

struct deltaleaf_txn {
  Transaction inner;
};

struct deltaleaf_loader {
  BulkLoader inner;
};

namespace {

// These serve each kind of handle that has the call.

template <class Handle>
deltaleaf_code get(Handle* from, deltaleaf_tree tree, deltaleaf_bytes key, deltaleaf_bytes* value) {
  return guard([&] {
    deltaleaf_bytes& copy = output(value);
    const auto found = required(from).inner.get(Tree{tree}, view(key));
    ResultMemory memory;
    if (found) copy = memory.copy(*found);
    memory.release();
    return found.status();
  });
}

template <class Handle>
deltaleaf_code multi_get(Handle* from, deltaleaf_tree tree, const deltaleaf_bytes* keys,
                         std::size_t count, deltaleaf_bytes** values) {
  return guard([&] {
    deltaleaf_bytes*& copies = output(values);
    std::vector<std::string_view> views(count);
    for (std::size_t i = 0; i < count; ++i) views[i] = view((&required(keys))[i]);
    const auto found = required(from).inner.multi_get(Tree{tree}, views);
    ResultMemory memory;
    if (found) copies = memory.copy(*found);
    memory.release();
    return found.status();
  });
}

template <class Handle>
deltaleaf_code open_cursor(Handle* from, const deltaleaf_cursor_options* options,
                           deltaleaf_cursor** cursor) {
  return guard([&] {
    deltaleaf_cursor*& opened = output(cursor);
    CursorOptions converted;
    if (options != nullptr) {
      converted.tree = Tree{options->tree};
      converted.lower_bound = view(options->lower_bound);
      converted.prefix = view(options->prefix);
      const std::string_view upper_bound = view(options->upper_bound);
      if (options->upper_bound.data != nullptr) converted.upper_bound = upper_bound;
    }
    opened = new deltaleaf_cursor{required(from).inner.cursor(converted)};
  });
}

template <class Handle>
deltaleaf_code open_tree(Handle* from, deltaleaf_bytes name, deltaleaf_tree* tree) {
  return guard([&] { return hand_out(required(from).inner.open_tree(view(name)), output(tree)); });
}

template <class Handle>
deltaleaf_code create_tree(Handle* in, deltaleaf_bytes name, deltaleaf_tree* tree) {
  return guard([&] {
    deltaleaf_tree& created = output(tree);
    return hand_out(required(in).inner.create_tree(view(name)), created);
  });
}

template <class Handle>
deltaleaf_code tree_names(Handle* from, deltaleaf_bytes** names, std::size_t* count) {
  return guard([&] {
    deltaleaf_bytes*& copies = output(names);
    std::size_t& copied = output(count);
    const auto found = required(from).inner.tree_names();
    if (found) {
      ResultMemory memory;
      copies = memory.copy(*found);
      copied = found->size();
      memory.release();
    }
    return found.status();
  });
}

template <class Handle>
deltaleaf_code put(Handle* to, deltaleaf_tree tree, deltaleaf_bytes key, deltaleaf_bytes value) {
  return guard([&] { return required(to).inner.put(Tree{tree}, view(key), view(value)); });
}

template <class Handle>
deltaleaf_code remove_key(Handle* from, deltaleaf_tree tree, deltaleaf_bytes key) {
  return guard([&] { return required(from).inner.remove(Tree{tree}, view(key)); });
}

template <class Handle>
deltaleaf_code put(Handle* to, deltaleaf_tree tree, deltaleaf_bytes key, deltaleaf_bytes value,
                   const deltaleaf_expiry* expiry) {
  return guard([&] {
    return required(to).inner.put(Tree{tree}, view(key), view(value), to_expiry(expiry));
  });
}

template <class Handle>
deltaleaf_code merge(Handle* to, deltaleaf_tree tree, deltaleaf_bytes key, deltaleaf_bytes operand,
                     const deltaleaf_expiry* expiry) {
  return guard([&] {
    return required(to).inner.merge(Tree{tree}, view(key), view(operand), to_expiry(expiry));
  });
}

KeyRange to_range(deltaleaf_bytes begin, const deltaleaf_bytes* end) {
  KeyRange range{.begin = std::string(view(begin))};
  if (end != nullptr) range.end = view(*end);
  return range;
}

template <class Handle>
deltaleaf_code remove_range(Handle* from, deltaleaf_tree tree, deltaleaf_bytes begin,
                            const deltaleaf_bytes* end) {
  return guard([&] { return required(from).inner.remove_range(Tree{tree}, to_range(begin, end)); });
}

struct Destination {
  void* buffer;
  std::size_t capacity;
  std::size_t& size;
  bool& found;
};

// The value passes through `value`.
template <class Source>
Status get_into(Source& from, deltaleaf_tree tree, deltaleaf_bytes key, std::string& value,
                const Destination& to) {
  const Result<bool> read = from.get_into(Tree{tree}, view(key), value);
  if (!read || !*read) return read.status();
  to.found = true;
  to.size = value.size();
  if (value.size() > to.capacity) {
    return Error(ErrorCode::too_large,
                 "the value needs a buffer of " + std::to_string(value.size()) + " bytes");
  }
  if (!value.empty()) value.copy(&required(static_cast<char*>(to.buffer)), value.size());
  return {};
}

template <class Move>
deltaleaf_code position(deltaleaf_cursor* cursor, const Move& move) {
  const deltaleaf_code thrown = guard([&] { move(required(cursor).inner); });
  if (cursor == nullptr) return thrown;
  cursor->thrown = thrown;
  return deltaleaf_cursor_valid(cursor) ? DELTALEAF_OK : deltaleaf_cursor_status(cursor);
}

/// As position(), but it leaves a stopped cursor stopped.
template <class Move>
deltaleaf_code step(deltaleaf_cursor* cursor, const Move& move) {
  return deltaleaf_cursor_valid(cursor) ? position(cursor, move) : deltaleaf_cursor_status(cursor);
}

std::int64_t milliseconds_of(std::optional<TimePoint> time) {
  return time ? time->time_since_epoch().count() : 0;
}

}  // namespace

// Writes.

deltaleaf_code deltaleaf_put(deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes key,
                             deltaleaf_bytes value, unsigned flags) {
  return guard([&] {
    return required(db).inner.put(Tree{tree}, view(key), view(value), to_write_options(flags));
  });
}

deltaleaf_code deltaleaf_put_expiring(deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes key,
                                      deltaleaf_bytes value, const deltaleaf_expiry* expiry,
                                      unsigned flags) {
  return guard([&] {
    return required(db).inner.put(Tree{tree}, view(key), view(value),
                                  to_write_options(flags, expiry));
  });
}

deltaleaf_code deltaleaf_merge(deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes key,
                               deltaleaf_bytes operand, const deltaleaf_expiry* expiry,
                               unsigned flags) {
  return guard([&] {
    return required(db).inner.merge(Tree{tree}, view(key), view(operand),
                                    to_write_options(flags, expiry));
  });
}

deltaleaf_code deltaleaf_remove(deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes key,
                                unsigned flags) {
  return guard(
      [&] { return required(db).inner.remove(Tree{tree}, view(key), to_write_options(flags)); });
}

deltaleaf_code deltaleaf_remove_range(deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes begin,
                                      const deltaleaf_bytes* end) {
  return remove_range(db, tree, begin, end);
}

deltaleaf_code deltaleaf_write(deltaleaf_db* db, const deltaleaf_batch* batch, unsigned flags) {
  return guard(
      [&] { return required(db).inner.write(required(batch).inner, to_write_options(flags)); });
}

size_t deltaleaf_max_batch_size(const deltaleaf_db* db) {
  return db != nullptr ? db->inner.max_batch_size() : 0;
}

deltaleaf_code deltaleaf_batch_create(deltaleaf_batch** batch) {
  return guard([&] {
    deltaleaf_batch*& created = output(batch);
    created = new deltaleaf_batch;
  });
}

deltaleaf_code deltaleaf_batch_put(deltaleaf_batch* batch, deltaleaf_tree tree, deltaleaf_bytes key,
                                   deltaleaf_bytes value) {
  return put(batch, tree, key, value);
}

deltaleaf_code deltaleaf_batch_remove(deltaleaf_batch* batch, deltaleaf_tree tree,
                                      deltaleaf_bytes key) {
  return remove_key(batch, tree, key);
}

deltaleaf_code deltaleaf_batch_put_expiring(deltaleaf_batch* batch, deltaleaf_tree tree,
                                            deltaleaf_bytes key, deltaleaf_bytes value,
                                            const deltaleaf_expiry* expiry) {
  return put(batch, tree, key, value, expiry);
}

deltaleaf_code deltaleaf_batch_merge(deltaleaf_batch* batch, deltaleaf_tree tree,
                                     deltaleaf_bytes key, deltaleaf_bytes operand,
                                     const deltaleaf_expiry* expiry) {
  return merge(batch, tree, key, operand, expiry);
}

deltaleaf_code deltaleaf_batch_remove_range(deltaleaf_batch* batch, deltaleaf_tree tree,
                                            deltaleaf_bytes begin, const deltaleaf_bytes* end) {
  return remove_range(batch, tree, begin, end);
}

deltaleaf_code deltaleaf_batch_append(deltaleaf_batch* batch, const deltaleaf_batch* other) {
  return guard([&] { required(batch).inner.append(required(other).inner); });
}

deltaleaf_code deltaleaf_batch_for_each(const deltaleaf_batch* batch,
                                        void (*visit)(void* context,
                                                      const deltaleaf_change* change),
                                        void* context) {
  return guard([&] {
    auto& show = required(visit);
    return required(batch).inner.for_each([&](const WriteBatch::Change& change) {
      const deltaleaf_change flat{
          static_cast<deltaleaf_change_type>(change.type),
          change.tree.id,
          borrow(change.key),
          borrow(change.value),
          change.end ? borrow(*change.end) : deltaleaf_bytes{},
          {change.expiry.ttl.count(), milliseconds_of(change.expiry.expires_at)}};
      show(context, &flat);
    });
  });
}

size_t deltaleaf_batch_size(const deltaleaf_batch* batch) {
  return batch != nullptr ? batch->inner.size() : 0;
}

void deltaleaf_batch_clear(deltaleaf_batch* batch) {
  if (batch != nullptr) batch->inner.clear();
}

void deltaleaf_batch_destroy(deltaleaf_batch* batch) { delete batch; }

// Reads.

deltaleaf_code deltaleaf_get(const deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes key,
                             deltaleaf_bytes* value) {
  return get(db, tree, key, value);
}

deltaleaf_code deltaleaf_get_into(const deltaleaf_db* db, deltaleaf_tree tree, deltaleaf_bytes key,
                                  void* buffer, size_t capacity, size_t* size, bool* found) {
  return guard([&] {
    const Destination to{buffer, capacity, output(size), output(found)};
    return required(db).buffers.lend(
        [&](std::string& value) { return get_into(db->inner, tree, key, value, to); });
  });
}

deltaleaf_code deltaleaf_estimate(const deltaleaf_db* db, deltaleaf_tree tree,
                                  deltaleaf_bytes begin, const deltaleaf_bytes* end, uint64_t* keys,
                                  uint64_t* bytes) {
  return guard([&] {
    output(keys);
    output(bytes);
    const Result<Estimate> estimate = required(db).inner.estimate(Tree{tree}, to_range(begin, end));
    if (estimate) std::tie(*keys, *bytes) = std::pair(estimate->keys, estimate->bytes);
    return estimate.status();
  });
}

deltaleaf_code deltaleaf_multi_get(const deltaleaf_db* db, deltaleaf_tree tree,
                                   const deltaleaf_bytes* keys, size_t count,
                                   deltaleaf_bytes** values) {
  return multi_get(db, tree, keys, count, values);
}

// Cursors.

deltaleaf_code deltaleaf_cursor_create(const deltaleaf_db* db,
                                       const deltaleaf_cursor_options* options,
                                       deltaleaf_cursor** cursor) {
  return open_cursor(db, options, cursor);
}

deltaleaf_code deltaleaf_cursor_seek(deltaleaf_cursor* cursor, deltaleaf_bytes key) {
  return position(cursor, [key](Cursor& inner) { inner.seek(view(key)); });
}

deltaleaf_code deltaleaf_cursor_seek_for_prev(deltaleaf_cursor* cursor, deltaleaf_bytes key) {
  return position(cursor, [key](Cursor& inner) { inner.seek_for_prev(view(key)); });
}

deltaleaf_code deltaleaf_cursor_first(deltaleaf_cursor* cursor) {
  return position(cursor, [](Cursor& inner) { inner.first(); });
}

deltaleaf_code deltaleaf_cursor_last(deltaleaf_cursor* cursor) {
  return position(cursor, [](Cursor& inner) { inner.last(); });
}

deltaleaf_code deltaleaf_cursor_next(deltaleaf_cursor* cursor) {
  return step(cursor, [](Cursor& inner) { inner.next(); });
}

deltaleaf_code deltaleaf_cursor_prev(deltaleaf_cursor* cursor) {
  return step(cursor, [](Cursor& inner) { inner.prev(); });
}

bool deltaleaf_cursor_valid(const deltaleaf_cursor* cursor) {
  return cursor != nullptr && cursor->thrown == DELTALEAF_OK && cursor->inner.valid();
}

deltaleaf_bytes deltaleaf_cursor_key(const deltaleaf_cursor* cursor) {
  return borrow(deltaleaf_cursor_valid(cursor) ? cursor->inner.key() : std::string_view());
}

int64_t deltaleaf_cursor_expires_at_ms(const deltaleaf_cursor* cursor) {
  return deltaleaf_cursor_valid(cursor) ? milliseconds_of(cursor->inner.expires_at()) : 0;
}

deltaleaf_bytes deltaleaf_cursor_value(deltaleaf_cursor* cursor) {
  std::string_view value;
  step(cursor, [&value](const Cursor& inner) { value = inner.value(); });
  return borrow(value);
}

deltaleaf_code deltaleaf_cursor_status(const deltaleaf_cursor* cursor) {
  if (cursor != nullptr && cursor->thrown != DELTALEAF_OK) return cursor->thrown;
  return guard([&] { return required(cursor).inner.status(); });
}

void deltaleaf_cursor_destroy(deltaleaf_cursor* cursor) { delete cursor; }

// Named trees.

deltaleaf_code deltaleaf_create_tree(deltaleaf_db* db, deltaleaf_bytes name, deltaleaf_tree* tree) {
  return create_tree(db, name, tree);
}

deltaleaf_code deltaleaf_open_tree(const deltaleaf_db* db, deltaleaf_bytes name,
                                   deltaleaf_tree* tree) {
  return open_tree(db, name, tree);
}

deltaleaf_code deltaleaf_drop_tree(deltaleaf_db* db, deltaleaf_bytes name) {
  return guard([&] { return required(db).inner.drop_tree(view(name)); });
}

deltaleaf_code deltaleaf_tree_names(const deltaleaf_db* db, deltaleaf_bytes** names,
                                    size_t* count) {
  return tree_names(db, names, count);
}

// Snapshots.

deltaleaf_code deltaleaf_snapshot_create(const deltaleaf_db* db, deltaleaf_snapshot** snapshot) {
  return guard([&] {
    deltaleaf_snapshot*& created = output(snapshot);
    created = new deltaleaf_snapshot{required(db).inner.snapshot()};
  });
}

deltaleaf_code deltaleaf_snapshot_get(const deltaleaf_snapshot* snapshot, deltaleaf_tree tree,
                                      deltaleaf_bytes key, deltaleaf_bytes* value) {
  return get(snapshot, tree, key, value);
}

deltaleaf_code deltaleaf_snapshot_get_into(const deltaleaf_snapshot* snapshot, deltaleaf_tree tree,
                                           deltaleaf_bytes key, void* buffer, size_t capacity,
                                           size_t* size, bool* found) {
  return guard([&] {
    const Destination to{buffer, capacity, output(size), output(found)};
    std::string value;
    return get_into(required(snapshot).inner, tree, key, value, to);
  });
}

deltaleaf_code deltaleaf_snapshot_multi_get(const deltaleaf_snapshot* snapshot, deltaleaf_tree tree,
                                            const deltaleaf_bytes* keys, size_t count,
                                            deltaleaf_bytes** values) {
  return multi_get(snapshot, tree, keys, count, values);
}

deltaleaf_code deltaleaf_snapshot_cursor_create(const deltaleaf_snapshot* snapshot,
                                                const deltaleaf_cursor_options* options,
                                                deltaleaf_cursor** cursor) {
  return open_cursor(snapshot, options, cursor);
}

deltaleaf_code deltaleaf_snapshot_open_tree(const deltaleaf_snapshot* snapshot,
                                            deltaleaf_bytes name, deltaleaf_tree* tree) {
  return open_tree(snapshot, name, tree);
}

deltaleaf_code deltaleaf_snapshot_tree_names(const deltaleaf_snapshot* snapshot,
                                             deltaleaf_bytes** names, size_t* count) {
  return tree_names(snapshot, names, count);
}

void deltaleaf_snapshot_destroy(deltaleaf_snapshot* snapshot) { delete snapshot; }

// Transactions.

deltaleaf_code deltaleaf_txn_create(deltaleaf_db* db, deltaleaf_txn** txn) {
  return guard([&] {
    deltaleaf_txn*& created = output(txn);
    created = new deltaleaf_txn{required(db).inner.begin_transaction()};
  });
}

deltaleaf_code deltaleaf_txn_get(deltaleaf_txn* txn, deltaleaf_tree tree, deltaleaf_bytes key,
                                 deltaleaf_bytes* value) {
  return get(txn, tree, key, value);
}

deltaleaf_code deltaleaf_txn_get_into(deltaleaf_txn* txn, deltaleaf_tree tree, deltaleaf_bytes key,
                                      void* buffer, size_t capacity, size_t* size, bool* found) {
  return guard([&] {
    const Destination to{buffer, capacity, output(size), output(found)};
    std::string value;
    return get_into(required(txn).inner, tree, key, value, to);
  });
}

deltaleaf_code deltaleaf_txn_cursor_create(deltaleaf_txn* txn,
                                           const deltaleaf_cursor_options* options,
                                           deltaleaf_cursor** cursor) {
  return open_cursor(txn, options, cursor);
}

deltaleaf_code deltaleaf_txn_put(deltaleaf_txn* txn, deltaleaf_tree tree, deltaleaf_bytes key,
                                 deltaleaf_bytes value) {
  return put(txn, tree, key, value);
}

deltaleaf_code deltaleaf_txn_remove(deltaleaf_txn* txn, deltaleaf_tree tree, deltaleaf_bytes key) {
  return remove_key(txn, tree, key);
}

deltaleaf_code deltaleaf_txn_put_expiring(deltaleaf_txn* txn, deltaleaf_tree tree,
                                          deltaleaf_bytes key, deltaleaf_bytes value,
                                          const deltaleaf_expiry* expiry) {
  return put(txn, tree, key, value, expiry);
}

deltaleaf_code deltaleaf_txn_merge(deltaleaf_txn* txn, deltaleaf_tree tree, deltaleaf_bytes key,
                                   deltaleaf_bytes operand, const deltaleaf_expiry* expiry) {
  return merge(txn, tree, key, operand, expiry);
}

deltaleaf_code deltaleaf_txn_remove_range(deltaleaf_txn* txn, deltaleaf_tree tree,
                                          deltaleaf_bytes begin, const deltaleaf_bytes* end) {
  return remove_range(txn, tree, begin, end);
}

deltaleaf_code deltaleaf_txn_set_savepoint(deltaleaf_txn* txn) {
  return guard([&] { return required(txn).inner.set_savepoint(); });
}

deltaleaf_code deltaleaf_txn_rollback_to_savepoint(deltaleaf_txn* txn) {
  return guard([&] { return required(txn).inner.rollback_to_savepoint(); });
}

deltaleaf_code deltaleaf_txn_release_savepoint(deltaleaf_txn* txn) {
  return guard([&] { return required(txn).inner.release_savepoint(); });
}

deltaleaf_code deltaleaf_txn_commit(deltaleaf_txn* txn, unsigned flags) {
  return guard([&] { return required(txn).inner.commit(to_write_options(flags)); });
}

void deltaleaf_txn_destroy(deltaleaf_txn* txn) { delete txn; }

// Bulk load.

deltaleaf_code deltaleaf_loader_create(deltaleaf_db* db, deltaleaf_loader** loader) {
  return guard([&] {
    deltaleaf_loader*& created = output(loader);
    return hand_out(required(db).inner.begin_bulk_load(), created);
  });
}

deltaleaf_code deltaleaf_loader_create_tree(deltaleaf_loader* loader, deltaleaf_bytes name,
                                            deltaleaf_tree* tree) {
  return create_tree(loader, name, tree);
}

deltaleaf_code deltaleaf_loader_put(deltaleaf_loader* loader, deltaleaf_tree tree,
                                    deltaleaf_bytes key, deltaleaf_bytes value) {
  return put(loader, tree, key, value);
}

deltaleaf_code deltaleaf_loader_put_expiring(deltaleaf_loader* loader, deltaleaf_tree tree,
                                             deltaleaf_bytes key, deltaleaf_bytes value,
                                             const deltaleaf_expiry* expiry) {
  return put(loader, tree, key, value, expiry);
}

deltaleaf_code deltaleaf_loader_commit(deltaleaf_loader* loader) {
  return guard([&] { return required(loader).inner.commit(); });
}

void deltaleaf_loader_destroy(deltaleaf_loader* loader) { delete loader; }
