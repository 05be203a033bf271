#include "format/backup_manifest.h"
#include "format/backup_marks.h"
#include "format/backup_records.h"
#include "format/stored_key.h"
#include "fuzz/fuzzer.h"

namespace deltaleaf::internal {
namespace {

FrameReader::Source source_of(std::string_view file) {
  return [file](std::uint64_t offset, std::span<char> to) -> Result<std::size_t> {
    return offset < file.size() ? file.copy(to.data(), to.size(), offset) : 0;
  };
}

FrameWriter::Sink sink_into(std::string& file) {
  return [&file](std::string_view bytes) {
    file.append(bytes);
    return Status{};
  };
}

// Unless the file is a stream, it is a layer's keys, and stands in for its values too.
void read_records(std::string_view file, bool is_stream, std::uint64_t index_offset) {
  FrameReader keys(source_of(file), "keys");
  FrameReader values(source_of(file), "values");
  BackupRecordReader records(keys, is_stream ? &keys : &values, {}, kEndOfKeys, index_offset);
  std::string again;
  FrameWriter frames(sink_into(again), 1, Compression::none);
  BackupRecordWriter writer(frames, frames);
  std::string previous;
  std::size_t count = 0;
  for (bool ok = records.next().ok(); ok && records.record() != nullptr; ++count) {
    const Record record = *records.record();
    require(record.key > previous && record.key < kEndOfKeys, "keys ascend within their bounds");
    previous = record.key;
    require(writer.add(record).ok(), "a record can be written again");
    for_each_large_value(record, [&](const LargeValueRef& value) {
      std::size_t size = 0;
      ok = ok && records.read_value(value, [&](std::string_view part) {
        size += part.size();
        return writer.add_value(part);
      });
      require(!ok || size == value.size, "a large value has its size");
    });
    if (!ok) return;
    ok = (index_offset != 0 ? records.advance_to(previous + '\x40') : records.next()).ok();
  }
  require(writer.finish().ok(), "records can be ended");

  FrameReader copy(source_of(again), "copy");
  BackupRecordReader reader(copy, &copy, {}, kEndOfKeys);
  for (; count > 0; --count) {
    require(reader.next() && reader.record() != nullptr, "records survive being written again");
    for_each_large_value(*reader.record(), [&](const LargeValueRef& value) {
      require(reader.read_value(value, [](std::string_view) { return Status{}; }).ok(),
              "large values survive being written again");
    });
  }
  require(reader.next() && reader.record() == nullptr, "no record is added on the way");
}

void read_marks(std::string_view file) {
  FrameReader frames(source_of(file), "marks");
  LeafMarkReader marks(frames, {});
  for (std::string from;;) {
    const Result<const LeafMark*> mark = marks.find(from);
    if (!mark || *mark == nullptr) return;
    require((*mark)->lower == from && (*mark)->upper > from, "marks follow each other");
    for (const auto& [key, digest] : (*mark)->pending_keys) {
      require(key >= from && key < (*mark)->upper, "a mark's keys lie within it");
    }
    from = (*mark)->upper;
  }
}

void read_parts(std::string_view file) {
  constexpr std::uint64_t kId = 100;
  FrameReader frames(source_of(file), "manifest");
  BackupPartReader parts(frames, kId);
  for (std::string reached;;) {
    const Result<std::optional<BackupPart>> part = parts.next();
    if (!part) return;
    if (!*part) return require(reached == kEndOfKeys, "the parts have all keys");
    require((*part)->lower == reached && (*part)->upper > reached, "parts follow each other");
    for (const BackupFileRef& one : (*part)->files()) {
      require(one.exists() && one.backup <= kId, "a part needs no later backup");
    }
    reached = (*part)->upper;
  }
}

void read_as(FrameType type, std::string_view file, std::uint64_t index_offset) {
  if (type == FrameType::head) {
    FrameReader frames(source_of(file), "head");
    const Result<BackupHead> head = read_backup_head(frames);
    require(!head || (head->geometry.valid() && head->file_mode <= 0777), "a head is usable");
  } else if (type == FrameType::records) {
    read_records(file, true, 0);
    read_records(file, false, index_offset);
  } else if (type == FrameType::marks) {
    read_marks(file);
  } else {
    read_parts(file);
  }
}

}  // namespace

/// The input serves as a whole file, as all that follows a prologue, and as the bodies of frames.
void fuzz(std::string_view input) {
  const Compression codec = take_geometry(input).compression;
  for (const FrameType type :
       {FrameType::head, FrameType::records, FrameType::marks, FrameType::parts}) {
    std::string file;
    FrameWriter frames(sink_into(file), 1, codec);
    ByteReader bodies(input);
    for (FrameType next = type; !bodies.at_end();) {
      const auto choice = bodies.fixed<std::uint8_t>();
      require(frames.write(next, bodies.bytes(choice / 2)).ok(), "a frame can be written");
      next = choice % 2 == 0 ? type : FrameType::value;
    }
    const std::uint64_t index_offset = frames.offset();
    require(frames.write(FrameType::end, after(input, input.size() * 7 / 8)).ok(),
            "a file can be ended");
    read_as(type, file, index_offset);
    read_as(type, file.substr(0, kBackupPrologueSize).append(input), kBackupPrologueSize);
    read_as(type, input, 0);
  }
}

}  // namespace deltaleaf::internal
