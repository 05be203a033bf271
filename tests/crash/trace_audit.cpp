#include "crash/trace_audit.h"

#include <algorithm>
#include <cstring>

#include "support/check.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

std::string_view bytes_of(const IoEvent& event) {
  return {reinterpret_cast<const char*>(event.data.data()), event.data.size()};
}

}  // namespace

void TraceAudit::observe(const IoEvent& event) {
  if (event.kind == IoKind::read) return;
  if (flush_failed_) report("I8: the store changed the device after a failed flush", event.block);
  switch (event.kind) {
    case IoKind::write: observe_write(event); break;
    case IoKind::flush: observe_flush(event); break;
    case IoKind::trim: observe_discard(event.block, event.block + event.count); break;
    case IoKind::resize: observe_discard(event.count, UINT64_MAX); break;
    case IoKind::read: break;
  }
}

void TraceAudit::observe_write(const IoEvent& event) {
  if (is_superblock(event.block)) {
    observe_superblock(event);
    return;
  }
  if (!event.failed) unflushed_.insert(event.block);
  for (std::uint64_t i = 0; i < event.count; ++i) {
    const auto old = protected_.find(event.block + i);
    if (old != protected_.end() &&
        !bytes_of(event).substr(i * kBlockSize).starts_with(old->second)) {
      report("I1: a write changed bytes that the last checkpoint refers to", old->first);
    }
  }
}

void TraceAudit::observe_superblock(const IoEvent& event) {
  if (!unflushed_.empty()) {
    report("I3: a superblock was written before a flush of other writes", *unflushed_.begin());
  }
  if (bytes_of(event).find_first_not_of('\0', kSectorSize) != std::string_view::npos) {
    report("I7: a superblock does not fit in one sector", event.block);
  }
  if (!event.failed) new_superblocks_.insert(event.block);
}

void TraceAudit::observe_flush(const IoEvent& event) {
  if (event.failed) {
    flush_failed_ = true;
    return;
  }
  unflushed_.clear();
  if (new_superblocks_.size() == 2) {
    protected_.clear();
    new_superblocks_.clear();
  }
}

void TraceAudit::observe_discard(std::uint64_t begin, std::uint64_t end) {
  const auto first = protected_.lower_bound(begin);
  if (first != protected_.end() && first->first < end) {
    report("I2: a block of the last checkpoint was trimmed or cut off", first->first);
  }
}

void TraceAudit::protect_leaves(const Db& db, const Model& model, Device& image) {
  const Snapshot snapshot = db.snapshot();
  for (const auto& [name, records] : model.trees) {
    const Tree tree = tree_named(snapshot, name);
    for (auto record = records.begin(); record != records.end();) {
      // Inspecting shows such a key in pieces.
      if (record->first.size() > 256 && db.stats().max_key_size > kMaxKeySize) {
        ++record;
        continue;
      }
      const ExtentReport extent = must(db.inspect(tree, record->first));
      std::vector<ExtentReport::Part> parts = extent.log;
      parts.push_back(extent.page);
      parts.insert(parts.end(), extent.twig_log.begin(), extent.twig_log.end());
      std::string last;
      bool holds_key = false;
      const bool is_packed = db.stats().compression != Compression::none;
      if (!is_packed) check_frames(extent.page, image);
      protect_page(extent.page, image);
      for (const ExtentReport::Part& block : extent.log) protect_log_block(block, image);
      for (const ExtentReport::Part& block : extent.twig_log) {
        if (is_packed) {
          protected_[block.block] = read_blocks(image, block.block);
        } else {
          protect_log_block(block, image);
        }
      }
      for (const ExtentReport::Part& part : parts) {
        for (const ExtentReport::Record& stored : part.records) {
          if (stored.tree != name) continue;
          last = std::max(last, stored.key);
          holds_key = holds_key || stored.key == record->first;
        }
      }
      require(holds_key, "after a checkpoint, a key is in the extent that inspect gives for it");
      record = records.upper_bound(last);
    }
  }
}

void TraceAudit::check_frames(const ExtentReport::Part& page, Device& image) {
  constexpr std::size_t kHeaderSize = 6;
  std::uint64_t used = 0;
  const std::string bytes = read_blocks(image, page.block, page.size / kBlockSize);
  for (std::size_t start = 0, end = 0; start < bytes.size(); start = end) {
    std::uint16_t length = 0;
    std::memcpy(&length, &bytes[start], sizeof length);
    const std::size_t filled = start + kHeaderSize + length;
    end = (filled + kBlockSize - 1) / kBlockSize * kBlockSize;
    require(bytes.find_first_not_of('\0', filled) >= end, "a page's frame is padded with zeros");
    used += kHeaderSize + length;
  }
  require(page.used_bytes == used, "inspect counts a page's bytes");
}

void TraceAudit::protect_page(const ExtentReport::Part& page, Device& image) {
  for (std::uint64_t i = 0; i < page.size / kBlockSize; ++i) {
    protected_[page.block + i] = read_blocks(image, page.block + i);
  }
  require(page.zero_bytes == page.size - page.used_bytes, "the rest of a page is zeros");
}

void TraceAudit::protect_log_block(const ExtentReport::Part& part, Device& image) {
  const std::string bytes = read_blocks(image, part.block, 1);
  const auto zeros = std::ranges::count(std::string_view(bytes).substr(part.used_bytes), '\0');
  require(part.zero_bytes == static_cast<std::uint64_t>(zeros), "inspect counts the zeros");
  protected_[part.block] = bytes.substr(0, part.used_bytes);
}

void TraceAudit::report(const std::string& what, std::uint64_t block) {
  if (finding_.empty()) finding_ = what + ", at block " + std::to_string(block);
}

void TraceAudit::require_clean() const {
  if (!finding_.empty()) throw Violation(finding_);
}

}  // namespace deltaleaf::test
