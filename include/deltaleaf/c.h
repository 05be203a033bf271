/* The C API. Each call does what its C++ namesake does, and deltaleaf/db.h has the contracts.
 *
 * - A call that can fail returns a deltaleaf_code, and deltaleaf_last_error() says more.
 * - Input bytes are copied or used before the call returns.
 * - Handles end with their own function, in any order. Those functions accept NULL.
 * - A pointer that is required but NULL gives DELTALEAF_INVALID_ARGUMENT.
 * - Calls work in exit handlers and in the destructors of statics and threads.
 */
#ifndef DELTALEAF_C_H
#define DELTALEAF_C_H

/* NOLINTBEGIN(modernize-*) */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "deltaleaf/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics ---- */

#define DELTALEAF_BLOCK_SIZE 4096
#define DELTALEAF_MAX_KEY_SIZE 1024
#define DELTALEAF_MAX_LONG_KEY_SIZE 65536
#define DELTALEAF_MAX_VALUE_SIZE 1073741824
#define DELTALEAF_MAX_TREE_NAME_SIZE 511
#define DELTALEAF_MAX_LOG_BLOCKS 8
#define DELTALEAF_MAX_LONG_LOG_BLOCKS 32
#define DELTALEAF_MIN_MEMORY_BUDGET 524288

/* The numbers of deltaleaf::ErrorCode. A missing key is not an error. */
typedef enum deltaleaf_code {
  DELTALEAF_OK = 0,
  DELTALEAF_INVALID_ARGUMENT = 1,
  DELTALEAF_TOO_LARGE = 2,
  DELTALEAF_NOT_FOUND = 3,
  DELTALEAF_NOT_A_STORE = 4,
  DELTALEAF_UNSUPPORTED_FORMAT = 5,
  DELTALEAF_LOCKED = 6,
  DELTALEAF_READ_ONLY = 7,
  DELTALEAF_CONFLICT = 8,
  DELTALEAF_NO_SPACE = 9,
  DELTALEAF_IO = 10,
  DELTALEAF_CORRUPTION = 11,
  DELTALEAF_CLOSED = 12,
  DELTALEAF_OUT_OF_MEMORY = 13,
  DELTALEAF_MERGE_FAILED = 14
} deltaleaf_code;

/* Any bytes. `data` may be NULL if `size` is 0. */
typedef struct deltaleaf_bytes {
  const char* data;
  size_t size;
} deltaleaf_bytes;

static inline deltaleaf_bytes deltaleaf_bytes_of(const void* data, size_t size) {
  deltaleaf_bytes bytes = {(const char*)data, size};
  return bytes;
}

/* A C string, without its zero byte. */
static inline deltaleaf_bytes deltaleaf_text(const char* text) {
  return deltaleaf_bytes_of(text, strlen(text));
}

typedef uint32_t deltaleaf_tree;
#define DELTALEAF_DEFAULT_TREE 0u

/* Flags for writes. */
#define DELTALEAF_SYNC 0u
#define DELTALEAF_NO_SYNC 1u

typedef struct deltaleaf_db deltaleaf_db;
typedef struct deltaleaf_batch deltaleaf_batch;
typedef struct deltaleaf_cursor deltaleaf_cursor;
typedef struct deltaleaf_snapshot deltaleaf_snapshot;
typedef struct deltaleaf_txn deltaleaf_txn;
typedef struct deltaleaf_loader deltaleaf_loader;
typedef struct deltaleaf_device deltaleaf_device;

DELTALEAF_API const char* deltaleaf_version(void);
/* Such as "no_space". */
DELTALEAF_API const char* deltaleaf_code_name(deltaleaf_code code);
/* The message of this thread's last failed call. It lasts until the next one fails. */
DELTALEAF_API const char* deltaleaf_last_error(void);
/* Frees a value's `data`, an array or a report that a call handed out, with all that it points to.
 * Bytes handed out that way are followed by a zero byte, which `size` does not count. */
DELTALEAF_API void deltaleaf_free(const void* result);

/* ---- Merges and expiry ---- */

/* As deltaleaf::Expiry. Calls that take one accept NULL, which like all zeros means the tree's
 * default. Times are milliseconds, and a point in time counts them from 1970. */
typedef struct deltaleaf_expiry {
  int64_t ttl_ms;
  int64_t expires_at_ms;
} deltaleaf_expiry;

/* As a time to live: for ever. */
#define DELTALEAF_NO_EXPIRY INT64_MAX

typedef struct deltaleaf_merge_result deltaleaf_merge_result;

/* As deltaleaf::MergeOperator. Without `apply`, the name is that of a built-in one. */
typedef struct deltaleaf_merge_operator {
  const char* name;
  /* `value` is NULL for a missing key. It calls deltaleaf_merge_result_set(), or returns false. */
  bool (*apply)(void* context, deltaleaf_bytes key, const deltaleaf_bytes* value,
                deltaleaf_bytes operand, deltaleaf_merge_result* result);
  /* It must last until the store is closed. */
  void* context;
  bool is_associative;
  size_t operand_size;
} deltaleaf_merge_operator;

#define DELTALEAF_MERGE_ADD "deltaleaf.add"
#define DELTALEAF_MERGE_MIN "deltaleaf.min"
#define DELTALEAF_MERGE_MAX "deltaleaf.max"
#define DELTALEAF_MERGE_APPEND "deltaleaf.append"

DELTALEAF_API deltaleaf_code deltaleaf_merge_result_set(deltaleaf_merge_result* result,
                                                        deltaleaf_bytes value);

/* As deltaleaf::TreeOptions. */
typedef struct deltaleaf_tree_options {
  /* Empty for the default tree. */
  deltaleaf_bytes name;
  /* With a NULL name there is none. */
  deltaleaf_merge_operator merge_operator;
  int64_t ttl_ms;
  /* Room for later options. Leave it zero. */
  uint64_t reserved[4];
} deltaleaf_tree_options;

/* ---- Opening and closing ---- */

/* As deltaleaf::Compression. */
enum { DELTALEAF_COMPRESSION_NONE, DELTALEAF_COMPRESSION_ZSTD, DELTALEAF_COMPRESSION_LZ4 };
enum { DELTALEAF_TWIG_LOGS_AUTOMATIC, DELTALEAF_TWIG_LOGS_ALWAYS, DELTALEAF_TWIG_LOGS_NEVER };

/* As deltaleaf::Runtime. Its stores keep it alive, so the handle may be destroyed at any time. */
typedef struct deltaleaf_runtime deltaleaf_runtime;

typedef struct deltaleaf_runtime_stats {
  uint64_t stores, threads;
  uint64_t memory_budget, memory_used, memory_peak, memory_deltas, memory_cache;
  uint64_t reserved[9];
} deltaleaf_runtime_stats;

/* For either number, 0 means the default. */
DELTALEAF_API deltaleaf_code deltaleaf_runtime_create(size_t memory_budget, unsigned threads,
                                                      deltaleaf_runtime** runtime);
DELTALEAF_API deltaleaf_code deltaleaf_runtime_get_stats(const deltaleaf_runtime* runtime,
                                                         deltaleaf_runtime_stats* stats);
DELTALEAF_API void deltaleaf_runtime_destroy(deltaleaf_runtime* runtime);

/* As deltaleaf::Event. */
enum {
  DELTALEAF_EVENT_STALL = 1,
  DELTALEAF_EVENT_DEVICE_FULL = 2,
  DELTALEAF_EVENT_DAMAGE = 3,
  DELTALEAF_EVENT_READ_ONLY = 4
};

typedef struct deltaleaf_event {
  int kind;
  const char* message;
  uint64_t duration_ns;
} deltaleaf_event;

/* As deltaleaf::Options. Start from deltaleaf_default_options(). */
typedef struct deltaleaf_options {
  size_t memory_budget;
  size_t page_size;
  unsigned log_blocks;
  bool delta_buffer;
  bool wal;
  uint64_t wal_size;
  uint32_t sync_interval_ms;
  uint64_t reserve_size;
  bool read_only;
  bool create_if_missing;
  bool erase_device;
  bool direct_io;
  bool io_uring;
  unsigned flush_threads;
  /* The permissions of a new store's file, less the umask. 0 means 0644. */
  uint64_t file_mode;
  /* Not 0: a store of an older format is refused for writing, and not upgraded. */
  uint64_t keep_format;
  /* Not 0: freed blocks of a file are not overwritten with zeros. */
  uint64_t keep_freed_blocks;
  /* A DELTALEAF_TWIG_LOGS_ value. */
  uint64_t twig_logs;
  /* 0 means DELTALEAF_MAX_KEY_SIZE. */
  size_t max_key_size;
  const deltaleaf_tree_options* trees;
  size_t tree_count;
  /* Milliseconds since 1970. NULL means the system's clock. */
  int64_t (*clock)(void* context);
  void* clock_context;
  /* A DELTALEAF_COMPRESSION_ value, for a new store. */
  uint64_t compression;
  /* With one, memory_budget and flush_threads are ignored. */
  const deltaleaf_runtime* runtime;
  /* Not 0: commits without a sync outlive a killed process. */
  uint64_t survive_process_death;
  /* As deltaleaf::EventHandler. The event lasts for the call. */
  void (*on_event)(void* context, const deltaleaf_event* event);
  void* event_context;
  /* Room for later options, so that the size never changes. Leave it zero. */
  uint64_t reserved[2];
} deltaleaf_options;

DELTALEAF_API deltaleaf_options deltaleaf_default_options(void);

/* NULL options mean the defaults, here and below. */
DELTALEAF_API deltaleaf_code deltaleaf_open(const char* path, const deltaleaf_options* options,
                                            deltaleaf_db** db);
DELTALEAF_API deltaleaf_code deltaleaf_open_device(const deltaleaf_device* device,
                                                   const deltaleaf_options* options,
                                                   deltaleaf_db** db);
/* Moves a read-only store on to the writer's newest commits. */
DELTALEAF_API deltaleaf_code deltaleaf_refresh(deltaleaf_db* db);
/* Frees the handle even if it fails. Cursors and the like then give DELTALEAF_CLOSED. */
DELTALEAF_API deltaleaf_code deltaleaf_close(deltaleaf_db* db);

/* ---- Writes ---- */

DELTALEAF_API deltaleaf_code deltaleaf_put(deltaleaf_db* db, deltaleaf_tree tree,
                                           deltaleaf_bytes key, deltaleaf_bytes value,
                                           unsigned flags);
DELTALEAF_API deltaleaf_code deltaleaf_put_expiring(deltaleaf_db* db, deltaleaf_tree tree,
                                                    deltaleaf_bytes key, deltaleaf_bytes value,
                                                    const deltaleaf_expiry* expiry, unsigned flags);
DELTALEAF_API deltaleaf_code deltaleaf_merge(deltaleaf_db* db, deltaleaf_tree tree,
                                             deltaleaf_bytes key, deltaleaf_bytes operand,
                                             const deltaleaf_expiry* expiry, unsigned flags);
DELTALEAF_API deltaleaf_code deltaleaf_remove(deltaleaf_db* db, deltaleaf_tree tree,
                                              deltaleaf_bytes key, unsigned flags);
/* Removes begin <= key < *end. With a NULL `end` it runs to the last key. */
DELTALEAF_API deltaleaf_code deltaleaf_remove_range(deltaleaf_db* db, deltaleaf_tree tree,
                                                    deltaleaf_bytes begin,
                                                    const deltaleaf_bytes* end);
DELTALEAF_API deltaleaf_code deltaleaf_write(deltaleaf_db* db, const deltaleaf_batch* batch,
                                             unsigned flags);
DELTALEAF_API size_t deltaleaf_max_batch_size(const deltaleaf_db* db);

DELTALEAF_API deltaleaf_code deltaleaf_batch_create(deltaleaf_batch** batch);
DELTALEAF_API deltaleaf_code deltaleaf_batch_put(deltaleaf_batch* batch, deltaleaf_tree tree,
                                                 deltaleaf_bytes key, deltaleaf_bytes value);
DELTALEAF_API deltaleaf_code deltaleaf_batch_remove(deltaleaf_batch* batch, deltaleaf_tree tree,
                                                    deltaleaf_bytes key);
DELTALEAF_API deltaleaf_code deltaleaf_batch_put_expiring(deltaleaf_batch* batch,
                                                          deltaleaf_tree tree, deltaleaf_bytes key,
                                                          deltaleaf_bytes value,
                                                          const deltaleaf_expiry* expiry);
DELTALEAF_API deltaleaf_code deltaleaf_batch_merge(deltaleaf_batch* batch, deltaleaf_tree tree,
                                                   deltaleaf_bytes key, deltaleaf_bytes operand,
                                                   const deltaleaf_expiry* expiry);
DELTALEAF_API deltaleaf_code deltaleaf_batch_remove_range(deltaleaf_batch* batch,
                                                          deltaleaf_tree tree,
                                                          deltaleaf_bytes begin,
                                                          const deltaleaf_bytes* end);
DELTALEAF_API deltaleaf_code deltaleaf_batch_append(deltaleaf_batch* batch,
                                                    const deltaleaf_batch* other);

typedef enum deltaleaf_change_type {
  DELTALEAF_CHANGE_PUT = 0,
  DELTALEAF_CHANGE_REMOVE = 1,
  DELTALEAF_CHANGE_MERGE = 2,
  DELTALEAF_CHANGE_REMOVE_RANGE = 3
} deltaleaf_change_type;

/* As deltaleaf::WriteBatch::Change. A range without an end has NULL data there. */
typedef struct deltaleaf_change {
  deltaleaf_change_type type;
  deltaleaf_tree tree;
  deltaleaf_bytes key, value, end;
  deltaleaf_expiry expiry;
} deltaleaf_change;

DELTALEAF_API deltaleaf_code deltaleaf_batch_for_each(const deltaleaf_batch* batch,
                                                      void (*visit)(void* context,
                                                                    const deltaleaf_change* change),
                                                      void* context);
DELTALEAF_API size_t deltaleaf_batch_size(const deltaleaf_batch* batch);
DELTALEAF_API void deltaleaf_batch_clear(deltaleaf_batch* batch);
DELTALEAF_API void deltaleaf_batch_destroy(deltaleaf_batch* batch);

/* ---- Reads ---- */

/* `value->data` is NULL if the key is missing. Otherwise pass it to deltaleaf_free(). */
DELTALEAF_API deltaleaf_code deltaleaf_get(const deltaleaf_db* db, deltaleaf_tree tree,
                                           deltaleaf_bytes key, deltaleaf_bytes* value);
/* Copies the value to the caller's buffer and sets `*size`. If it does not fit, the result is
 * DELTALEAF_TOO_LARGE, and `*size` is the room that it needs. */
DELTALEAF_API deltaleaf_code deltaleaf_get_into(const deltaleaf_db* db, deltaleaf_tree tree,
                                                deltaleaf_bytes key, void* buffer, size_t capacity,
                                                size_t* size, bool* found);
/* `*values` gets `count` values, with NULL data for missing keys. Free the array alone. */
DELTALEAF_API deltaleaf_code deltaleaf_multi_get(const deltaleaf_db* db, deltaleaf_tree tree,
                                                 const deltaleaf_bytes* keys, size_t count,
                                                 deltaleaf_bytes** values);

/* With a NULL `end` the range runs to the last key. */
DELTALEAF_API deltaleaf_code deltaleaf_estimate(const deltaleaf_db* db, deltaleaf_tree tree,
                                                deltaleaf_bytes begin, const deltaleaf_bytes* end,
                                                uint64_t* keys, uint64_t* bytes);

/* All zeros mean the whole default tree. */
typedef struct deltaleaf_cursor_options {
  deltaleaf_tree tree;
  /* Inclusive. */
  deltaleaf_bytes lower_bound;
  /* Exclusive. With NULL data there is none. */
  deltaleaf_bytes upper_bound;
  deltaleaf_bytes prefix;
  /* Room for later options. Leave it zero. */
  uint64_t reserved[4];
} deltaleaf_cursor_options;

DELTALEAF_API deltaleaf_code deltaleaf_cursor_create(const deltaleaf_db* db,
                                                     const deltaleaf_cursor_options* options,
                                                     deltaleaf_cursor** cursor);
/* Each move returns the cursor's status. Passing either end is not an error. */
DELTALEAF_API deltaleaf_code deltaleaf_cursor_seek(deltaleaf_cursor* cursor, deltaleaf_bytes key);
DELTALEAF_API deltaleaf_code deltaleaf_cursor_seek_for_prev(deltaleaf_cursor* cursor,
                                                            deltaleaf_bytes key);
DELTALEAF_API deltaleaf_code deltaleaf_cursor_first(deltaleaf_cursor* cursor);
DELTALEAF_API deltaleaf_code deltaleaf_cursor_last(deltaleaf_cursor* cursor);
DELTALEAF_API deltaleaf_code deltaleaf_cursor_next(deltaleaf_cursor* cursor);
DELTALEAF_API deltaleaf_code deltaleaf_cursor_prev(deltaleaf_cursor* cursor);
DELTALEAF_API bool deltaleaf_cursor_valid(const deltaleaf_cursor* cursor);
/* The cursor owns these bytes until it moves. No zero byte follows them. */
DELTALEAF_API deltaleaf_bytes deltaleaf_cursor_key(const deltaleaf_cursor* cursor);
/* 0 for a record that does not expire. */
DELTALEAF_API int64_t deltaleaf_cursor_expires_at_ms(const deltaleaf_cursor* cursor);
/* If the value cannot be read or merged, this is empty, and the cursor stops with the error. */
DELTALEAF_API deltaleaf_bytes deltaleaf_cursor_value(deltaleaf_cursor* cursor);
DELTALEAF_API deltaleaf_code deltaleaf_cursor_status(const deltaleaf_cursor* cursor);
DELTALEAF_API void deltaleaf_cursor_destroy(deltaleaf_cursor* cursor);

/* ---- Named trees ---- */

DELTALEAF_API deltaleaf_code deltaleaf_create_tree(deltaleaf_db* db, deltaleaf_bytes name,
                                                   deltaleaf_tree* tree);
/* The options have the tree's name. */
DELTALEAF_API deltaleaf_code deltaleaf_create_tree_with_options(
    deltaleaf_db* db, const deltaleaf_tree_options* options, deltaleaf_tree* tree);
/* Pass the name's data to deltaleaf_free(). */
DELTALEAF_API deltaleaf_code deltaleaf_merge_operator_name(const deltaleaf_db* db,
                                                           deltaleaf_tree tree,
                                                           deltaleaf_bytes* name);
DELTALEAF_API deltaleaf_code deltaleaf_open_tree(const deltaleaf_db* db, deltaleaf_bytes name,
                                                 deltaleaf_tree* tree);
DELTALEAF_API deltaleaf_code deltaleaf_drop_tree(deltaleaf_db* db, deltaleaf_bytes name);
/* Free the array alone. */
DELTALEAF_API deltaleaf_code deltaleaf_tree_names(const deltaleaf_db* db, deltaleaf_bytes** names,
                                                  size_t* count);

/* ---- Snapshots ---- */

DELTALEAF_API deltaleaf_code deltaleaf_snapshot_create(const deltaleaf_db* db,
                                                       deltaleaf_snapshot** snapshot);
DELTALEAF_API deltaleaf_code deltaleaf_snapshot_get(const deltaleaf_snapshot* snapshot,
                                                    deltaleaf_tree tree, deltaleaf_bytes key,
                                                    deltaleaf_bytes* value);
DELTALEAF_API deltaleaf_code deltaleaf_snapshot_get_into(const deltaleaf_snapshot* snapshot,
                                                         deltaleaf_tree tree, deltaleaf_bytes key,
                                                         void* buffer, size_t capacity,
                                                         size_t* size, bool* found);
DELTALEAF_API deltaleaf_code deltaleaf_snapshot_multi_get(const deltaleaf_snapshot* snapshot,
                                                          deltaleaf_tree tree,
                                                          const deltaleaf_bytes* keys, size_t count,
                                                          deltaleaf_bytes** values);
DELTALEAF_API deltaleaf_code deltaleaf_snapshot_cursor_create(
    const deltaleaf_snapshot* snapshot, const deltaleaf_cursor_options* options,
    deltaleaf_cursor** cursor);
DELTALEAF_API deltaleaf_code deltaleaf_snapshot_open_tree(const deltaleaf_snapshot* snapshot,
                                                          deltaleaf_bytes name,
                                                          deltaleaf_tree* tree);
DELTALEAF_API deltaleaf_code deltaleaf_snapshot_tree_names(const deltaleaf_snapshot* snapshot,
                                                           deltaleaf_bytes** names, size_t* count);
DELTALEAF_API void deltaleaf_snapshot_destroy(deltaleaf_snapshot* snapshot);

/* ---- Transactions ---- */

DELTALEAF_API deltaleaf_code deltaleaf_txn_create(deltaleaf_db* db, deltaleaf_txn** txn);
DELTALEAF_API deltaleaf_code deltaleaf_txn_get(deltaleaf_txn* txn, deltaleaf_tree tree,
                                               deltaleaf_bytes key, deltaleaf_bytes* value);
DELTALEAF_API deltaleaf_code deltaleaf_txn_get_into(deltaleaf_txn* txn, deltaleaf_tree tree,
                                                    deltaleaf_bytes key, void* buffer,
                                                    size_t capacity, size_t* size, bool* found);
DELTALEAF_API deltaleaf_code deltaleaf_txn_cursor_create(deltaleaf_txn* txn,
                                                         const deltaleaf_cursor_options* options,
                                                         deltaleaf_cursor** cursor);
DELTALEAF_API deltaleaf_code deltaleaf_txn_put(deltaleaf_txn* txn, deltaleaf_tree tree,
                                               deltaleaf_bytes key, deltaleaf_bytes value);
DELTALEAF_API deltaleaf_code deltaleaf_txn_remove(deltaleaf_txn* txn, deltaleaf_tree tree,
                                                  deltaleaf_bytes key);
DELTALEAF_API deltaleaf_code deltaleaf_txn_put_expiring(deltaleaf_txn* txn, deltaleaf_tree tree,
                                                        deltaleaf_bytes key, deltaleaf_bytes value,
                                                        const deltaleaf_expiry* expiry);
DELTALEAF_API deltaleaf_code deltaleaf_txn_merge(deltaleaf_txn* txn, deltaleaf_tree tree,
                                                 deltaleaf_bytes key, deltaleaf_bytes operand,
                                                 const deltaleaf_expiry* expiry);
DELTALEAF_API deltaleaf_code deltaleaf_txn_remove_range(deltaleaf_txn* txn, deltaleaf_tree tree,
                                                        deltaleaf_bytes begin,
                                                        const deltaleaf_bytes* end);
DELTALEAF_API deltaleaf_code deltaleaf_txn_set_savepoint(deltaleaf_txn* txn);
DELTALEAF_API deltaleaf_code deltaleaf_txn_rollback_to_savepoint(deltaleaf_txn* txn);
DELTALEAF_API deltaleaf_code deltaleaf_txn_release_savepoint(deltaleaf_txn* txn);
/* On DELTALEAF_CONFLICT, run a new transaction. Destroy the handle afterwards in any case. */
DELTALEAF_API deltaleaf_code deltaleaf_txn_commit(deltaleaf_txn* txn, unsigned flags);
/* Rolls back what was not committed. */
DELTALEAF_API void deltaleaf_txn_destroy(deltaleaf_txn* txn);

/* ---- Bulk load ---- */

DELTALEAF_API deltaleaf_code deltaleaf_loader_create(deltaleaf_db* db, deltaleaf_loader** loader);
DELTALEAF_API deltaleaf_code deltaleaf_loader_create_tree(deltaleaf_loader* loader,
                                                          deltaleaf_bytes name,
                                                          deltaleaf_tree* tree);
DELTALEAF_API deltaleaf_code deltaleaf_loader_put(deltaleaf_loader* loader, deltaleaf_tree tree,
                                                  deltaleaf_bytes key, deltaleaf_bytes value);
DELTALEAF_API deltaleaf_code deltaleaf_loader_put_expiring(deltaleaf_loader* loader,
                                                           deltaleaf_tree tree, deltaleaf_bytes key,
                                                           deltaleaf_bytes value,
                                                           const deltaleaf_expiry* expiry);
DELTALEAF_API deltaleaf_code deltaleaf_loader_commit(deltaleaf_loader* loader);
/* Undoes a load that was not committed. */
DELTALEAF_API void deltaleaf_loader_destroy(deltaleaf_loader* loader);

/* ---- Upkeep ---- */

/* Calls that take one accept NULL. */
typedef struct deltaleaf_progress {
  void (*report)(void* context, uint64_t done_bytes, uint64_t total_bytes);
  void* context;
} deltaleaf_progress;

DELTALEAF_API deltaleaf_code deltaleaf_sync(deltaleaf_db* db);
DELTALEAF_API deltaleaf_code deltaleaf_checkpoint(deltaleaf_db* db);
DELTALEAF_API deltaleaf_code deltaleaf_backup(const deltaleaf_db* db, const char* copy,
                                              const deltaleaf_progress* progress);
DELTALEAF_API deltaleaf_code deltaleaf_backup_to_device(const deltaleaf_db* db,
                                                        const deltaleaf_device* copy,
                                                        const deltaleaf_progress* progress);
/* The copy has this DELTALEAF_COMPRESSION_ layout, in place of the store's own. */
DELTALEAF_API deltaleaf_code deltaleaf_backup_as(const deltaleaf_db* db, uint64_t compression,
                                                 const char* copy,
                                                 const deltaleaf_progress* progress);
DELTALEAF_API deltaleaf_code deltaleaf_compact(deltaleaf_db* db,
                                               const deltaleaf_progress* progress);
DELTALEAF_API deltaleaf_code deltaleaf_shrink(deltaleaf_db* db, const deltaleaf_progress* progress);

/* As deltaleaf::Stats, with a group's name before each of its fields. */
typedef struct deltaleaf_stats {
  uint32_t format_version, page_size, log_blocks;
  char io_path[64];
  bool read_only, out_of_space;
  uint64_t commits, user_bytes;
  uint64_t written_log, written_page, written_large_value, written_wal, written_metadata;
  uint64_t device_bytes_read, device_reads, device_writes, device_flushes;
  uint64_t log_appends, rebases, checkpoints, cuts, write_stalls, cache_hits, cache_misses;
  uint64_t leaves, page_bytes, open_snapshots;
  uint64_t memory_budget, memory_used, memory_peak, memory_deltas, memory_cache;
  uint64_t space_total, space_live, space_held_by_snapshots, space_held_by_checkpoint;
  uint64_t space_wal, space_reserve, space_free;
  uint64_t deltas_skipped, twig_log_appends, twig_log_drains, format_version_at_open;
  uint64_t operands_read, records_expired, max_key_size, compression;
  uint64_t stalls_memory_ns, stalls_wal_ns, stalls_space_ns, stalls_exclusive_ns;
  /* Room for later counters. */
  uint64_t reserved[20];
} deltaleaf_stats;

DELTALEAF_API deltaleaf_code deltaleaf_get_stats(const deltaleaf_db* db, deltaleaf_stats* stats);
/* Stats::file_system_note, which is mostly empty. Pass it to deltaleaf_free(). */
DELTALEAF_API deltaleaf_code deltaleaf_file_system_note(const deltaleaf_db* db, char** note);
/* Db::stats_with_trees as in deltaleaf/metrics.h, histograms included. Pass the text to
 * deltaleaf_free(). Each of `names` is its store's label; with NULL there are no such labels. */
DELTALEAF_API deltaleaf_code deltaleaf_stats_json(const deltaleaf_db* db, char** text);
DELTALEAF_API deltaleaf_code deltaleaf_stats_prometheus(deltaleaf_db* const* stores,
                                                        const char* const* names, size_t count,
                                                        char** text);

/* ---- Reports, as in deltaleaf/reports.h. Pass each to deltaleaf_free(). ---- */

typedef struct deltaleaf_verify_report {
  uint64_t inner_nodes, leaves, records, large_values;
  const deltaleaf_bytes* damage;
  size_t damage_count;
} deltaleaf_verify_report;

/* `report` may be NULL. It is filled on DELTALEAF_CORRUPTION too. */
DELTALEAF_API deltaleaf_code deltaleaf_verify(const deltaleaf_db* db,
                                              const deltaleaf_progress* progress,
                                              deltaleaf_verify_report** report);

typedef struct deltaleaf_lost_range {
  deltaleaf_bytes tree;
  deltaleaf_bytes begin;
  /* With NULL data, the range runs to the last key. */
  deltaleaf_bytes end;
  deltaleaf_bytes cause;
} deltaleaf_lost_range;

typedef struct deltaleaf_salvage_report {
  uint64_t records_copied;
  const deltaleaf_lost_range* lost;
  size_t lost_count;
  const deltaleaf_bytes* notes;
  size_t note_count;
} deltaleaf_salvage_report;

DELTALEAF_API deltaleaf_code deltaleaf_salvage(const char* store, const char* copy,
                                               const deltaleaf_options* options,
                                               const deltaleaf_progress* progress,
                                               deltaleaf_salvage_report** report);

typedef struct deltaleaf_extent_record {
  deltaleaf_bytes tree;
  deltaleaf_bytes key;
  /* NULL data for a remove, for a large value, and for operands with no value under them. */
  deltaleaf_bytes value;
  uint64_t large_value_size;
} deltaleaf_extent_record;

typedef struct deltaleaf_extent_part {
  uint64_t block, size, used_bytes, zero_bytes;
  const deltaleaf_extent_record* records;
  size_t record_count;
} deltaleaf_extent_part;

typedef struct deltaleaf_extent_report {
  deltaleaf_extent_part page;
  const deltaleaf_extent_part* log;
  size_t log_count;
  uint32_t unused_log_blocks;
  const deltaleaf_extent_part* twig_log;
  size_t twig_log_count;
} deltaleaf_extent_report;

DELTALEAF_API deltaleaf_code deltaleaf_inspect(const deltaleaf_db* db, deltaleaf_tree tree,
                                               deltaleaf_bytes key,
                                               deltaleaf_extent_report** report);

/* ---- Incremental backups and streams, as in deltaleaf/backups.h ---- */

/* Pass it, or an array of them, to deltaleaf_free(). */
typedef struct deltaleaf_backup_info {
  uint64_t id;
  /* In milliseconds since 1970. */
  int64_t made_at_ms;
  uint64_t bytes, added_bytes;
  /* Mostly empty. */
  deltaleaf_bytes damage;
} deltaleaf_backup_info;

enum { DELTALEAF_BACKUP_FULL = 1, DELTALEAF_BACKUP_ADOPT = 2 };

/* Here and below, `info` and `freed_bytes` may be NULL. */
DELTALEAF_API deltaleaf_code deltaleaf_add_backup(const deltaleaf_db* db, const char* folder,
                                                  unsigned flags,
                                                  const deltaleaf_progress* progress,
                                                  deltaleaf_backup_info** info);
DELTALEAF_API deltaleaf_code deltaleaf_list_backups(const char* folder,
                                                    deltaleaf_backup_info** backups, size_t* count);
DELTALEAF_API deltaleaf_code deltaleaf_prune_backups(const char* folder, uint64_t keep,
                                                     uint64_t* freed_bytes);
DELTALEAF_API deltaleaf_code deltaleaf_remove_backup(const char* folder, uint64_t id,
                                                     uint64_t* freed_bytes);

/* Pass it to deltaleaf_free(). */
typedef struct deltaleaf_backup_verify_report {
  uint64_t backups, files, bytes;
  const deltaleaf_bytes* damage;
  size_t damage_count;
  const uint64_t* damaged_ids;
  size_t damaged_id_count;
} deltaleaf_backup_verify_report;

/* `report` may be NULL. It is filled on DELTALEAF_CORRUPTION too. */
DELTALEAF_API deltaleaf_code deltaleaf_verify_backups(const char* folder, uint64_t id,
                                                      const deltaleaf_progress* progress,
                                                      deltaleaf_backup_verify_report** report);

/* All zeros, or NULL, are the defaults. */
typedef struct deltaleaf_restore_options {
  uint64_t id;
  bool replace;
  /* With `convert`, the store gets this DELTALEAF_COMPRESSION_ layout. */
  bool convert;
  uint64_t compression;
  /* Room for later options. Leave it zero. */
  uint64_t reserved[4];
} deltaleaf_restore_options;

DELTALEAF_API deltaleaf_code deltaleaf_restore_backup(const char* folder, const char* store,
                                                      const deltaleaf_restore_options* options,
                                                      const deltaleaf_progress* progress,
                                                      deltaleaf_backup_info** info);
DELTALEAF_API deltaleaf_code deltaleaf_restore_backup_to_device(
    const char* folder, const deltaleaf_device* store, const deltaleaf_restore_options* options,
    const deltaleaf_progress* progress, deltaleaf_backup_info** info);

/* The first takes all of the bytes. The second sets `count`, which is 0 only at the end. Any code
 * but DELTALEAF_OK ends the call with that code. */
typedef deltaleaf_code (*deltaleaf_stream_write)(void* context, deltaleaf_bytes bytes);
typedef deltaleaf_code (*deltaleaf_stream_read)(void* context, char* buffer, size_t capacity,
                                                size_t* count);

DELTALEAF_API deltaleaf_code deltaleaf_write_backup_stream(const deltaleaf_db* db,
                                                           deltaleaf_stream_write write,
                                                           void* context,
                                                           const deltaleaf_progress* progress);
DELTALEAF_API deltaleaf_code deltaleaf_restore_backup_stream(
    deltaleaf_stream_read read, void* context, const char* store,
    const deltaleaf_restore_options* options, const deltaleaf_progress* progress);
DELTALEAF_API deltaleaf_code deltaleaf_restore_backup_stream_to_device(
    deltaleaf_stream_read read, void* context, const deltaleaf_device* store,
    const deltaleaf_restore_options* options, const deltaleaf_progress* progress);

/* ---- Devices ---- */

/* `count` blocks from `block` on. A write must not change `data`, and a trim has none. */
typedef struct deltaleaf_request {
  uint64_t block;
  uint64_t count;
  void* data;
} deltaleaf_request;

/* As deltaleaf::Device. Many threads call these at once. The last three may be NULL. */
typedef struct deltaleaf_device_ops {
  deltaleaf_code (*read)(void* context, const deltaleaf_request* requests, size_t count);
  deltaleaf_code (*write)(void* context, const deltaleaf_request* requests, size_t count);
  deltaleaf_code (*flush)(void* context);
  uint64_t (*block_count)(void* context);
  deltaleaf_code (*trim)(void* context, const deltaleaf_request* requests, size_t count);
  deltaleaf_code (*resize)(void* context, uint64_t blocks);
  /* Called once neither the handle nor any store uses the device. */
  void (*release)(void* context);
  /* Room for later calls. Leave it zero. */
  void (*reserved[4])(void);
} deltaleaf_device_ops;

DELTALEAF_API deltaleaf_code deltaleaf_device_create(const deltaleaf_device_ops* ops, void* context,
                                                     deltaleaf_device** device);
/* Of `options` it uses read_only, create_if_missing, direct_io and io_uring. */
DELTALEAF_API deltaleaf_code deltaleaf_device_open_file(const char* path,
                                                        const deltaleaf_options* options,
                                                        deltaleaf_device** device);
DELTALEAF_API void deltaleaf_device_destroy(deltaleaf_device* device);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
