#pragma once

#include <cstdint>
#include <span>

#include "config/job.h"
#include "run/timeline.h"

// When a warm-up has done its work, and when a window may end.

namespace deltaleaf::bench {

/// Given samples taken half a pass apart: whether the last pass wore the drive as much as the pass
/// that ended half a pass earlier. A whole pass is compared since logs and levels fill in cycles.
bool has_settled(std::span<const Sample> half_passes);

/// Whether WA held still over the later half of the samples' time.
bool is_flat(std::span<const Sample> samples);

/// How near a phase is to the point where a flat WA may end it, from 0 to 1 and beyond. It must
/// have run for the time limit, and rewritten the data many times: a log that is filling for the
/// first time has a flat WA too.
double early_stop_progress(const Job& job, const Sample& first, const Sample& now);

/// Whether the job has a flash layer that sees its engine's writes.
bool meters_flash(const Job& job);
/// How many times over the engine has written the flash, before any garbage collection.
double drive_fills(const Job& job, const Sample& now);
/// Whether that is enough for collection to be steady. True without a flash layer.
bool has_aged_the_flash(const Job& job, const Sample& now);

/// Whether the warm-up syncs its commits too, and the window lasts until their wear is steady.
/// Syncs fill a WAL sooner, which forces more checkpoints and so changes what the leaves take.
bool ages_with_syncs(const Job& job);

/// The operations in the window, unless time ends it first.
std::uint64_t window_ops(const Job& job);

/// Whether the time limit ends the window whatever its WA does.
bool window_is_timed(const Job& job);

}  // namespace deltaleaf::bench
