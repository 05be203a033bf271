#include "tree/flush/segment_splitter.h"

#include "base/errors.h"
#include "tree/delta/logged_deltas.h"
#include "tree/flush/twig_log_writer.h"

namespace deltaleaf::internal {

namespace {

// Takes as many of its steps off the delta as fit one record.
Record take_first_steps(Record& delta) {
  if (delta.value.size() <= kMaxInlineValueSize) {
    return {delta.key, std::exchange(delta.value, {}), delta.kind};
  }
  std::size_t size = 0;
  for_each_step(delta, [&](const Step& step) {
    const auto end = static_cast<std::size_t>(step.bytes.end() - delta.value.begin());
    if (end <= kMaxInlineValueSize || size == 0) size = end;
  });
  const Record first{delta.key, delta.value.substr(0, size), Kind::steps};
  delta.value.remove_prefix(size);
  // Only a put that had no header in its own block is still too long.
  return size > kMaxInlineValueSize ? Record{delta.key, first_step(first).bytes} : first;
}

// A key's steps may have come from several blocks, and be too long for one. A later block is a
// newer one, so they go on in another round.
TwigLogRun encode_in_rounds(DeltaSpan deltas, std::string_view prefix) {
  TwigLogRun run(prefix);
  std::vector<Record> unfinished;
  const auto add = [&](Record delta) {
    run.add(take_first_steps(delta));
    if (!delta.value.empty()) unfinished.push_back(delta);
  };
  for (std::size_t i = 0; i < deltas.size(); ++i) add(deltas[i]);
  for (run.finish(); !unfinished.empty(); run.finish()) {
    std::ranges::for_each(std::exchange(unfinished, {}), add);
  }
  return run;
}

// The runs of a packed log stay apart, since merged they might compress far worse.
TwigLogRun encode_runs(const DeltaBuffer& logged, std::string_view prefix, Fences part,
                       Compression codec) {
  const auto without_prefix = [&](std::string_view key) {
    return key.starts_with(prefix) ? after(key, prefix.size()) : std::string_view();
  };
  const Fences own{without_prefix(part.lower), without_prefix(part.upper)};
  TwigLogRun run(prefix, codec);
  std::string_view last;
  DeltaBuffer::Reader reader(logged);
  for (DeltaBuffer::Delta delta; reader.peek(delta); reader.advance(delta)) {
    if (delta.record.key <= std::exchange(last, delta.record.key)) run.finish();
    if (own.contains(delta.record.key)) run.add(delta.record);
  }
  run.finish();
  return run;
}

}  // namespace

Result<bool> SegmentSplitter::halve(SegmentClaim segment) {
  return split(segment, [](const Node& twig) { return Middle{0, twig.size() / 2}; }, false);
}

Result<bool> SegmentSplitter::set_apart(SegmentClaim& segment, std::string_view key, bool damaged) {
  return split(segment, [&](const Node& twig) { return Middle{twig.child_for(key), 1}; }, damaged);
}

Status SegmentSplitter::isolate(SegmentClaim segment, std::optional<std::string_view> key) {
  const Result<bool> parted = key ? set_apart(segment, *key, true) : false;
  if (!parted || *parted) return parted.status();
  const std::lock_guard lock(tree_.latch());
  tree_.queue().mark_damaged(*segment);
  return {};
}

Result<bool> SegmentSplitter::split(SegmentClaim& segment,
                                    const std::function<Middle(const Node&)>& choose,
                                    bool damaged) {
  const Result<Installer::Twig> twig = installer_.twig_of(*segment);
  DELTALEAF_TRY(twig);
  if (!twig->node || twig->node->size() == 1) return false;
  LeafUpdate update{.entries = entries_of<LeafRef>(*twig->node, segment->fences().lower)};
  const std::span<const Entry<LeafRef>> leaves = update.entries;
  const Middle middle = choose(*twig->node);
  Installer::Parts parts{leaves.first(middle.first), leaves.subspan(middle.first, middle.count),
                         leaves.subspan(middle.first + middle.count)};
  std::erase_if(parts, [](auto part) { return part.empty(); });
  Result<bool> installed = catch_bad_alloc([&]() -> Result<bool> {
    const Result<Installer::Segments> made = make_segments(*segment, parts, update);
    DELTALEAF_TRY(made);
    (*made)[middle.first == 0 ? 0 : 1]->damaged = damaged;
    return installer_.install({&segment, 1}, *made, update);
  });
  if (segment) storage_.space.discard(update.added);
  return installed;
}

Result<Installer::Segments> SegmentSplitter::make_segments(const Segment& segment,
                                                           const Installer::Parts& parts,
                                                           LeafUpdate& update) {
  Result<Installer::Segments> made =
      installer_.make_segments(parts, segment.fences(), segment.flushed(), {}, update);
  if (!made || segment.ref.log.empty()) return made;
  DeltaBuffer logged;
  const Buffer buffer(Buffer::of_blocks(storage_.pool, storage_.pool.plan().transfer / kBlockSize));
  Result<LoggedTwig> read = read_logged_twig(storage_, segment.ref);
  DELTALEAF_TRY(read);
  const LogSlices log(std::move(*read), segment.ref, segment.fences(), SIZE_MAX);
  DELTALEAF_TRY(log.read(storage_, 0, buffer.span(), logged));
  update.released = log.packed_runs();
  DeltaSorter sorter(storage_.pool);
  DeltaSpan rest = sorter.sort(logged, logged.count(), Sequence::none, SIZE_MAX).newest;
  const Compression codec = storage_.geometry.compression;
  update.added.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Fences fences = Installer::fences_of(parts, i, segment.fences());
    const DeltaSpan own =
        i + 1 == parts.size()
            ? rest
            : rest.take_below(
                  after(fences.upper, std::min(fences.upper.size(), segment.prefix().size())));
    if (own.empty()) continue;
    Result<NodeRef> ref = write_twig_with_run(
        storage_, parts[i],
        codec == Compression::none ? encode_in_rounds(own, segment.prefix())
                                   : encode_runs(logged, segment.prefix(), fences, codec),
        update.added);
    DELTALEAF_TRY(ref);
    update.added.push_back(ref->run());
    ref->flushed = segment.flushed();
    (*made)[i] = Segment::create(storage_.pool, fences, *ref);
  }
  return made;
}

}  // namespace deltaleaf::internal
