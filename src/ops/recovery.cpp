#include "ops/recovery.h"

#include "base/errors.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "space/superblocks.h"
#include "tree/live/node_writer.h"

namespace deltaleaf::internal {
namespace {

// Copies the commits that only the ring has to the WAL's end, so that the ring can go.
// They count there only once a superblock names their epoch, and until then they do in the ring.
Status write_tail(Disk& disk, Pool& pool, const Superblock& superblock, const WalSurvey& survey) {
  const WalHeader header{.body_size = static_cast<std::uint32_t>(survey.tail.body.size()),
                         .epoch = superblock.wal.epoch,
                         .first = survey.tail.first};
  if (header.blocks() > superblock.wal.end() - survey.end) {
    return Error(ErrorCode::corruption, "the WAL's ring holds more than the WAL has room for");
  }
  const Buffer group = Buffer::of_blocks(pool, header.blocks());
  copy_bytes(group.data() + kWalHeaderSize, survey.tail.body);
  seal_wal_group(group.span(), header, {superblock.store_id, survey.end});
  // Until the ring is surely durable, a second recovery could find less in it.
  DELTALEAF_TRY(disk.flush());
  for (std::uint64_t i = 0; i < header.blocks(); ++i) {
    DELTALEAF_TRY(disk.write(superblock.wal.locate(survey.end + i).start,
                             group.span().subspan(i * kBlockSize, kBlockSize), Content::wal));
  }
  return {};
}

// A range removal may stay: all that it would undo the first time is left out.
std::string without_repeats(Sequence sequence, std::string_view changes, const WalSurvey& survey) {
  std::string rest;
  Record change;
  for (ChangeReader in(changes); in.next(change);) {
    const auto comes_again = [&](const WalSurvey::LoggedAgain& again) {
      return again.commits.contains(sequence) &&
             Fences{again.lower, again.upper}.contains(change.key);
    };
    if (range_end(change) || (first_step(change).type != Step::Type::logged_again &&
                              std::ranges::none_of(survey.logged_again, comes_again))) {
      append_change(rest, {}, change);
    }
  }
  return rest;
}

}  // namespace

Status tolerate(Status status, ToleratedDamage tolerated, std::string_view loss) {
  if (status || tolerated == nullptr || status.error().code() == ErrorCode::out_of_memory)
    return status;
  tolerated->push_back(std::string(loss) + ": " + status.error().message());
  return {};
}

Result<WalSurvey> survey_wal(Disk& disk, Pool& pool, const Superblock& superblock,
                             ToleratedDamage tolerated, bool is_beside_writer) {
  WalSurvey survey{.last = superblock.complete,
                   .large_values = BlockSet(pool),
                   .is_beside_writer = is_beside_writer};
  WalReader reader(disk, pool, superblock);
  const WalReader::Visit look_at = [&](Sequence sequence, std::string_view changes) -> Status {
    survey.last = sequence;
    survey.change_bytes += changes.size();
    Record change;
    for (ChangeReader in(changes); in.next(change);) {
      survey.changes_catalog |= change.key.starts_with(kCatalogPrefix);
      // One that a later commit replaced may lie in a part of the file that has been cut off.
      for_each_large_value(change, [&](const LargeValueRef& value) {
        if (is_beside_writer || number(value.run().end()) <= disk.block_count())
          survey.large_values.add(value.run());
      });
      if (const Step step = first_step(change); step.type == Step::Type::logged_again) {
        survey.logged_again.push_back({{load<Sequence>(step.bytes.data()) + 1, sequence - 1},
                                       std::string(change.key),
                                       std::string(after(step.bytes, sizeof(Sequence)))});
      }
    }
    return {};
  };
  Status read = is_beside_writer ? reader.read_beside_writer(look_at) : reader.read(look_at);
  if (read) read = is_beside_writer ? reader.check_end_beside_writer() : reader.check_end();
  DELTALEAF_TRY(tolerate(read, tolerated, "the newest commits may be lost"));
  survey.end = reader.end();
  survey.tail = reader.tail();
  survey.start_when_ended = reader.start_when_ended();
  survey.last = std::max(survey.last, superblock.newest);
  return survey;
}

// The flush before the superblock makes what was recovered durable, as that will say it is.
Status start_epoch(Disk& disk, Pool& pool, Superblock& superblock, const WalSurvey& survey) {
  ++superblock.generation;
  ++superblock.wal.epoch;
  superblock.wal.epoch_start = superblock.wal.durable = survey.end;
  // The reserve may have been released, and reused, since the checkpoint.
  if (survey.large_values.intersects(superblock.reserve)) superblock.reserve = {};
  const std::string& tail = survey.tail.body;
  if (!tail.empty()) superblock.wal.durable += blocks_for(kWalHeaderSize + tail.size());
  const Run ring = std::exchange(superblock.wal.ring, {});
  const auto write = [&] {
    DELTALEAF_TRY(tail.empty() ? Status{} : write_tail(disk, pool, superblock, survey));
    return write_superblock(disk, pool, superblock);
  };
  Status written = write();
  if (failed_with(written, ErrorCode::no_space) && !superblock.reserve.empty()) {
    const Run reserve = std::exchange(superblock.reserve, {});
    const BlockRange blocks{number(reserve.start), reserve.blocks};
    disk.trim({&blocks, 1});
    written = write();
  }
  if (const BlockRange blocks{number(ring.start), ring.blocks}; written && !ring.empty()) {
    disk.trim({&blocks, 1});
  }
  return written;
}

// With a smaller budget than the last run had, replay must flush as it goes.
Status Replay::keep_within_budget(const WalSurvey& survey) {
  if (tree_.storage().state.mode() == StoreState::Mode::read_only) {
    // A writer's last checkpoint may lack about three times its budget, and a reader with the same
    // one should open.
    constexpr std::size_t kBudgetsBesideWriter = 4;
    if (!limits_.exhausts(survey.is_beside_writer ? kBudgetsBesideWriter : 1)) return {};
    const std::string needed = std::to_string(divide_up(2 * survey.change_bytes, kMiB) + 2);
    return Error(ErrorCode::out_of_memory,
                 survey.is_beside_writer
                     ? "reading the writer's WAL needs a memory_budget of " + needed +
                           " MiB; or have the writer take a checkpoint"
                     : "the store was not closed, and reading its WAL needs a memory_budget of " +
                           needed + " MiB; or open it once for writing, with any budget");
  }
  // On a full device the deltas stay in memory, past the budget, until room has been made.
  if (ran_out_of_space_) return {};
  Status flushed = flush_excess();
  ran_out_of_space_ = failed_with(flushed, ErrorCode::no_space);
  return ran_out_of_space_ ? Status{} : flushed;
}

// It may have been released before the store was left. Flushes must not take that room, which a
// removal would need.
Status Replay::secure_reserve() {
  const Run held = reserve_.run();
  return reserve_.keep(held.empty() ? reserve_bytes_ : held.blocks * kBlockSize);
}

Status Replay::flush_excess() {
  while (limits_.must_wait()) {
    DELTALEAF_TRY(secure_reserve());
    const Result<bool> flushed = scheduler_.step({.is_certain = true});
    DELTALEAF_TRY(flushed);
    if (!*flushed) break;
  }
  if (tree_.node_bytes() < nodes_left_ + tree_.storage().pool.plan().nodes_in_replay) return {};
  DELTALEAF_TRY(scheduler_.drain(timeline_.last()));
  DELTALEAF_TRY(write_inner_nodes(tree_));
  nodes_left_ = tree_.node_bytes();
  return {};
}

Status Replay::run(const Superblock& superblock, const WalSurvey& survey,
                   ToleratedDamage tolerated) {
  if (survey.last == superblock.complete) return {};
  const Storage& storage = tree_.storage();
  // A flush during replay must not be given the blocks of a value that is still to come.
  storage.space.set_aside(survey.large_values);
  if (!reserve_.is_solid() && storage.state.check_device_writable()) {
    ran_out_of_space_ = failed_with(secure_reserve(), ErrorCode::no_space);
  }
  Status stopped;
  const WalReader::Visit replay = [&](Sequence sequence, std::string_view changes) {
    stopped = survey.logged_again.empty()
                  ? committer_.replay(sequence, changes)
                  : committer_.replay(sequence, without_repeats(sequence, changes, survey));
    if (stopped) stopped = keep_within_budget(survey);
    return stopped;
  };
  WalReader reader(storage.disk, storage.pool, superblock);
  const Status read = storage.state.mode() == StoreState::Mode::read_only
                          ? reader.read_again(survey.end, survey.tail, replay)
                          : reader.read(replay);
  if (!stopped && stopped.error().code() != ErrorCode::out_of_memory) {
    DELTALEAF_TRY(tolerate(stopped, tolerated, "the newest commits may be lost"));
  } else if (!stopped || tolerated == nullptr) {
    DELTALEAF_TRY(read);
    if (timeline_.last() < survey.last && tolerated == nullptr) {
      return Error(ErrorCode::corruption, "the WAL ends before the commits that the tree holds");
    }
  }
  storage.space.set_aside(BlockSet(storage.pool));
  timeline_.set_last(survey.last);
  timeline_.publish(survey.last);
  return {};
}

}  // namespace deltaleaf::internal
