#include "workload/operations.h"

#include <cmath>

#include "util/numbers.h"

namespace deltaleaf::bench {
namespace {

std::uint64_t stream_number(Stage stage, Lane lane, unsigned purpose) {
  return (static_cast<std::uint64_t>(stage) << 40) | (std::uint64_t{purpose} << 32) | lane.index;
}

}  // namespace

OperationStream::OperationStream(const DataSpec& data, const AccessSpec& access, Stage stage,
                                 Lane lane)
    : records_(data.records),
      access_(access),
      lane_(lane),
      random_(data.seed, stream_number(stage, lane, 1)),
      value_bytes_(data.seed, stream_number(stage, lane, 2)),
      zipf_(access.distribution == Distribution::zipf ? Zipf::kScrambledItems : data.records,
            access.zipf_constant),
      shuffle_(data.records, data.seed),
      mixgraph_(data.records, data.seed),
      scan_lengths_(access.scan_length),
      position_(lane.index % data.records) {
  for (std::size_t kind = 0; kind < kOpKinds; ++kind) {
    if (access.mix.values[kind] > 0) last_kind_ = static_cast<OpKind>(kind);
  }
}

Operation OperationStream::next() {
  const OpKind kind = next_kind();
  if (kind == OpKind::insert) return {kind, next_new()};
  if (kind != OpKind::scan) return {kind, next_existing()};
  if (access_.full_scan) return {kind, 0, UINT64_MAX};
  return {kind, next_existing(), scan_lengths_.draw(random_)};
}

OpKind OperationStream::next_kind() {
  if (access_.mix[last_kind_] == 1) return last_kind_;
  double rest = random_.unit();
  for (std::size_t kind = 0; kind < static_cast<std::size_t>(last_kind_); ++kind) {
    rest -= access_.mix.values[kind];
    if (rest < 0) return static_cast<OpKind>(kind);
  }
  return last_kind_;
}

std::uint64_t OperationStream::visible_record(std::uint64_t position) const {
  if (position < records_) return position;
  return records_ + (position - records_) * lane_.count + lane_.index;
}

std::uint64_t OperationStream::next_in_order() {
  const std::uint64_t position = position_;
  position_ += lane_.count;
  if (position_ >= records_) position_ %= records_;
  return access_.distribution == Distribution::shuffled ? shuffle_.at(position) : position;
}

std::uint64_t OperationStream::next_existing() {
  const std::uint64_t visible = records_ + inserted_;
  switch (access_.distribution) {
    case Distribution::uniform: return visible_record(random_.below(visible));
    case Distribution::zipf: return ycsb_hash(zipf_.draw(random_)) % records_;
    case Distribution::latest: return visible_record(visible - 1 - zipf_.draw(random_));
    case Distribution::zipf_exact: return shuffle_.at(zipf_.draw(random_));
    case Distribution::hotspot: return next_in_hotspot();
    case Distribution::exponential: return next_exponential();
    case Distribution::mixgraph: return mixgraph_.draw(random_);
    case Distribution::sequential:
    case Distribution::shuffled: break;
  }
  return next_in_order();
}

std::uint64_t OperationStream::next_in_hotspot() {
  const std::uint64_t hot = whole(real(records_) * access_.hot_records);
  if (hot == 0 || hot == records_) return random_.below(records_);
  if (random_.unit() < access_.hot_ops) return random_.below(hot);
  return hot + random_.below(records_ - hot);
}

// The age of the record is exponential. YCSB draws again if no record is that old, which is the
// same as wrapping around.
std::uint64_t OperationStream::next_exponential() {
  const std::uint64_t visible = records_ + inserted_;
  const double mean_age = real(records_) * access_.hot_records / -std::log1p(-access_.hot_ops);
  const std::uint64_t age = whole(-std::log1p(-random_.unit()) * mean_age) % visible;
  return visible_record(visible - 1 - age);
}

std::uint64_t OperationStream::next_new() {
  if (access_.fill) return next_in_order();
  if (access_.distribution == Distribution::latest) zipf_.add_item();
  return visible_record(records_ + inserted_++);
}

}  // namespace deltaleaf::bench
