#include "ops/batch.h"

#include "format/changes.h"
#include "ops/long_key_removal.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {

namespace {

constexpr std::size_t kPartSize = 4 * kKiB;

}  // namespace

Status BatchCommit::run(std::string_view changes, Commit terms, Step expiry) {
  start_ttl(expiry, parts_.timeline.clock());
  Result<Writer::Shape> shape = writer_.survey(changes, terms, Writer::Source::caller);
  DELTALEAF_TRY(shape);
  std::string shortened;
  if (shape->fits && !shape->has_long_bounds) [[likely]] {
    DELTALEAF_TRY(writer_.write_surveyed(changes, *shape, terms, expiry));
  } else {
    const Result<WriterExclusion::Hold> exclusion = parts_.committer.exclusion().acquire();
    DELTALEAF_TRY(exclusion);
    DELTALEAF_TRY(check_alone(*shape, terms));
    if (shape->has_long_bounds) {
      Result<std::string> plain =
          without_long_bounds(reader_, Timeline::Registration(parts_.timeline).moment(), changes);
      DELTALEAF_TRY(plain);
      changes = shortened = std::move(*plain);
      terms = {.sync = terms.sync, .is_exclusive = true};
      shape = writer_.survey(changes, terms, Writer::Source::caller);
      DELTALEAF_TRY(shape);
    }
    DELTALEAF_TRY(shape->fits ? writer_.write_surveyed(changes, *shape, terms, expiry)
                              : write_as_overhaul(changes, terms.has_puts, expiry));
  }
  // The commit stands, whatever becomes of this.
  if (shape->removes_long_keys)
    static_cast<void>(
        catch_bad_alloc([&] { return prune_links(parts_, writer_, reader_, changes); }));
  return {};
}

Status BatchCommit::write_as_overhaul(std::string_view changes, bool has_puts, const Step& expiry) {
  if (parts_.tree.storage().state.is_full()) {
    DELTALEAF_TRY(pacer_.admit(0, has_puts));
  }
  const Result<std::unique_ptr<Overhaul>> overhaul = Overhaul::begin(parts_, CheckpointDepth::full);
  DELTALEAF_TRY(overhaul);
  DELTALEAF_TRY(write_in_parts(**overhaul, changes, expiry));
  return (*overhaul)->commit();
}

// What the committer would check, now that no other commit can come.
Status BatchCommit::check_alone(const Writer::Shape& shape, const Commit& terms) {
  DELTALEAF_TRY(parts_.committer.show_through(parts_.timeline.last()));
  const Timeline::Registration now(parts_.timeline);
  for (const Tree tree : shape.trees) {
    DELTALEAF_TRY(check_tree_exists(reader_, now.moment(), tree));
  }
  if (terms.reads == nullptr || terms.reads->empty()) return {};
  const Result<Sequence> other = ReadCheck(parts_.committer, parts_.timeline, reader_, *terms.reads)
                                     .find_conflict(*terms.read_at);
  DELTALEAF_TRY(other);
  return *other == Sequence::none ? Status{} : conflict_error();
}

Status BatchCommit::write_in_parts(Overhaul& overhaul, std::string_view changes,
                                   const Step& expiry) {
  const char* written = changes.data();
  const auto write_up_to = [&](const char* end) {
    const std::string_view part(std::exchange(written, end), end);
    return part.empty()
               ? Status{}
               : writer_.write_changes(part, {.is_exclusive = true}, Writer::Source::part, expiry);
  };
  const char* next = written;
  Record change;
  for (ChangeReader reader(changes); reader.next(change);) {
    const char* start = std::exchange(next, change.value.data() + change.value.size());
    if (const std::optional<std::string_view> end = range_end(change)) {
      const Fences range{change.key, *end};
      const Result<std::size_t> twigs = parts_.tree.load_paths(range, 2);
      DELTALEAF_TRY(twigs);
      if (*twigs > 2) {
        DELTALEAF_TRY(write_up_to(start));
        DELTALEAF_TRY(overhaul.rewrite(range, {.erase = range}));
        written = next;
      }
    }
    if (static_cast<std::size_t>(next - written) < kPartSize) continue;
    DELTALEAF_TRY(write_up_to(next));
  }
  return write_up_to(next);
}

}  // namespace deltaleaf::internal
