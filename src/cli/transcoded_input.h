#pragma once

#include <iconv.h>

#include <cstdint>
#include <string>

#include "cli/streams.h"

namespace deltaleaf::cli {

/// A file in another encoding, which reads as UTF-8. A byte that it does not allow throws a
/// Failure.
class TranscodedInput final : public Input {
 public:
  /// `encoding` is one of the names that `iconv -l` lists.
  TranscodedInput(const std::string& path, std::string encoding);
  ~TranscodedInput() override;

  std::size_t read(std::span<char> buffer) override;

 private:
  /// False at the end of the file.
  bool convert_more();
  [[noreturn]] void fail_at_line(const std::string& cause) const;

  std::string encoding_;
  iconv_t converter_;
  /// The start of a character whose end has not been read yet.
  std::string unconverted_;
  std::string converted_;
  std::size_t handed_out_ = 0;
  std::uint64_t line_ = 1;
};

}  // namespace deltaleaf::cli
