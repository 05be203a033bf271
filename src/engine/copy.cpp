#include "engine/copy.h"

#include <map>

#include "engine/open.h"
#include "format/changes.h"
#include "format/long_keys.h"
#include "format/stored_key.h"
#include "io/partial_file.h"
#include "space/large_values.h"
#include "tree/node/folding.h"
#include "tree/read/catalog.h"
#include "tree/read/key_steps.h"
#include "tree/read/tree_cursor.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kCopyBudget = kMiB;
constexpr std::uint64_t kBytesPerProgress = kMiB;

// What salvage learns on its way through the keys.
class Losses {
 public:
  Losses(Reader& reader, const Moment& moment, SalvageReport& report)
      : reader_(reader), moment_(moment), report_(report) {}

  void lose(std::string_view begin, std::string_view end, const Error& cause) {
    if (!ranges_.empty() && ranges_.back().end == begin) {
      ranges_.back().end = end;
    } else {
      ranges_.push_back({std::string(begin), std::string(end), cause.message()});
    }
  }

  void saw(const Record& record) {
    if (const std::optional<UserKey> user = split_stored_key(record.key)) {
      if (!LongKeys(reader_.path().storage.geometry).is_link(record.key)) ++report_.records_copied;
      if (user->tree != Tree{}) names_.try_emplace(user->tree.id);
    } else if (const std::string any = tree_name_key({}); record.key.starts_with(any)) {
      if (const Result<Tree> tree = decode_tree(record.value)) {
        names_[tree->id] = after(record.key, any.size());
      }
    }
  }

  /// Makes the copy's catalog whole, and puts the lost ranges in the user's terms.
  Status finish(BulkLoad& copy) {
    if (!ranges_.empty() && ranges_.front().begin < kCatalogEnd) {
      report_.notes.emplace_back(
          "the list of named trees may be incomplete; a tree whose name was "
          "lost is called tree-N");
      DELTALEAF_TRY(rebuild_catalog(copy));
    }
    names_.try_emplace(0);
    for (const Range& range : ranges_) {
      for (const auto& [id, name] : names_) add_part(range, Tree{id}, name);
    }
    return {};
  }

 private:
  struct Range {
    std::string begin;
    std::string end;
    std::string cause;
  };

  Status rebuild_catalog(BulkLoad& copy) {
    for (auto& [id, name] : names_) {
      if (name.empty()) name = tree_label(reader_, moment_, Tree{id});
      std::string changes;
      DELTALEAF_TRY(add_tree(name, Tree{id - 1}, changes));
      Record change;
      for (ChangeReader reader(changes); reader.next(change);) {
        DELTALEAF_TRY(copy.put_stored(change));
      }
    }
    return {};
  }

  void add_part(const Range& range, Tree tree, const std::string& name) {
    const TreePrefix prefix(tree);
    if (range.end <= prefix.view() || range.begin >= prefix.end()) return;
    const std::size_t skip = prefix.view().size();
    LostRange& lost = report_.lost.emplace_back(LostRange{name, {}, range.cause});
    if (range.begin.starts_with(prefix.view())) lost.keys.begin = range.begin.substr(skip);
    if (range.end.starts_with(prefix.view())) lost.keys.end = range.end.substr(skip);
  }

  Reader& reader_;
  const Moment& moment_;
  SalvageReport& report_;
  std::vector<Range> ranges_;
  std::map<std::uint32_t, std::string> names_;
};

Status check_large_values(const Storage& storage, const Record& record) {
  Status sound;
  for_each_large_value(record, [&](const LargeValueRef& value) {
    if (sound) sound = check_large_value(storage.disk, storage.pool, value);
  });
  return sound;
}

// The record's value for `target`. Operands stay operands, so it needs no operator.
Result<std::string> copy_value(const Storage& source, const Storage& target, Record record) {
  if (record.kind == Kind::steps) {
    const Outcome outcome = outcome_of(record.value);
    record.value = outcome.steps;
    std::vector<Run> added;
    if (record.value.size() > target.geometry.max_inline_value())
      return spill_steps(source, target, outcome, added);
  }
  return move_large_values(record, [&](const LargeValueRef& value) {
    return copy_large_value(source.disk, value, target.for_large_values());
  });
}

// With `losses` it passes over what it cannot read.
Status copy_records(Engine& engine, const Moment& moment, const Storage& target, BulkLoad& load,
                    Losses* losses, const Progress& progress) {
  const Storage& source = engine.storage();
  const TreeCursor::OnDamage on_damage = [&](auto&&... lost) { losses->lose(lost...); };
  TreeCursor cursor(engine.reader(), moment, {}, std::string(kEndOfKeys));
  if (losses != nullptr) cursor.skip_damage(on_damage);
  const std::uint64_t total = stored_bytes(engine);
  HiddenKeys hidden;
  std::uint64_t done = 0;
  std::uint64_t told = 0;
  for (bool valid = cursor.seek({}); valid; valid = cursor.next()) {
    DELTALEAF_TRY(source.state.check_open());
    Record record = cursor.record();
    if (hidden.has(record.key)) continue;
    std::string value;
    std::uint64_t large_bytes = 0;
    for_each_large_value(record, [&](const LargeValueRef& large) { large_bytes += large.size; });
    if (large_bytes != 0 || record.kind == Kind::steps) {
      // A rebase may fold the operands meanwhile, and free what is large among them. In a packed
      // store it may also move a large value.
      StepStack stack;
      KeySteps steps(engine.reader().path(), moment, record.key, stack);
      const bool has_steps = record.kind == Kind::steps;
      const bool looks_again = large_bytes != 0 && (has_steps || source.geometry.is_packed());
      Status sound = looks_again ? steps.gather().status() : Status{};
      if (stack.deltas() != 0) {
        record.value =
            has_steps ? stack.steps() : first_step({{}, stack.steps(), Kind::steps}).bytes;
      }
      if (sound && losses != nullptr) sound = check_large_values(source, record);
      if (!sound) {
        if (losses == nullptr || failed_with(sound, ErrorCode::out_of_memory)) return sound;
        on_damage(record.key, std::string(record.key) + '\0', sound.error());
        continue;
      }
      Result<std::string> copied = copy_value(source, target, record);
      DELTALEAF_TRY(copied);
      record.value = value = std::move(*copied);
    }
    DELTALEAF_TRY(load.put_stored(record));
    if (losses != nullptr) losses->saw(record);
    done += record.key.size() + record.value.size() + large_bytes;
    if (progress && done >= told + kBytesPerProgress) progress(told = done, std::max(done, total));
  }
  DELTALEAF_TRY(cursor.status());
  if (progress) progress(done, done);
  return losses != nullptr ? losses->finish(load) : Status{};
}

}  // namespace

bool HiddenKeys::has(std::string_view key) {
  if (!key.starts_with(kHiddenKeyPrefix)) return keys_.contains(key);
  if (const Result<Tree> tree = decode_tree(after(key, kHiddenKeyPrefix.size()))) {
    const TreePrefix prefix(*tree);
    keys_.add(std::string(prefix.view()), prefix.end());
  }
  return true;
}

std::uint64_t stored_bytes(Engine& engine) {
  const Stats stats = engine.stats();
  const std::uint64_t in_extents =
      stats.leaves * engine.storage().geometry.usual_extent_blocks() * kBlockSize;
  return stats.page_bytes + stats.space.live - std::min(stats.space.live, in_extents);
}

std::uint32_t mode_for_copy(const Engine& source) {
  if (source.path.empty()) return source.options().file_mode;
  // If the source has lost its name, the safe guess is that it was private.
  const Result<std::uint32_t> own = permissions_of(source.path);
  return own ? *own : 0600;
}

Status fill_new_store(std::shared_ptr<Device> device, Options options, const Geometry& geometry,
                      bool has_operands, const Filler& fill) {
  options.memory_budget = std::min(options.memory_budget, kCopyBudget);
  options.delta_buffer = options.create_if_missing = true;
  options.wal = options.read_only = options.erase_device = false;
  // The copy has the source's records, expiry times included, whatever the time is by then.
  options.merge_operator = {};
  options.ttl = {};
  options.on_event = {};
  options.survive_process_death = false;
  options.trees = {};
  options.clock = [] { return std::chrono::system_clock::time_point(); };
  options.flush_threads = std::min(options.flush_threads, 1U);
  options.compression = geometry.compression;
  const Result<Site> site = Site::on(std::move(device), options);
  DELTALEAF_TRY(site);
  const Result<std::shared_ptr<Engine>> target =
      open_writer(*site, {.as_copy = true, .geometry = geometry});
  DELTALEAF_TRY(target);

  const Status filled = [&]() -> Status {
    const Result<std::unique_ptr<BulkLoad>> load = begin_bulk_load(*target);
    DELTALEAF_TRY(load);
    DELTALEAF_TRY((*load)->begin_copy());
    if (has_operands) (*target)->maintenance().tree.rules.note_operator();
    DELTALEAF_TRY(fill((*target)->storage(), **load));
    return (*load)->commit();
  }();
  const Status closed = (*target)->close();
  return filled ? closed : filled;
}

Status copy_store(Engine& source, std::shared_ptr<Device> copy, SalvageReport* report,
                  const Progress& progress, std::optional<Compression> layout) {
  const Timeline::Registration snapshot(source.timeline());
  Geometry geometry = source.storage().geometry;
  geometry.compression = layout.value_or(geometry.compression);
  const auto fill = [&](const Storage& target, BulkLoad& load) {
    std::optional<Losses> losses;
    if (report != nullptr) losses.emplace(source.reader(), snapshot.moment(), *report);
    return copy_records(source, snapshot.moment(), target, load, losses ? &*losses : nullptr,
                        progress);
  };
  return fill_new_store(std::move(copy), source.options(), geometry,
                        source.maintenance().tree.rules.features().has_operands, fill);
}

Status copy_store(Engine& source, const std::filesystem::path& copy, SalvageReport* report,
                  const Progress& progress, std::optional<Compression> layout) {
  const Options& options = source.options();
  const std::uint32_t mode = mode_for_copy(source);
  Result<PartialFile> file = PartialFile::create(
      copy, {.direct_io = options.direct_io, .io_uring = options.io_uring, .mode = mode});
  DELTALEAF_TRY(file);
  DELTALEAF_TRY(copy_store(source, file->device(), report, progress, layout));
  return file->publish();
}

}  // namespace deltaleaf::internal
