#include "tree/read/reader.h"

#include <algorithm>
#include <numeric>

#include "format/resolver.h"
#include "space/large_values.h"
#include "tree/node/folding.h"
#include "tree/read/key_steps.h"
#include "tree/read/leaf_search.h"
#include "tree/read/log_search.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kStepsWorthALookup = 4 * kKiB;
constexpr std::size_t kMostReadsAtOnce = 64;

}  // namespace

// What is left of a lookup once memory has said all that it can.
struct Reader::Lookup {
  /// Set if the leaf has to be read.
  std::optional<LeafSearch> unread;
  /// What has been put into the value so far: for two of the kinds, only the way to it.
  Kind kind = Kind::put;
  /// The newest delta is open, so the other tiers count too.
  bool is_open = false;
  Epochs::Guard blocks;

  [[nodiscard]] bool has_value() const { return kind == Kind::put; }

  Found take_delta(const Record& delta, std::string& value) {
    is_open = internal::is_open(delta);
    return take(delta, value);
  }

  /// `newest` is the key's newest delta, or else its record.
  Found take(const std::optional<Record>& newest, std::string& value) {
    const std::optional<Record> record = newest ? resolve(*newest) : std::nullopt;
    if (!record) return Found::no;
    kind = record->kind;
    if (value.size() == record->value.size()) {
      copy_bytes(value.data(), record->value);
    } else {
      value.assign(record->value);
    }
    return Found::yes;
  }
};

inline Result<Reader::Found> Reader::look_up(const Moment& moment, std::string_view key,
                                             std::string& value, Lookup& rest) {
  Found found = Found::no;
  const auto take = [&](const std::optional<Record>& record, bool is_delta = false) {
    found = is_delta ? rest.take_delta(*record, value) : rest.take(record, value);
    if (!rest.has_value()) rest.blocks = storage_.reclaimer.protect_blocks();
    path_.hits.add();
  };
  const auto at_segment = [&](const Descent::Place& place) {
    const Segment& segment = *place.segment;
    if (segment.deltas.empty()) return false;
    const std::optional<Record> delta =
        segment.find(storage_.pool, after(key, segment.prefix().size()), moment.sequence);
    if (delta) take(delta, true);
    return delta.has_value();
  };
  std::optional<LogSearch> log;
  const auto at_leaf = [&](const Descent::Place& place) {
    if (place.summary != nullptr) [[unlikely]] {
      if (const std::optional<Record> delta = log.emplace(path_, key).in_cache(place)) {
        return take(delta, true);
      }
    }
    if (!place.leaf.exists()) return;
    const std::size_t searched = Node::search_bytes(place.leaf.page_records);
    if (const Node* leaf = storage_.cache.find(NodeId::of(place.leaf), searched)) [[likely]] {
      const Node::Position position = leaf->search(key);
      return take(position.exact ? std::optional(leaf->records()[position.index]) : std::nullopt);
    }
    if (const std::optional<Record> lone = rest.unread.emplace(path_, place.leaf, key).in_cache()) {
      take(lone);
      rest.unread.reset();
    } else {
      rest.blocks = storage_.reclaimer.protect_blocks();
    }
  };
  Descent descent(path_, moment, key);
  const Result<bool> in_time = descent.run<false>(at_segment, at_leaf, Descent::kPass);
  DELTALEAF_TRY(in_time);
  if (log) [[unlikely]] {
    const Result<Found> logged = apply_logged_delta(*log, key, found, value, rest);
    DELTALEAF_TRY(logged);
    found = *logged;
  }
  if (descent.stored_deltas().exists()) [[unlikely]] {
    return apply_stored_delta(descent.stored_deltas(), moment, key, found, value, rest);
  }
  return *in_time ? found : Found::too_late;
}

Result<Reader::Found> Reader::apply_logged_delta(LogSearch& log, std::string_view key, Found found,
                                                 std::string& value, Lookup& rest) {
  path_.charge_twig_log(key, DrainRequests::kCostOfLookup);
  if (!log.has_unread_blocks()) return found;
  const Result<std::optional<Record>> delta = log.on_device();
  DELTALEAF_TRY(delta);
  if (!*delta) return found;
  rest = {.blocks = storage_.reclaimer.protect_blocks()};
  return rest.take_delta(**delta, value);
}

Result<Reader::Found> Reader::apply_stored_delta(ScratchRef deltas, const Moment& moment,
                                                 std::string_view key, Found found,
                                                 std::string& value, Lookup& rest) {
  ScratchReader reader(storage_, deltas);
  const Result<std::optional<Record>> delta = reader.find(key, moment.sequence);
  DELTALEAF_TRY(delta);
  if (!*delta) return found;
  rest = {.blocks = storage_.reclaimer.protect_blocks()};
  return rest.take_delta(**delta, value);
}

Result<Reader::Found> Reader::get(const Moment& moment, std::string_view key, std::string& value) {
  Lookup rest;
  Result<Found> found = look_up(moment, key, value, rest);
  DELTALEAF_TRY(found);
  if (rest.unread) [[unlikely]] {
    path_.count_miss();
    const LeafLoader::Lease buffer = path_.loader.lease();
    const Result<std::optional<Record>> record = rest.unread->on_device(*buffer);
    DELTALEAF_TRY(record);
    found = rest.take(*record, value);
    rest.unread.reset();
  }
  if (!rest.has_value()) [[unlikely]] {
    return finish_value(moment, key, value, rest);
  }
  return found;
}

Result<Reader::Found> Reader::finish_value(const Moment& moment, std::string_view key,
                                           std::string& value, Lookup& rest) {
  if (rest.is_open) return get_merged(moment, key, value);
  if (rest.kind == Kind::steps) return fold(moment, key, value, value);
  DELTALEAF_TRY(
      read_large_value(storage_.disk, storage_.pool, LargeValueRef::decode(value), value));
  return Found::yes;
}

Result<Reader::Found> Reader::get_merged(const Moment& moment, std::string_view key,
                                         std::string& value) {
  StepStack stack;
  KeySteps steps(path_, moment, key, stack);
  const Result<bool> in_time = steps.gather();
  DELTALEAF_TRY(in_time);
  if (!*in_time) return Found::too_late;
  Result<Found> found = fold(moment, key, stack.steps(), value);
  if (found && *found == Found::yes) steps.remember(value, outcome_of(stack.steps()).until);
  return found;
}

Result<Reader::Found> Reader::fold(const Moment& moment, std::string_view key,
                                   std::string_view steps, std::string& value) {
  const Outcome outcome = outcome_of(steps);
  const bool asks_clock = moment.time == 0 && outcome.until != kNever;
  if (!outcome.exists_at(asks_clock ? path_.clock.now() : moment.time)) {
    // The clock was read after the sequence, and a put in between may have renewed the record.
    return asks_clock ? Found::too_late : Found::no;
  }
  if (const std::optional<std::string_view> plain = outcome.plain_value()) {
    value.assign(*plain);
    return Found::yes;
  }
  Folding folding(storage_, path_.tree.rules.operator_for(key), key);
  std::optional<std::string> folded;
  const Status applied = folding.apply(outcome.steps, folded);
  path_.operands_read.add(folding.operands());
  DELTALEAF_TRY(applied);
  value = std::move(*folded);
  return Found::yes;
}

Result<std::vector<std::optional<std::string>>> Reader::multi_get(
    const Moment& moment, std::span<const std::string> keys) {
  if (storage_.state.refuses_reads()) return storage_.state.why_closed();
  std::vector<std::optional<std::string>> values(keys.size());
  // In key order, the keys of one leaf come together and share its read.
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });

  struct Unfinished {
    std::size_t key;
    std::size_t leaf;
    Lookup rest;
  };
  for (auto next = order.begin(); next != order.end();) {
    std::vector<ExtentPart> leaves;
    std::vector<Unfinished> unfinished;
    LeafLoader::Quota quota(path_.loader);
    // A few leaves always fit. Aligning a buffer takes up to a block.
    const auto may_read = [&](std::size_t bytes) {
      return leaves.size() <= path_.loader.batch_limit() || quota.add(bytes + kBlockSize);
    };
    for (bool is_full = false; next != order.end() && leaves.size() < kMostReadsAtOnce; ++next) {
      Lookup rest;
      const Result<Found> found = look_up(moment, keys[*next], values[*next].emplace(), rest);
      DELTALEAF_TRY(found);
      if (rest.unread && !leaves.empty() &&
          NodeId::of(leaves.back().leaf) == NodeId::of(rest.unread->leaf())) {
        ExtentPart wider = leaves.back();
        wider.include(rest.unread->least_part());
        const std::size_t more = wider.bytes() - leaves.back().bytes();
        if (more != 0 && !may_read(more)) break;
        leaves.back() = wider;
      } else if (rest.unread) {
        // Planning notes a miss, so it cannot be taken back. The part that passes the quota is the
        // last.
        if (is_full) break;
        leaves.push_back(rest.unread->plan());
        is_full = !may_read(leaves.back().bytes());
      }
      if (rest.unread || !rest.has_value()) {
        unfinished.push_back({*next, leaves.size() - 1, std::move(rest)});
      } else if (*found == Found::no) {
        values[*next].reset();
      }
    }
    if (unfinished.empty()) continue;

    path_.count_miss(leaves.size());
    LeafLoader::Lease buffer = path_.loader.lease();
    DELTALEAF_TRY(buffer->read(leaves));
    for (auto& [key, leaf, rest] : unfinished) {
      if (!rest.unread) continue;
      const Result<std::optional<Record>> record = rest.unread->finish(*buffer, leaf);
      DELTALEAF_TRY(record);
      if (rest.take(*record, *values[key]) == Found::no) values[key].reset();
      rest.unread.reset();
    }
    buffer.reset();
    for (auto& [key, leaf, rest] : unfinished) {
      if (rest.has_value()) continue;
      const Result<Found> found = finish_value(moment, keys[key], *values[key], rest);
      DELTALEAF_TRY(found);
      if (*found == Found::no) values[key].reset();
    }
  }
  return values;
}

Status Reader::read_value(const Moment& moment, const Record& record, std::string& value) {
  const Epochs::Guard blocks = storage_.reclaimer.protect_blocks();
  if (storage_.state.refuses_reads()) return storage_.state.why_closed();
  // A packed store moves large values while readers are open, so it looks again, below.
  if (record.kind == Kind::put_large && !storage_.geometry.is_packed()) {
    return read_large_value(storage_.disk, storage_.pool, LargeValueRef::decode(record.value),
                            value);
  }
  if (record.kind == Kind::put) {
    value.assign(record.value);
    return {};
  }
  // A rebase may have folded the operands since, and freed what is large among them. And a lookup
  // remembers what many of them came to.
  const bool looks_again = has_large_value(record) || record.value.size() > kStepsWorthALookup;
  return (looks_again ? get(moment, record.key, value)
                      : fold(moment, record.key, record.value, value))
      .status();
}

Result<Reader::LeafPlace> Reader::find_leaf(const Moment& moment, std::string_view key) {
  LeafPlace found;
  const auto at_leaf = [&](const Descent::Place& place) {
    found = {place.leaf, std::string(place.fences.upper), storage_.reclaimer.protect_blocks(),
             place.summary != nullptr ? *place.twig_ref : NodeRef{},
             std::string(place.fences.lower)};
  };
  DELTALEAF_TRY(Descent(path_, moment, key).run<true>(Descent::kPass, at_leaf, Descent::kPass));
  return found;
}

Result<Shared<const Node>> Reader::load_leaf(const Moment& moment, std::string_view key) {
  const Result<LeafPlace> place = find_leaf(moment, key);
  DELTALEAF_TRY(place);
  Shared<const Node> leaf = storage_.cache.hold(NodeId::of(place->ref));
  if (leaf || !place->ref.exists()) return leaf;
  return path_.loader.read_leaf(place->ref, true);
}

}  // namespace deltaleaf::internal
