#include "backup/restore.h"

#include "backup/check.h"
#include "backup/layers.h"
#include "backup/manifest.h"
#include "backup/meter.h"
#include "backup/record_loader.h"
#include "backup/restore_target.h"
#include "format/stored_key.h"

namespace deltaleaf::internal {
namespace {

Status build_store(const BackupHead& head, const RestorePlace& place, const RestoreOptions& options,
                   const std::function<Status(RecordLoader&)>& load_records) {
  Geometry geometry = head.geometry;
  geometry.compression = options.compression.value_or(geometry.compression);
  const auto fill = [&](const Storage& target, BulkLoad& load) {
    RecordLoader loader(target, load, head.time);
    return load_records(loader);
  };
  const auto fill_device = [&](std::shared_ptr<Device> device) {
    return fill_new_store(std::move(device), {}, geometry, head.has_operands, fill);
  };
  const auto* path = std::get_if<std::filesystem::path>(&place);
  return path != nullptr ? write_store_file(*path, head.file_mode, options.replace, fill_device)
                         : fill_device(std::get<std::shared_ptr<Device>>(place));
}

// A file that is missing should not take a whole restore to show. A device has no name to hold
// back, so for one all is read first.
Status check_before_restore(const BackupFolder& folder, const BackupPart& part, bool reads_them) {
  for (const BackupLayer& layer : part.layers) {
    DELTALEAF_TRY(folder.check_present(layer.keys));
    DELTALEAF_TRY(layer.values.exists() ? folder.check_present(layer.values) : Status{});
    DELTALEAF_TRY(reads_them ? check_layer(folder, part, layer) : Status{});
  }
  return {};
}

Status load_part(const BackupFolder& folder, const BackupPart& part, RecordLoader& loader,
                 ProgressMeter& meter) {
  Result<LayerMerge> records = LayerMerge::open(folder, part);
  DELTALEAF_TRY(records);
  DELTALEAF_TRY(records->advance_to(part.lower));
  while (BackupRecordReader* layer = records->current()) {
    DELTALEAF_TRY(loader.take(*layer));
    meter.add(full_size(*layer->record()));
    DELTALEAF_TRY(records->next());
  }
  return {};
}

}  // namespace

Result<BackupInfo> restore_from_folder(const std::filesystem::path& path, const RestorePlace& place,
                                       const RestoreOptions& options, const Progress& progress) {
  const Result<BackupFolder> folder = BackupFolder::open(path, BackupFolder::Use::read);
  DELTALEAF_TRY(folder);
  const Result<std::uint64_t> id = folder->choose(options.id);
  DELTALEAF_TRY(id);
  std::uint64_t total = 0;
  Result<BackupSummary> backup = walk_manifest(*folder, *id, [&](const BackupPart& part) {
    total += part.layers.front().weight;
    return check_before_restore(*folder, part,
                                std::holds_alternative<std::shared_ptr<Device>>(place));
  });
  DELTALEAF_TRY(backup);
  ProgressMeter meter(progress, total);
  DELTALEAF_TRY(build_store(backup->head, place, options, [&](RecordLoader& loader) -> Status {
    DELTALEAF_TRY(walk_manifest(*folder, *id, [&](const BackupPart& part) {
      return load_part(*folder, part, loader, meter);
    }));
    meter.finish();
    return {};
  }));
  return std::move(backup->info);
}

Status restore_from_stream(const StreamReader& read, const RestorePlace& place,
                           const RestoreOptions& options, const Progress& progress) {
  if (options.id != 0) {
    return Error(ErrorCode::invalid_argument, "a stream holds one backup, so it takes no id");
  }
  const auto source = [&](std::uint64_t, std::span<char> buffer) -> Result<std::size_t> {
    Result<std::size_t> count = read(buffer);
    if (!count || *count <= buffer.size()) return count;
    return Error(ErrorCode::invalid_argument,
                 "the stream's reader gave more than it was asked for");
  };
  FrameReader frames(source, "the stream");
  const Result<BackupHead> head = read_backup_head(frames);
  DELTALEAF_TRY(head);
  if (head->id != 0) {
    return Error(ErrorCode::invalid_argument,
                 "the stream is the manifest of an incremental backup; restore from its folder");
  }
  ProgressMeter meter(progress, 0);
  return build_store(*head, place, options, [&](RecordLoader& loader) -> Status {
    BackupRecordReader records(frames, &frames, {}, kEndOfKeys);
    DELTALEAF_TRY(records.next());
    while (const Record* record = records.record()) {
      DELTALEAF_TRY(loader.take(records));
      meter.add(full_size(*record));
      DELTALEAF_TRY(records.next());
    }
    meter.finish();
    return {};
  });
}

}  // namespace deltaleaf::internal
