#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "support/history.h"
#include "support/stores.h"

namespace deltaleaf::test {

/// A short, fixed run through every part of the store, for tests that fail its Nth something.
/// It tries a failed step once more, and gives up if that fails too.
class Tour {
 public:
  using Call = std::function<Status()>;

  struct Faults {
    /// Makes one call into the library, and judges how it fails. A call that it turns from an
    /// exception into an error must be in doubt, as ErrorCode::io is.
    std::function<Status(const Call&)> attempt;
    /// The device that the store sees in place of the drive.
    std::function<std::shared_ptr<Device>(std::shared_ptr<Device>)> wrap;
  };

  Tour(unsigned flush_threads, Faults faults);

  /// Returns the error that it gave up on, if any. The store is closed either way.
  Status run();
  /// Call it once the faults have ended.
  void require_whole_after_reopening() const;

 private:
  void step(const Call& call);
  void commit(const Commit& changes, bool durable, const Call& call);
  void open();
  void close();
  void put(std::uint64_t number, std::size_t size, WriteOptions options);
  void write_batch(std::uint64_t first);
  void scan(const Records& expected, const std::function<Cursor()>& open_cursor);
  void transact();
  void remove_range();
  void bulk_load();
  void crash();
  void visit_everything();

  Options options_ = tiny_options();
  Faults faults_;
  std::shared_ptr<FaultyDrive> drive_ = new_faulty_drive();
  std::optional<Db> db_;
  std::optional<Snapshot> snapshot_;
  Model model_;
  History history_;
  std::uint64_t stamp_ = 0;
};

}  // namespace deltaleaf::test
