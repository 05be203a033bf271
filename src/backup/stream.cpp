#include "backup/stream.h"

#include "backup/draft.h"
#include "backup/meter.h"
#include "engine/copy.h"
#include "format/stored_key.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {
namespace {

// Checkpoints may have to wait while a large value is read, and a pipe can stall for any time. So
// the bytes go out between two records, unless one record has more than the second size.
constexpr std::size_t kUsualStreamWrite = 64 * kKiB;
constexpr std::size_t kLargestStreamWrite = kMiB;

}  // namespace

Status write_stream(const StoreMoment& store, const StreamWriter& write, const Progress& progress) {
  std::string unsent;
  const auto send_from = [&](std::size_t size) -> Status {
    if (unsent.size() < size) return {};
    Status sent = write(unsent);
    unsent.clear();
    return sent;
  };
  const auto sink = [&](std::string_view bytes) {
    unsent.append(bytes);
    return send_from(kLargestStreamWrite);
  };
  const BackupHead head = store.head();
  FrameWriter frames(sink, new_backup_seed(head), head.geometry.compression);
  DELTALEAF_TRY(write_backup_head(frames, head));

  BackupRecordWriter records(frames, frames);
  const StoreMoment::Use add = [&](const Record& record) { return store.write(record, records); };
  ProgressMeter meter(progress, store.estimate_bytes());
  HiddenKeys hidden;
  TreeCursor cursor(store.engine().reader(), store.moment(), {}, std::string(kEndOfKeys));
  for (bool valid = cursor.seek({}); valid; valid = cursor.next()) {
    DELTALEAF_TRY(store.engine().state().check_open());
    if (hidden.has(cursor.record().key)) continue;
    DELTALEAF_TRY(store.with_large_values(store.usual_form(cursor.record()), add));
    DELTALEAF_TRY(send_from(kUsualStreamWrite));
    meter.add(full_size(cursor.record()));
  }
  DELTALEAF_TRY(cursor.status());
  DELTALEAF_TRY(records.finish());
  DELTALEAF_TRY(send_from(1));
  meter.finish();
  return {};
}

}  // namespace deltaleaf::internal
