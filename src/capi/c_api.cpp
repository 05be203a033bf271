// The C API: errors, result memory, options, opening and closing.
#include "capi/c_api.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

namespace deltaleaf::c_api {
namespace {

static_assert(DELTALEAF_BLOCK_SIZE == kBlockSize && DELTALEAF_MAX_KEY_SIZE == kMaxKeySize &&
              DELTALEAF_MAX_LONG_KEY_SIZE == kMaxLongKeySize &&
              DELTALEAF_MAX_VALUE_SIZE == kMaxValueSize &&
              DELTALEAF_MAX_LONG_LOG_BLOCKS == kMaxLongLogBlocks &&
              DELTALEAF_MAX_TREE_NAME_SIZE == kMaxTreeNameSize &&
              DELTALEAF_MIN_MEMORY_BUDGET == kMinMemoryBudget);
static_assert(DELTALEAF_MERGE_FAILED == static_cast<int>(ErrorCode::merge_failed));
// Programs that were built against an earlier release pass a struct of this size.
static_assert(sizeof(void*) != 8 || sizeof(deltaleaf_options) == 192);

/// Lies before each allocation of a ResultMemory.
struct alignas(std::max_align_t) Link {
  Link* next;
};

Link* link_before(const void* memory) { return static_cast<Link*>(const_cast<void*>(memory)) - 1; }

// It has a fixed size and no destructor, so it can report a lack of memory, and it still works in
// exit handlers and in the destructors of a thread that ends.
thread_local std::array<char, 4096> last_error{};

deltaleaf_code remember(deltaleaf_code code, std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return code;
}

/// Copies the fields that both languages name and type alike, in either direction.
template <class From, class To>
void copy_options(const From& from, To& to) {
  to.memory_budget = from.memory_budget;
  to.page_size = from.page_size;
  to.log_blocks = from.log_blocks;
  to.delta_buffer = from.delta_buffer;
  to.wal = from.wal;
  to.wal_size = from.wal_size;
  to.reserve_size = from.reserve_size;
  to.read_only = from.read_only;
  to.create_if_missing = from.create_if_missing;
  to.erase_device = from.erase_device;
  to.direct_io = from.direct_io;
  to.io_uring = from.io_uring;
  to.flush_threads = from.flush_threads;
}

void copy_tree_options(const deltaleaf_options& from, Options& to) {
  for (std::size_t i = 0; i < from.tree_count; ++i) {
    const deltaleaf_tree_options& given = (&required(from.trees))[i];
    TreeOptions tree = to_tree_options(given);
    if (given.name.size == 0) {
      to.merge_operator = std::move(tree.merge_operator);
      to.ttl = tree.ttl;
    } else {
      to.trees[std::string(view(given.name))] = std::move(tree);
    }
  }
  if (from.clock == nullptr) return;
  to.clock = [read = from.clock, context = from.clock_context] {
    constexpr std::int64_t kLatest =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::duration::max())
            .count();
    return TimePoint(
        std::chrono::milliseconds(std::clamp<std::int64_t>(read(context), 0, kLatest)));
  };
}

}  // namespace

deltaleaf_code to_code(const Status& status) noexcept {
  if (status) return DELTALEAF_OK;
  return remember(static_cast<deltaleaf_code>(status.error().code()), status.error().message());
}

deltaleaf_code current_exception_to_code() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return remember(DELTALEAF_OUT_OF_MEMORY, "the process is out of memory");
  } catch (const std::invalid_argument& error) {
    return remember(DELTALEAF_INVALID_ARGUMENT, error.what());
  } catch (const std::length_error&) {
    return remember(DELTALEAF_TOO_LARGE, "a size or count is too large to fit in memory");
  } catch (const std::exception& error) {
    return remember(DELTALEAF_IO, error.what());
  } catch (...) {
    return remember(DELTALEAF_IO, "a callback threw an exception");
  }
}

Options to_options(const deltaleaf_options* options) {
  Options converted;
  if (options != nullptr) {
    copy_options(*options, converted);
    converted.sync_interval = std::chrono::milliseconds(options->sync_interval_ms);
    converted.upgrade_format = options->keep_format == 0;
    converted.zero_freed_blocks = options->keep_freed_blocks == 0;
    converted.twig_logs =
        static_cast<TwigLogs>(std::min<std::uint64_t>(options->twig_logs, UINT8_MAX));
    if (options->file_mode != 0) {
      converted.file_mode =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(options->file_mode, UINT32_MAX));
    }
    if (options->max_key_size != 0) converted.max_key_size = options->max_key_size;
    converted.compression = to_compression(options->compression);
    if (options->runtime != nullptr) converted.runtime = options->runtime->inner;
    converted.survive_process_death = options->survive_process_death != 0;
    if (options->on_event != nullptr) converted.on_event = to_event_handler(*options);
    copy_tree_options(*options, converted);
  }
  return converted;
}

Compression to_compression(std::uint64_t value) {
  return static_cast<Compression>(std::min<std::uint64_t>(value, UINT8_MAX));
}

Expiry to_expiry(const deltaleaf_expiry* expiry) {
  if (expiry == nullptr) return {};
  Expiry converted{std::chrono::milliseconds(expiry->ttl_ms)};
  if (expiry->expires_at_ms != 0)
    converted.expires_at.emplace(std::chrono::milliseconds(expiry->expires_at_ms));
  return converted;
}

WriteOptions to_write_options(unsigned flags, const deltaleaf_expiry* expiry) {
  if (flags != DELTALEAF_SYNC && flags != DELTALEAF_NO_SYNC) {
    throw std::invalid_argument("flags must be DELTALEAF_SYNC or DELTALEAF_NO_SYNC");
  }
  const Expiry converted = to_expiry(expiry);
  return {flags == DELTALEAF_SYNC, converted.ttl, converted.expires_at};
}

void* ResultMemory::allocate(std::size_t size) {
  auto* link = new (::operator new(sizeof(Link) + size)) Link{nullptr};
  if (root_ == nullptr) {
    root_ = link + 1;
  } else {
    link->next = std::exchange(link_before(root_)->next, link);
  }
  return link + 1;
}

char* ResultMemory::terminated(const std::string& bytes) {
  char* data = array<char>(bytes.size() + 1);
  std::copy_n(bytes.c_str(), bytes.size() + 1, data);
  return data;
}

deltaleaf_bytes ResultMemory::copy(const std::optional<std::string>& bytes) {
  return bytes ? copy(*bytes) : deltaleaf_bytes{};
}

}  // namespace deltaleaf::c_api

using namespace deltaleaf;
using namespace deltaleaf::c_api;

const char* deltaleaf_version() { return version().data(); }

const char* deltaleaf_code_name(deltaleaf_code code) {
  return code == DELTALEAF_OK ? "ok" : to_string(static_cast<ErrorCode>(code)).data();
}

const char* deltaleaf_last_error() { return last_error.data(); }

void deltaleaf_free(const void* result) {
  if (result == nullptr) return;
  for (Link* link = link_before(result); link != nullptr;) {
    ::operator delete(std::exchange(link, link->next));
  }
}

deltaleaf_options deltaleaf_default_options() {
  const Options defaults;
  deltaleaf_options options{};
  copy_options(defaults, options);
  options.sync_interval_ms = static_cast<std::uint32_t>(defaults.sync_interval.count());
  return options;
}

deltaleaf_code deltaleaf_open(const char* path, const deltaleaf_options* options,
                              deltaleaf_db** db) {
  return guard([&] {
    auto& opened = output(db);
    return hand_out(Db::open(&required(path), to_options(options)), opened);
  });
}

deltaleaf_code deltaleaf_open_device(const deltaleaf_device* device,
                                     const deltaleaf_options* options, deltaleaf_db** db) {
  return guard([&] {
    auto& opened = output(db);
    return hand_out(Db::open(required(device).inner, to_options(options)), opened);
  });
}

deltaleaf_code deltaleaf_close(deltaleaf_db* db) {
  const std::unique_ptr<deltaleaf_db> owned(db);
  return guard([&] { return owned ? owned->inner.close() : Status{}; });
}
