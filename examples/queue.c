/* A durable job queue in C: zero-padded numbers keep the jobs in order, and a transaction takes
 * the oldest, so that no two workers get the same one. */
#include <deltaleaf/c.h>
#include <stdio.h>

static deltaleaf_code push(deltaleaf_db* db, deltaleaf_tree jobs, unsigned number,
                           const char* job) {
  char key[16];
  snprintf(key, sizeof key, "%010u", number);
  return deltaleaf_put(db, jobs, deltaleaf_text(key), deltaleaf_text(job), DELTALEAF_SYNC);
}

/* Leaves `job` empty if the queue is. */
static deltaleaf_code try_pop(deltaleaf_db* db, deltaleaf_tree jobs, char* job, size_t capacity) {
  const deltaleaf_cursor_options whole_tree = {.tree = jobs};
  deltaleaf_txn* txn = NULL;
  deltaleaf_cursor* cursor = NULL;
  job[0] = '\0';

  deltaleaf_code code = deltaleaf_txn_create(db, &txn);
  if (!code) code = deltaleaf_txn_cursor_create(txn, &whole_tree, &cursor);
  if (!code) code = deltaleaf_cursor_first(cursor);
  if (!code && deltaleaf_cursor_valid(cursor)) {
    const deltaleaf_bytes value = deltaleaf_cursor_value(cursor);
    snprintf(job, capacity, "%.*s", (int)value.size, value.data);
    code = deltaleaf_cursor_status(cursor);
    if (!code) code = deltaleaf_txn_remove(txn, jobs, deltaleaf_cursor_key(cursor));
  }
  if (!code) code = deltaleaf_txn_commit(txn, DELTALEAF_SYNC);

  deltaleaf_cursor_destroy(cursor);
  deltaleaf_txn_destroy(txn);
  return code;
}

static deltaleaf_code run(deltaleaf_db* db) {
  deltaleaf_tree jobs = DELTALEAF_DEFAULT_TREE;
  deltaleaf_code code = deltaleaf_create_tree(db, deltaleaf_text("jobs"), &jobs);
  if (!code) code = push(db, jobs, 1, "resize the photos");
  if (!code) code = push(db, jobs, 2, "send the mail");

  while (!code) {
    char job[256];
    do {
      code = try_pop(db, jobs, job, sizeof job);
    } while (code == DELTALEAF_CONFLICT);
    if (code || job[0] == '\0') break;
    printf("working on: %s\n", job);
  }
  return code;
}

int main(void) {
  deltaleaf_options options = deltaleaf_default_options();
  options.memory_budget = 4 << 20;
  deltaleaf_db* db = NULL;
  deltaleaf_code code = deltaleaf_open("queue.dl", &options, &db);
  if (!code) code = run(db);
  const deltaleaf_code closed = deltaleaf_close(db);
  if (!code && !closed) return 0;
  fprintf(stderr, "%s\n", deltaleaf_last_error());
  return 1;
}
