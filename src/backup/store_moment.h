#pragma once

#include <functional>
#include <string_view>

#include "engine/engine.h"
#include "format/backup_manifest.h"
#include "format/backup_records.h"

namespace deltaleaf::internal {

/// One snapshot of a store, with its records in the form that a backup keeps them in. Operands stay
/// operands, so it needs no operator.
class StoreMoment {
 public:
  /// Gets a record that is complete, or a remove. Its large values can be read during the call.
  using Use = std::function<Status(const Record&)>;

  StoreMoment(Engine& engine, const Moment& moment) : engine_(engine), moment_(moment) {}

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] const Moment& moment() const { return moment_; }
  /// All but the id.
  [[nodiscard]] BackupHead head() const;
  /// About the size of all records.
  [[nodiscard]] std::uint64_t estimate_bytes() const;

  /// One form for what a cursor or a closed delta may spell in several ways.
  [[nodiscard]] Record usual_form(Record record) const;
  /// `record` has that form.
  Status with_large_values(const Record& record, const Use& use) const;
  Status look_up(std::string_view key, const Use& use) const;

  // These two are for a record that a Use has got.
  Status write(const Record& record, BackupRecordWriter& out) const;
  /// Whether `old` is on the same record, but for where its large values lie. It reads them.
  Result<bool> has_only_moved(const Record& record, BackupRecordReader& old) const;

 private:
  Engine& engine_;
  const Moment& moment_;
};

}  // namespace deltaleaf::internal
