#include <algorithm>
#include <cmath>
#include <utility>

#include "run/stages.h"
#include "run/steady.h"

namespace deltaleaf::bench {
namespace {

constexpr std::size_t kMaxHalfPasses = 10;
// Flash that is many times the data would take too long to fill, and has little to collect.
constexpr std::size_t kMaxHalfPassesToFill = 40;
constexpr double kPrimeSeconds = 1;

void run_for(Rig& rig, std::uint64_t ops, double seconds) {
  const Sample first = rig.sample("warmup");
  rig.run(ops, [&](const Sample& now) {
    const double done =
        std::max(real(now.ops - first.ops) / real(ops), (now.seconds - first.seconds) / seconds);
    rig.show(first, now, done);
    return done < 1;
  });
}

// Overwrites records until the flash is aged and WA stops moving, and says whether WA did.
bool age(Rig& rig) {
  const Job& job = rig.job();
  AccessSpec overwrites = job.access;
  overwrites.mix = only(OpKind::update);
  overwrites.whole_values = true;
  rig.begin(Stage::warmup, overwrites);

  std::vector<Sample> half_passes = {rig.sample("warmup")};
  Timeline history;
  history.add(half_passes.front());
  bool flat = false;
  bool steady = false;
  for (std::size_t on_aged_flash = 0;
       on_aged_flash < kMaxHalfPasses && half_passes.size() <= kMaxHalfPassesToFill;) {
    rig.run(divide_up(job.data.records, 2), [&](const Sample& now) {
      history.add(now);
      rig.show(half_passes.back(), now, -1);
      flat = has_aged_the_flash(job, now) &&
             early_stop_progress(job, half_passes.front(), now) >= 1 && is_flat(history.samples());
      return !flat;
    });
    half_passes.push_back(rig.sample("warmup"));
    steady = flat || has_settled(half_passes);
    if (!has_aged_the_flash(job, half_passes.back())) continue;
    if (steady) break;
    ++on_aged_flash;
  }
  return steady;
}

void run_own_mix(Rig& rig) {
  const Job& job = rig.job();
  const Warmup& warmup = job.schedule.warmup;
  // Inserts would leave a faster engine with more data in the window.
  AccessSpec access = job.access;
  access.mix[OpKind::update] += std::exchange(access.mix[OpKind::insert], 0);
  rig.begin(Stage::warmup, access);
  if (warmup.kind == Warmup::Kind::seconds) {
    run_for(rig, UINT64_MAX, warmup.amount);
    return;
  }
  const double unit = warmup.kind == Warmup::Kind::passes ? real(job.data.records) : 1;
  run_for(rig, whole(warmup.amount * unit), HUGE_VAL);
}

void prime_cache(Rig& rig) {
  const Job& job = rig.job();
  const bool fits = job.engine.memory >= job.engine.data_bytes;
  AccessSpec reads = job.access;
  reads.mix = only(OpKind::read);
  if (fits) reads.distribution = Distribution::sequential;
  rig.begin(Stage::prime, reads);
  run_for(rig, job.data.records, fits ? HUGE_VAL : kPrimeSeconds);
}

}  // namespace

double warm_up(Rig& rig, Measurement& result) {
  const Job& job = rig.job();
  const Warmup::Kind kind = job.schedule.warmup.kind;
  if (kind == Warmup::Kind::automatic) {
    if (job.access.overwrite_share() > 0) result.warmup_steady = age(rig);
  } else if (kind != Warmup::Kind::none) {
    run_own_mix(rig);
  }
  rig.settle();
  const Sample aged = rig.sample("warmup");
  const bool reads_records = job.engine.reads && job.access.pattern == Pattern::mix;
  if (kind != Warmup::Kind::none && reads_records) prime_cache(rig);
  return aged.ops > 0 ? real(aged.io.host_bytes_written) / aged.seconds : 0;
}

}  // namespace deltaleaf::bench
