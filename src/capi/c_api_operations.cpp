// The C API: runtimes, refreshing, events, and stats as text.
#include "capi/c_api.h"
#include "deltaleaf/metrics.h"

namespace deltaleaf::c_api {
namespace {

static_assert(DELTALEAF_EVENT_READ_ONLY == static_cast<int>(Event::Kind::read_only));

char* text_for_caller(const std::string& text) {
  ResultMemory memory;
  char* copy = memory.terminated(text);
  memory.release();
  return copy;
}

}  // namespace

EventHandler to_event_handler(const deltaleaf_options& options) {
  return [handle = options.on_event, context = options.event_context](const Event& event) {
    const deltaleaf_event flat{static_cast<int>(event.kind), event.message.c_str(),
                               static_cast<std::uint64_t>(event.duration.count())};
    handle(context, &flat);
  };
}

}  // namespace deltaleaf::c_api

using namespace deltaleaf;
using namespace deltaleaf::c_api;

deltaleaf_code deltaleaf_runtime_create(size_t memory_budget, unsigned threads,
                                        deltaleaf_runtime** runtime) {
  return guard([&] {
    deltaleaf_runtime*& created = output(runtime);
    RuntimeOptions options;
    if (memory_budget != 0) options.memory_budget = memory_budget;
    if (threads != 0) options.threads = threads;
    return hand_out(Runtime::create(options), created);
  });
}

deltaleaf_code deltaleaf_runtime_get_stats(const deltaleaf_runtime* runtime,
                                           deltaleaf_runtime_stats* stats) {
  return guard([&] {
    const auto [stores, threads, memory] = required(runtime).inner.stats();
    required(stats) = {stores,      threads,       memory.budget, memory.used,
                       memory.peak, memory.deltas, memory.cache,  {}};
  });
}

void deltaleaf_runtime_destroy(deltaleaf_runtime* runtime) { delete runtime; }

deltaleaf_code deltaleaf_refresh(deltaleaf_db* db) {
  return guard([&] { return required(db).inner.refresh(); });
}

deltaleaf_code deltaleaf_stats_json(const deltaleaf_db* db, char** text) {
  return guard([&] {
    char*& json = output(text);
    const Result<Stats> stats = required(db).inner.stats_with_trees();
    if (stats) json = text_for_caller(to_json(*stats));
    return stats.status();
  });
}

deltaleaf_code deltaleaf_stats_prometheus(deltaleaf_db* const* stores, const char* const* names,
                                          size_t count, char** text) {
  return guard([&]() -> Status {
    char*& exposition = output(text);
    if (names == nullptr && count > 1) throw std::invalid_argument("several stores need names");
    std::vector<NamedStats> all;
    for (std::size_t i = 0; i < count; ++i) {
      Result<Stats> stats = required((&required(stores))[i]).inner.stats_with_trees();
      if (!stats) return stats.status();
      all.push_back({names == nullptr ? "" : &required(names[i]), std::move(*stats)});
    }
    exposition = text_for_caller(to_prometheus(all));
    return {};
  });
}
