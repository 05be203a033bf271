// Backup and salvage: both load one moment of a store into a new one.

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>

#include "db/bulk_load.h"
#include "db/catalog.h"
#include "db/maintenance.h"
#include "db/open.h"
#include "db/view.h"
#include "deltaleaf/db.h"
#include "format/changes.h"
#include "format/stored_key.h"
#include "store/large_values.h"
#include "tree/tree_cursor.h"

namespace deltaleaf {
namespace internal {
namespace {

constexpr std::size_t kCopyBudget = kMiB;
constexpr std::uint64_t kBytesPerProgress = kMiB;

using OpenCopy = std::function<Result<std::shared_ptr<Engine>>(const Options&, const OpenMode&)>;

Error system_error(const std::string& action, const std::filesystem::path& path) {
  const int number = errno;
  return {
      number == EEXIST   ? ErrorCode::invalid_argument
      : number == ENOSPC ? ErrorCode::no_space
                         : ErrorCode::io,
      "cannot " + action + " " + path.string() + ": " + std::generic_category().message(number)};
}

// What salvage learns on its way through the keys.
class Losses {
 public:
  Losses(const View& source, SalvageReport& report) : source_(source), report_(report) {}

  void lose(std::string_view begin, std::string_view end, const Error& cause) {
    if (!ranges_.empty() && ranges_.back().end == begin) {
      ranges_.back().end = end;
    } else {
      ranges_.push_back({std::string(begin), std::string(end), cause.message()});
    }
  }

  void saw(const Record& record) {
    if (const std::optional<UserKey> user = split_stored_key(record.key)) {
      ++report_.records_copied;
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
      if (name.empty()) name = tree_label(source_.reader(), source_.moment(), Tree{id});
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

  const View& source_;
  SalvageReport& report_;
  std::vector<Range> ranges_;
  std::map<std::uint32_t, std::string> names_;
};

// With `losses` it passes over what it cannot read.
Status copy_records(const View& source, Engine& target, BulkLoad& load, Losses* losses,
                    const Progress& progress) {
  Engine& engine = source.engine();
  const TreeCursor::OnDamage on_damage = [&](auto&&... lost) { losses->lose(lost...); };
  TreeCursor cursor(engine.reader, source.moment(), {}, std::string(kEndOfKeys));
  if (losses != nullptr) cursor.skip_damage(on_damage);
  const Stats stats = engine.stats();
  const std::uint64_t in_extents = stats.leaves * engine.geometry.extent_blocks() * kBlockSize;
  const std::uint64_t total =
      stats.page_bytes + stats.space.live - std::min(stats.space.live, in_extents);
  std::uint64_t done = 0;
  std::uint64_t told = 0;
  for (bool valid = cursor.seek({}); valid; valid = cursor.next()) {
    DELTALEAF_TRY(engine.check_open());
    Record record = cursor.record();
    LargeValueRef large;
    if (record.kind == Kind::put_large) {
      large = LargeValueRef::decode(record.value);
      if (const Status sound =
              losses == nullptr ? Status{} : check_large_value(engine.disk, engine.pool, large);
          !sound) {
        on_damage(record.key, std::string(record.key) + '\0', sound.error());
        continue;
      }
      const Result<LargeValueRef> moved =
          copy_large_value(engine.disk, large, target.disk, target.space, target.pool);
      DELTALEAF_TRY(moved);
      large = *moved;
      record.value = large.encoded();
    }
    DELTALEAF_TRY(load.put_stored(record));
    if (losses != nullptr) losses->saw(record);
    done += record.key.size() + record.value.size() + large.size;
    if (progress && done >= told + kBytesPerProgress) progress(told = done, std::max(done, total));
  }
  DELTALEAF_TRY(cursor.status());
  if (progress) progress(done, done);
  return losses != nullptr ? losses->finish(load) : Status{};
}

Status copy_store(const std::shared_ptr<Engine>& engine, const OpenCopy& open_copy,
                  SalvageReport* report, const Progress& progress) {
  const View source(engine);
  Options options = engine->options;
  options.memory_budget = std::min(options.memory_budget, kCopyBudget);
  options.page_size = engine->geometry.page_size;
  options.log_blocks = engine->geometry.log_blocks;
  options.delta_buffer = options.create_if_missing = true;
  options.wal = options.read_only = options.erase_device = false;
  options.flush_threads = std::min(options.flush_threads, 1U);
  const Result<std::shared_ptr<Engine>> target = open_copy(options, {.as_copy = true});
  DELTALEAF_TRY(target);

  const Status copied = [&]() -> Status {
    const Result<std::unique_ptr<BulkLoad>> load = BulkLoad::begin(*target);
    DELTALEAF_TRY(load);
    std::optional<Losses> losses;
    if (report != nullptr) losses.emplace(source, *report);
    DELTALEAF_TRY(copy_records(source, **target, **load, losses ? &*losses : nullptr, progress));
    return (*load)->commit();
  }();
  const Status closed = (*target)->close();
  return copied ? closed : copied;
}

Status publish(const std::filesystem::path& partial, const std::filesystem::path& copy) {
  if (renameat2(AT_FDCWD, partial.c_str(), AT_FDCWD, copy.c_str(), RENAME_NOREPLACE) != 0) {
    // Not every file system can refuse to replace.
    if (errno != EINVAL) return system_error("create", copy);
    if (link(partial.c_str(), copy.c_str()) != 0 &&
        (errno == EEXIST || std::rename(partial.c_str(), copy.c_str()) != 0)) {
      return system_error("create", copy);
    }
  }
  const std::filesystem::path folder = copy.has_parent_path() ? copy.parent_path() : ".";
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return {};
  Status status;
  if (fsync(descriptor) != 0 && errno != EINVAL) status = system_error("sync", folder);
  close(descriptor);
  return status;
}

// The copy gets its name only when it is whole, so a crash cannot leave one that looks empty.
Status copy_to_path(const std::shared_ptr<Engine>& engine, const std::filesystem::path& copy,
                    SalvageReport* report, const Progress& progress) {
  std::error_code ignored;
  if (std::filesystem::exists(std::filesystem::symlink_status(copy, ignored))) {
    return Error(ErrorCode::invalid_argument, copy.string() + " exists; a copy needs a new path");
  }
  static std::atomic<unsigned> copies{0};
  const std::filesystem::path partial =
      copy.string() + ".partial-" + std::to_string(getpid()) + "-" + std::to_string(copies++);
  const auto open_copy = [&](const Options& options, const OpenMode& mode) {
    return open_engine(partial, options, mode);
  };
  // The caller's Progress may throw.
  const auto remove = [&](const std::filesystem::path* path) {
    std::filesystem::remove(*path, ignored);
  };
  const std::unique_ptr<const std::filesystem::path, decltype(remove)> cleanup(&partial, remove);
  DELTALEAF_TRY(copy_store(engine, open_copy, report, progress));
  return publish(partial, copy);
}

}  // namespace

Status backup(const std::shared_ptr<Engine>& engine, const std::filesystem::path& copy,
              const Progress& progress) {
  return copy_to_path(engine, copy, nullptr, progress);
}

Status backup(const std::shared_ptr<Engine>& engine, std::shared_ptr<Device> copy,
              const Progress& progress) {
  const auto open_copy = [&](const Options& options, const OpenMode& mode) {
    return open_engine(std::move(copy), options, mode);
  };
  return copy_store(engine, open_copy, nullptr, progress);
}

}  // namespace internal

Result<SalvageReport> salvage(const std::filesystem::path& store, const std::filesystem::path& copy,
                              const Options& options, const Progress& progress) {
  SalvageReport report;
  const Options reading{.memory_budget = options.memory_budget,
                        .read_only = true,
                        .direct_io = options.direct_io,
                        .io_uring = options.io_uring};
  const auto engine = internal::open_engine(store, reading, {.tolerated = &report.notes});
  DELTALEAF_TRY(engine);
  DELTALEAF_TRY(internal::copy_to_path(*engine, copy, &report, progress));
  return report;
}

}  // namespace deltaleaf
