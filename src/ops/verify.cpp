#include "ops/verify.h"

#include "format/long_keys.h"
#include "format/resolver.h"
#include "format/stored_key.h"
#include "space/large_values.h"
#include "space/superblocks.h"
#include "tree/delta/logged_deltas.h"
#include "tree/delta/sorted_deltas.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kMaxFindings = 1000;

// Walks one checkpoint on the device, past the cache. Damage goes into the report; the Status of
// its functions is for failures that end the walk.
class Verifier {
 public:
  Verifier(LiveTree& tree, LeafLoader& loader, VerifyReport& report, const Progress& progress)
      : tree_(tree),
        storage_(tree.storage()),
        loader_(loader),
        report_(report),
        progress_(progress),
        seen_(storage_.pool) {}

  Status run(Checkpointer& checkpointer) {
    Result<BlockSet> mapped = BlockSet(storage_.pool);
    std::optional<Space::Pin> pin;
    {
      const CheckpointLock lock = checkpointer.lock();
      superblock_ = checkpointer.writer(lock).superblock();
      DELTALEAF_TRY(check_superblocks());
      mapped = read_map();
      DELTALEAF_TRY(note(mapped.status(), ""));
      mark_metadata();
      pin.emplace(storage_.space, true);
    }
    const BlockSet metadata = seen_;
    const std::size_t findings = report_.damage.size();
    DELTALEAF_TRY(check_node(superblock_.root.node, superblock_.root.level, {}));
    // What lies under a damaged node was not seen, and would look leaked.
    if (mapped && report_.damage.size() == findings) {
      seen_.remove(metadata);
      check_map(*mapped);
    }
    if (storage_.state.mode() != StoreState::Mode::read_only) return {};
    std::vector<LargeValueRef> pending;
    {
      const std::lock_guard latch(tree_.latch());
      tree_.for_each_pending_large_value(
          [&](const LargeValueRef& value) { pending.push_back(value); });
    }
    for (const LargeValueRef& value : pending) {
      DELTALEAF_TRY(
          note(check_large_value(storage_.disk, storage_.pool, value), " (named by the WAL)"));
    }
    return {};
  }

 private:
  [[nodiscard]] bool is_users(std::string_view key) const {
    return !key.starts_with(kCatalogPrefix) && !LongKeys(storage_.geometry).is_link(key);
  }

  void add(std::string finding) {
    if (report_.damage.size() < kMaxFindings) report_.damage.push_back(std::move(finding));
  }

  Status note(const Status& status, const std::string& where) {
    if (!failed_with(status, ErrorCode::corruption)) return status;
    add(status.error().message() + where);
    return {};
  }

  // False if the blocks were seen before, which also keeps a cycle from being followed.
  bool mark(Run run, std::string_view what) {
    if (number(run.end()) > superblock_.device_blocks) {
      add(damage(what, run.start, "lies past the end of the store").message());
      return false;
    }
    const bool fresh = !seen_.intersects(run);
    if (!fresh) add(damage(what, run.start, "shares blocks with something else").message());
    seen_.add(run);
    done_ += run.blocks;
    return fresh;
  }

  Result<BlockSet> read_map() {
    StoredMap map(storage_.disk, storage_.pool, storage_.geometry.extent_unit());
    Result<BlockSet> own = map.open(superblock_);
    if (own && !map.is_unwritten()) own = map.own_blocks();
    DELTALEAF_TRY(own);
    own->for_each_run([this](Run run) { mark(run, "free map"); });
    return map.tree_blocks();
  }

  void mark_metadata() {
    for (const Address address : kSuperblockAddresses) mark({address, 1}, "superblock");
    for (const Run& run : superblock_.wal.runs) mark(run, "WAL");
    mark(superblock_.wal.ring, "WAL");
    mark(superblock_.reserve, "reserve");
    done_ = 0;
  }

  Status check_superblocks() {
    // A crash while the store was created may have left either unwritten.
    if (superblock_.generation <= 1) return {};
    const std::vector<Result<Superblock>> copies =
        read_superblock_copies(storage_.disk, storage_.pool);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      if (copies[i]) continue;
      if (copies[i].error().code() == ErrorCode::io) return copies[i].status();
      add(damage("superblock copy", kSuperblockAddresses[i], copies[i].error().message())
              .message() +
          "; opening the store for writing repairs it");
    }
    return {};
  }

  Status check_node(const NodeRef& ref, unsigned level, Fences fences) {
    DELTALEAF_TRY(storage_.state.check_open());
    if (!ref.exists() || !mark(ref.run(), "inner node")) return {};
    const Result<Shared<const Node>> read = read_inner_node(storage_, ref, level);
    if (!read) return note(read.status(), describe(fences));
    const Node& node = **read;
    ++report_.inner_nodes;
    const Records separators = node.records();
    if (node.size() > 1 && (separators.key(1) <= fences.lower ||
                            !fences.below_upper(separators.key(node.size() - 1)))) {
      return note(damage("inner node", ref.address, "holds keys outside its parent's"),
                  describe(fences));
    }
    if (level == 0) return check_twig(node, ref, fences);
    for (std::size_t i = 0; i < node.size(); ++i) {
      DELTALEAF_TRY(check_node(node.child<NodeRef>(i), level - 1, fences.of_child(node, i)));
    }
    return {};
  }

  Status check_twig(const Node& twig, const NodeRef& ref, Fences fences) {
    DeltaBuffer logged;
    if (!ref.log.empty()) {
      const Buffer buffer =
          Buffer::of_blocks(storage_.pool, storage_.pool.plan().transfer / kBlockSize);
      Status sound = check_filters(ref, buffer.span());
      if (sound) sound = read_logged_deltas(storage_, ref, fences, buffer.span(), logged).status();
      if (sound) {
        sound = for_each_logged_large_value(storage_, ref,
                                            std::bind_front(&Verifier::check_value, this));
      }
      DELTALEAF_TRY(note(sound, describe(fences)));
    }
    DeltaSorter sorter(storage_.pool);
    return check_leaves(twig, fences,
                        sorter.sort(logged, logged.count(), Sequence::none, SIZE_MAX).newest);
  }

  Status check_filters(const NodeRef& ref, std::span<char> buffer) {
    const Result<LoggedTwig> twig = read_logged_twig(storage_, ref);
    DELTALEAF_TRY(twig);
    for (const Run& run : packed_runs_of(*twig->summary, ref)) mark(run, "twig log");
    SummaryReader summary(summary_entries(*twig->summary), ref);
    const auto check = [&](std::size_t, std::string_view records, std::string_view) -> Status {
      SummaryEntry entry;
      summary.next(entry);
      KeyedRecordReader reader(records);
      for (Record delta; reader.next(delta);) {
        if (entry.may_hold(delta.key, checksum64(delta.key))) continue;
        return damage("twig log block", entry.block.address, "has a key that its filter rules out");
      }
      return {};
    };
    return read_delta_blocks(storage_, delta_blocks_of(*twig->summary, ref), buffer, check);
  }

  // Corrects the count of records by what the twig's log does to one leaf.
  void count_logged(const Node& leaf, DeltaSpan deltas, std::string_view prefix) {
    for (std::size_t i = 0; i < deltas.size(); ++i) {
      const std::string key = std::string(prefix).append(deltas[i].key);
      if (!is_users(key)) continue;
      if (resolve(deltas[i])) ++report_.records;
      if (leaf.search(key).exact) --report_.records;
    }
  }

  Status check_leaves(const Node& twig, Fences fences, DeltaSpan logged) {
    const std::string_view prefix =
        fences.lower.substr(0, common_prefix(fences.lower, fences.upper));
    for (std::size_t first = 0; first < twig.size(); first += loader_.batch_limit()) {
      std::vector<LeafRef> leaves;
      for (std::size_t i = first; i < std::min(twig.size(), first + loader_.batch_limit()); ++i) {
        leaves.push_back(twig.child<LeafRef>(i));
      }
      LeafLoader::Lease buffer = loader_.lease();
      const bool together = buffer->read(leaves).ok();
      for (std::size_t i = 0; i < leaves.size(); ++i) {
        const Fences own = fences.of_child(twig, first + i);
        Status status = together ? Status{} : buffer->read({&leaves[i], 1});
        const DeltaSpan deltas = first + i + 1 == twig.size()
                                     ? logged
                                     : logged.take_below(after(own.upper, prefix.size()));
        if (status) status = check_leaf(*buffer, together ? i : 0, leaves[i], own, deltas, prefix);
        DELTALEAF_TRY(status ? status : note(status, describe(own)));
      }
      buffer.reset();
      DELTALEAF_TRY(storage_.state.check_open());
      if (progress_) {
        progress_(done_ * kBlockSize, std::max(done_, superblock_.tree_blocks) * kBlockSize);
      }
    }
    return {};
  }

  Status check_leaf(ReadBuffer& buffer, std::size_t index, const LeafRef& ref, Fences fences,
                    DeltaSpan logged, std::string_view prefix) {
    if (!mark(ref.run(storage_.geometry), "extent")) return {};
    const Result<Shared<const Node>> leaf = buffer.node(index, false);
    DELTALEAF_TRY(leaf);
    DELTALEAF_TRY(check_lookups(*buffer.image(index), ref));
    ++report_.leaves;
    const Records records = (*leaf)->records();
    for (std::size_t i = 0; i < records.size(); ++i) {
      const Record record = records[i];
      if (!fences.contains(record.key)) {
        return damage("extent", ref.extent, "holds keys outside its parent's");
      }
      if (is_users(record.key)) ++report_.records;
      if ((has_large_value(record) && !ref.may_own_large_values) ||
          (record.kind == Kind::steps && !ref.has_steps)) {
        return damage("extent", ref.extent,
                      "owns a large value or steps that its parent does not know of");
      }
      DELTALEAF_TRY(check_large_values(record));
    }
    count_logged(**leaf, logged, prefix);
    return {};
  }

  Status check_large_values(const Record& record) {
    Status status;
    for_each_large_value(record, [&](const LargeValueRef& value) {
      if (status) status = check_value(record.key, value);
    });
    return status;
  }

  Status check_value(std::string_view key, const LargeValueRef& value) {
    ++report_.large_values;
    if (!mark(value.run(), "large value")) return {};
    return note(check_large_value(storage_.disk, storage_.pool, value),
                " (key " + describe_key(key) + ")");
  }

  void check_map(const BlockSet& mapped) {
    const auto list = [&](BlockSet blocks, const BlockSet& without, const std::string& problem) {
      blocks.remove(without);
      blocks.for_each_run([&](Run run) {
        add(std::to_string(run.blocks) + " blocks from block " + std::to_string(number(run.start)) +
            problem);
      });
    };
    list(seen_, mapped, " are in use, and the free map has them as free");
    list(mapped, seen_, " are neither in use nor free");
  }

  LiveTree& tree_;
  const Storage& storage_;
  LeafLoader& loader_;
  VerifyReport& report_;
  const Progress& progress_;
  Superblock superblock_;
  BlockSet seen_;
  std::uint64_t done_ = 0;
};

}  // namespace

Status verify(LiveTree& tree, Checkpointer& checkpointer, LeafLoader& loader, VerifyReport& report,
              const Progress& progress) {
  report = {};
  if (tree.storage().state.check_writable()) {
    // Damage or a full device may stop this. The last checkpoint is then the one to check.
    const Status saved = checkpointer.checkpoint(checkpointer.lock(), CheckpointDepth::full);
    if (failed_with(saved, ErrorCode::io) || failed_with(saved, ErrorCode::out_of_memory))
      return saved;
  }
  DELTALEAF_TRY(Verifier(tree, loader, report, progress).run(checkpointer));
  if (report.damage.empty()) return {};
  const std::size_t more = report.damage.size() - 1;
  return Error(ErrorCode::corruption,
               report.damage[0] + (more == 0 ? "" : ", and " + std::to_string(more) + " more"));
}

}  // namespace deltaleaf::internal
