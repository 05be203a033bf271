#include "engines/wiredtiger_options.h"

#include <wiredtiger.h>

#include <optional>
#include <stdexcept>
#include <vector>

#include "engines/registry.h"
#include "util/text.h"

namespace deltaleaf::bench {
namespace {

constexpr std::string_view kTablePrefix = "table.";

// "eviction.threads_max" and "2" make "eviction=(threads_max=2)".
std::string setting(std::string name, std::string value) {
  for (std::size_t dot = 0; (dot = name.rfind('.')) != std::string::npos; name.resize(dot)) {
    value.insert(0, "(" + name.substr(dot + 1) + "=").append(")");
  }
  return name + "=" + value;
}

void add_option(WiredTigerOptions& options, const std::string& name, const std::string& value) {
  if (name.starts_with(kTablePrefix)) {
    options.table += "," + setting(name.substr(kTablePrefix.size()), value);
  } else {
    options.connection += "," + setting(name, value);
  }
}

struct Complaint : WT_EVENT_HANDLER {
  Complaint() : WT_EVENT_HANDLER{} {
    handle_error = [](WT_EVENT_HANDLER* self, WT_SESSION*, int, const char* message) {
      static_cast<Complaint*>(self)->text = message;
      return 0;
    };
  }
  std::string text;
};

std::optional<std::string> complaint_about(const std::string& name, const std::string& value) {
  WiredTigerOptions options{"create", "key_format=u"};
  add_option(options, name, value);
  Complaint complaint;
  const auto accepts = [&](const char* call, const std::string& config) {
    return wiredtiger_config_validate(nullptr, &complaint, call, config.c_str()) == 0;
  };
  if (accepts("wiredtiger_open", options.connection) &&
      accepts("WT_SESSION.create", options.table)) {
    return std::nullopt;
  }
  return complaint.text;
}

// WiredTiger cannot list its settings, so a hint names one of those that people tune.
std::vector<std::string> usual_settings() {
  return {"cache_size",
          "cache_overhead",
          "checkpoint.log_size",
          "checkpoint.wait",
          "eviction.threads_max",
          "eviction.threads_min",
          "eviction_checkpoint_target",
          "eviction_dirty_target",
          "eviction_dirty_trigger",
          "eviction_target",
          "eviction_trigger",
          "log.file_max",
          "log.prealloc",
          "mmap",
          "session_max",
          "table.allocation_size",
          "table.block_allocation",
          "table.block_compressor",
          "table.checksum",
          "table.internal_page_max",
          "table.leaf_page_max",
          "table.leaf_value_max",
          "table.memory_page_max",
          "table.prefix_compression",
          "table.split_pct"};
}

}  // namespace

WiredTigerOptions wiredtiger_options(const EngineConfig& config) {
  const std::uint64_t cache = config.load_memory.value_or(config.memory);
  WiredTigerOptions options{
      .connection = "create,config_base=false,mmap=false,cache_size=" + std::to_string(cache) +
                    ",session_max=" + std::to_string(config.threads + 32),
      .table = "key_format=u,value_format=u,allocation_size=4k"};
  // An update rewrites its leaf, so the smallest leaf wears least.
  options.table += config.writes ? ",leaf_page_max=4k" : ",leaf_page_max=8k";
  // Every update rewrites a page, and a page with more zeros in it wears a compressing drive less.
  if (!config.reads) options.table += ",split_pct=75";
  // These keep more dirty pages and so write fewer. But they stall a cache that is small, or small
  // for the data: at 1/32 they made it ten times slower, and it wrote more too.
  if (cache >= 8 * kMiB && cache >= config.data_bytes / 8) {
    options.connection += ",eviction_dirty_target=70,eviction_dirty_trigger=90";
  }
  if (config.wal != Wal::off) {
    // Only a checkpoint lets WiredTiger drop old log files.
    options.connection += ",log=(enabled,file_max=16M),checkpoint=(log_size=" +
                          std::to_string(std::min(config.wal_cap(), 2 * kGiB)) + ")";
  }
  for (const auto& [name, value] : config.own_options) {
    const bool sets_cache = name == "cache_size" && config.load_memory;
    if (!sets_cache) add_option(options, name, value);
  }
  return options;
}

void check_wiredtiger_option(const std::string& name, const std::string& value) {
  const std::optional<std::string> complaint = complaint_about(name, value);
  if (!complaint) return;
  const std::string similar = nearest(name, usual_settings());
  throw std::invalid_argument("WiredTiger refuses it (" + printable(*complaint) + ")" +
                              (complaint_about(similar, value) ? "" : hint(name, {similar})));
}

}  // namespace deltaleaf::bench
