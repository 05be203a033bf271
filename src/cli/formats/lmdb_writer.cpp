#include "cli/formats/lmdb_writer.h"

#include <algorithm>
#include <bit>

#include "cli/failure.h"
#include "cli/formats/dump_reader.h"

namespace deltaleaf::cli {
namespace {

constexpr std::size_t kLmdbMaxKeySize = 511;

// LMDB's map only reserves addresses, so it can be generous. It moves in large steps, so that
// stores with the same records give the same dump.
std::uint64_t map_size_for(std::uint64_t store_size) {
  constexpr std::uint64_t kLeast = std::uint64_t{64} << 30;
  constexpr std::uint64_t kMost = std::uint64_t{64} << 40;
  return std::bit_ceil(std::clamp(16 * store_size, kLeast, kMost));
}

bool fits_on_a_header_line(std::string_view name) {
  return name.find_first_of(std::string_view("\0\r\n", 3)) == std::string_view::npos;
}

}  // namespace

LmdbWriter::LmdbWriter(Encoding encoding, std::uint64_t store_size)
    : encoding_(encoding), map_size_(map_size_for(store_size)) {}

void LmdbWriter::begin_tree(const std::optional<std::string>& name) {
  out_ << "VERSION=3\nformat=" << (encoding_ == Encoding::hex ? "bytevalue" : "print") << "\n";
  if (name && fits_on_a_header_line(*name)) {
    out_ << "database=" << *name << "\n";
  } else if (name) {
    warn("LMDB's format cannot hold the tree name " + excerpt(*name) +
         ". 'deltaleaf load' restores it, but mdb_load takes the escapes literally");
    out_ << "database=" << readable(*name) << "\ndatabase_hex=";
    out_.encoded(*name, Encoding::hex) << "\n";
  }
  out_ << "type=btree\nmapsize=" << std::to_string(map_size_) << "\nHEADER=END\n";
}

void LmdbWriter::put(std::string_view key, std::string_view value,
                     std::optional<TimePoint> expires_at) {
  if (expires_at) {
    if (!std::exchange(warned_of_expiry_, true)) {
      warn(
          "the dump has expiry times, which only 'deltaleaf load' takes. --no-expiry leaves them "
          "out");
    }
    out_ << kExpiryMark << std::to_string(expires_at->time_since_epoch().count()) << "\n";
  }
  if ((key.empty() || key.size() > kLmdbMaxKeySize) && refused_keys_++ == 0) {
    first_refused_key_ = key;
  }
  out_ << " ";
  out_.encoded(key, encoding_) << "\n ";
  out_.encoded(value, encoding_) << "\n";
}

void LmdbWriter::end_tree() {
  out_ << "DATA=END\n";
  out_.flush();
  if (refused_keys_ == 0) return;
  warn("mdb_load refuses keys that are empty or longer than 511 bytes, and this tree has " +
       std::to_string(std::exchange(refused_keys_, 0)) + ", starting with " +
       excerpt(first_refused_key_) + ". 'deltaleaf load' takes them");
}

}  // namespace deltaleaf::cli
