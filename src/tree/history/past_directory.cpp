#include "tree/history/past_directory.h"

#include <bit>

#include "base/errors.h"

namespace deltaleaf::internal {
namespace {

constexpr std::size_t kBucketSize = 1 + sizeof(std::uint64_t);

}  // namespace

unsigned bucket_level(SequenceRange snapshots) {
  return static_cast<unsigned>(std::bit_width(number(snapshots.first) ^ number(snapshots.last)));
}

std::string directory_key(unsigned level, Sequence sequence, std::string_view lower) {
  const std::uint64_t bucket = number(sequence) >> level;
  return std::string(1, static_cast<char>(level)).append(bytes_of(bucket)).append(lower);
}

std::optional<std::string_view> fence_in_bucket(std::string_view key, std::string_view sought) {
  if (!key.starts_with(sought.substr(0, kBucketSize))) return std::nullopt;
  return after(key, kBucketSize);
}

std::string PastQuery::bound(unsigned level) const {
  return directory_key(level, sequence, key).append(just_below ? 0 : 1, '\0');
}

bool PastQuery::is_answered_by(SequenceRange snapshots, std::string_view upper) const {
  return snapshots.contains(sequence) &&
         (upper.empty() || (just_below ? key <= upper : key < upper));
}

Status StoredDirectory::add(ScratchWriter& writer, std::string_view key, const PastRecord& record,
                            std::string_view upper) {
  snapshots = {std::min(snapshots.first, record.snapshots.first),
               std::max(snapshots.last, record.snapshots.last)};
  levels |= std::uint64_t{1} << bucket_level(record.snapshots);
  return writer.add(ScratchRow{{{key, std::string(bytes_of(record)).append(upper)}}});
}

Result<std::optional<PastSegment>> StoredDirectory::find(const Storage& storage,
                                                         const PastQuery& query) const {
  ScratchReader reader(storage, table);
  for (std::uint64_t left = levels; left != 0; left &= left - 1) {
    const std::string bound = query.bound(static_cast<unsigned>(std::countr_zero(left)));
    const Result<std::optional<std::string>> key = reader.key_before(bound);
    DELTALEAF_TRY(key);
    const std::optional<std::string_view> lower =
        *key ? fence_in_bucket(**key, bound) : std::nullopt;
    if (!lower) continue;
    const Result<std::optional<Record>> row = reader.find(**key, Sequence::newest);
    DELTALEAF_TRY(row);
    const auto record = load<PastRecord>((*row)->value.data());
    const std::string_view upper = after((*row)->value, sizeof record);
    if (!query.is_answered_by(record.snapshots, upper)) continue;
    return PastSegment{{}, std::string(*lower), std::string(upper), record.twig, record.deltas};
  }
  return std::nullopt;
}

}  // namespace deltaleaf::internal
