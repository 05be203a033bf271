#include "api/metric_list.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace deltaleaf::internal {
namespace {

// The length of the character at the start, or 0 if that is a control character or not UTF-8.
std::size_t printable_length(std::string_view bytes) {
  const auto first = static_cast<unsigned char>(bytes[0]);
  if (first < 0x80) return first >= ' ' && first != 0x7f ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > bytes.size()) return 0;
  std::uint32_t code = first & (0x7fU >> length);
  for (const char next : bytes.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = (code << 6) | (static_cast<unsigned char>(next) & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> kLeast{0, 0, 0xa0, 0x800, 0x10000};
  return code >= kLeast[length] && code <= 0x10ffff && code / 0x800 != 0xd800 / 0x800 ? length : 0;
}

}  // namespace

std::vector<Metric> metrics_of(const Stats& stats) {
  using enum Metric::Type;
  return {
      {"", "format_version", level, "The version of the store's format", stats.format_version},
      {"", "format_version_at_open", level, "That version before any upgrade",
       stats.format_version_at_open},
      {"", "page_size", byte_level, "The size of a page", stats.page_size},
      {"", "log_blocks", level, "Log blocks for each leaf", stats.log_blocks},
      {"", "max_key_size", byte_level, "The longest key allowed", stats.max_key_size},
      {"", "read_only", flag, "Whether the store refuses all writes", stats.read_only ? 1U : 0U},
      {"", "out_of_space", flag, "Whether the device is full", stats.out_of_space ? 1U : 0U},
      {"", "commits", count, "Commits", stats.commits},
      {"", "user_bytes", byte_count, "Keys and values committed", stats.user_bytes},
      {"", "device_bytes_read", byte_count, "Read from the device", stats.device_bytes_read},
      {"", "device_reads", count, "Read requests", stats.device_reads},
      {"", "device_writes", count, "Write requests", stats.device_writes},
      {"", "device_flushes", count, "Flushes of the device", stats.device_flushes},
      {"", "log_appends", count, "Appends to leaves' logs", stats.log_appends},
      {"", "rebases", count, "Leaves rewritten", stats.rebases},
      {"", "twig_log_appends", count, "Appends to twigs' logs", stats.twig_log_appends},
      {"", "twig_log_drains", count, "Twigs' logs moved to their leaves", stats.twig_log_drains},
      {"", "checkpoints", count, "Checkpoints", stats.checkpoints},
      {"", "cuts", count, "Flushes that passed open snapshots", stats.cuts},
      {"", "write_stalls", count, "Waits of writers for memory or WAL room", stats.write_stalls},
      {"", "cache_hits", count, "Leaf lookups that the cache answered", stats.cache_hits},
      {"", "cache_misses", count, "Leaf lookups that read the device", stats.cache_misses},
      {"", "deltas_skipped", count, "Deltas that scans stepped over", stats.deltas_skipped},
      {"", "operands_read", count, "Merge operands applied by reads", stats.operands_read},
      {"", "records_expired", count, "Expired records dropped", stats.records_expired},
      {"", "leaves", level, "Leaves in the tree", stats.leaves},
      {"", "page_bytes", byte_level, "In use in the leaves' pages", stats.page_bytes},
      {"", "open_snapshots", level, "Open snapshots, cursors and transactions",
       stats.open_snapshots},
      {"written", "log", byte_count, "Written to logs", stats.written.log},
      {"written", "page", byte_count, "Written to pages", stats.written.page},
      {"written", "large_value", byte_count, "Written to large values", stats.written.large_value},
      {"written", "wal", byte_count, "Written to the WAL", stats.written.wal},
      {"written", "metadata", byte_count, "Written to inner nodes, maps and superblocks",
       stats.written.metadata},
      {"memory", "budget", byte_level, "The memory budget", stats.memory.budget},
      {"memory", "used", byte_level, "Memory in use", stats.memory.used},
      {"memory", "peak", byte_level, "The most memory in use so far", stats.memory.peak},
      {"memory", "deltas", byte_level, "Memory for pending deltas", stats.memory.deltas},
      {"memory", "cache", byte_level, "Memory for the cache", stats.memory.cache},
      {"space", "total", byte_level, "The size of the file or device", stats.space.total},
      {"space", "live", byte_level, "Space of the live tree", stats.space.live},
      {"space", "held_by_snapshots", byte_level, "Space kept for snapshots and readers",
       stats.space.held_by_snapshots},
      {"space", "held_by_checkpoint", byte_level, "Space that the next checkpoint frees",
       stats.space.held_by_checkpoint},
      {"space", "wal", byte_level, "Space of the WAL", stats.space.wal},
      {"space", "reserve", byte_level, "Space set aside for removes", stats.space.reserve},
      {"space", "free", byte_level, "Free space in the file or device", stats.space.free},
  };
}

std::array<Labelled<std::string_view>, 3> texts_of(const Stats& stats) {
  return {{{"compression", to_string(stats.compression)},
           {"io_path", stats.io_path},
           {"file_system_note", stats.file_system_note}}};
}

std::array<Labelled<const Histogram*>, 6> latencies_of(const Stats& stats) {
  const Stats::Latency& latency = stats.latency;
  return {{{"get", &latency.get},
           {"commit", &latency.commit},
           {"synced_commit", &latency.synced_commit},
           {"flush", &latency.flush},
           {"checkpoint", &latency.checkpoint},
           {"device_flush", &latency.device_flush}}};
}

std::array<Labelled<Stats::Stall>, 4> stalls_of(const Stats& stats) {
  const Stats::Stalls& stalls = stats.stalls;
  return {{{"memory", stalls.memory},
           {"wal", stalls.wal},
           {"space", stalls.space},
           {"exclusive", stalls.exclusive}}};
}

std::string quoted_label(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "\"";
  while (!bytes.empty()) {
    const auto byte = static_cast<unsigned char>(bytes[0]);
    const std::size_t length = printable_length(bytes);
    if (length == 0) {
      text += {'\\', '\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    } else if (byte == '\\') {
      text += R"(\\\\)";
    } else {
      text.append(byte == '"' ? "\\" : "").append(bytes.substr(0, length));
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text + '"';
}

std::string seconds_text(std::chrono::nanoseconds time) {
  std::array<char, 32> text;
  const double seconds = static_cast<double>(time.count()) / 1e9;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), seconds).ptr};
}

}  // namespace deltaleaf::internal
