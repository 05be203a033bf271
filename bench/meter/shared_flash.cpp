#include "meter/shared_flash.h"

#include "program/sizes.h"
#include "util/check.h"

namespace deltaleaf::bench {

SharedFlash::SharedFlash(const FlashOptions& options)
    : flash_(checked(FlashMeter::create(options))) {}

void SharedFlash::store(std::uint64_t block, std::span<const std::uint32_t> costs, Origin origin) {
  const std::scoped_lock lock(mutex_);
  if (overflowed_) return;
  overflowed_ =
      !(origin == Origin::written ? flash_.write(block, costs) : flash_.adopt(block, costs));
}

void SharedFlash::trim(BlockRange range) {
  const std::scoped_lock lock(mutex_);
  flash_.trim(range);
}

std::uint64_t SharedFlash::bytes_written() const {
  const std::scoped_lock lock(mutex_);
  return flash_.bytes_written();
}

std::uint64_t SharedFlash::erases() const {
  const std::scoped_lock lock(mutex_);
  return flash_.erases();
}

std::optional<std::string> SharedFlash::overflow() const {
  const std::scoped_lock lock(mutex_);
  if (!overflowed_) return std::nullopt;
  return "the store does not fit in " + program::format_size(flash_.options().size) +
         " of flash, of which data may take " + program::format_size(flash_.capacity());
}

}  // namespace deltaleaf::bench
