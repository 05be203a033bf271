#include "input/dump_values.h"

#include "cli/formats/dump_reader.h"
#include "util/text.h"
#include "util/text_file.h"

namespace deltaleaf::bench {
namespace {

class ValueSink final : public cli::RecordSink {
 public:
  explicit ValueSink(std::uint64_t limit) : limit_(limit) {}

  void begin_tree(const std::optional<std::string>& /*name*/) override {}

  void put(std::string_view /*key*/, std::string_view value) override {
    if (seen_++ % stride_ != 0) return;
    kept_.add(value);
    if (kept_.bytes() + kept_.size() * sizeof(std::size_t) > limit_ && kept_.size() > 1) thin();
  }

  Strings take() { return std::move(kept_); }

 private:
  void thin() {
    Strings half;
    for (std::size_t i = 0; i < kept_.size(); i += 2) half.add(kept_[i]);
    kept_ = std::move(half);
    stride_ *= 2;
  }

  std::uint64_t limit_;
  std::uint64_t seen_ = 0;
  std::uint64_t stride_ = 1;
  Strings kept_;
};

}  // namespace

bool starts_dump(std::string_view start) {
  Lines lines(start, "");
  while (lines.next() && trim(lines.text()).empty()) {
  }
  const std::string_view first = trim(lines.text());
  if (first.starts_with(cli::kWiredTigerBanner) || first.starts_with(cli::kRocksDbCount))
    return true;
  if (first.starts_with("VERSION=") || first.starts_with("format=")) {
    return start.find("HEADER=END") != start.npos;
  }
  // Text may have an arrow in it too, but ldb has one on every line, or ends with its count.
  const auto has_arrow = [](std::string_view line) {
    return line.find(cli::kRocksDbArrow) != line.npos;
  };
  if (first.starts_with("0x") && (has_arrow(first) || first.find(" : 0x") != first.npos))
    return true;
  if (!has_arrow(first)) return false;
  return start.find(cli::kRocksDbCount) != start.npos || (lines.next() && has_arrow(lines.text()));
}

Strings read_dump_values(const std::filesystem::path& path, std::uint64_t limit) {
  cli::Input input(path.string());
  cli::LineReader lines(input);
  ValueSink sink(limit);
  cli::read_dump(lines, sink);
  return sink.take();
}

}  // namespace deltaleaf::bench
