"""Measures every setting, and picks the leveled one of least wear whose reads are fast enough."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from .settings import DEFAULT, DELTALEAF, LEVELED, UNIVERSAL, Flags, Leveled, Setting, Share

Result = dict[str, Any]
# Runs the bench with these flags, and gives the one job of its JSON.
Measure = Callable[[Flags], Result]

RECORD_SIZE = 128
LEAST_READ_SPEED = 0.5
FIGURES = ("wa_physical", "wa_host", "space_amp_physical", "space_amp_logical")
# Reads are timed among writes, since a store at rest has no L0 to slow them.
READS: dict[str, Flags] = {"scans": {"scan": "1%"}, "point_reads": {"read": "4%"}}


def _wear(setting: Setting, share: Share, measure: Measure) -> Result:
    job = measure(setting.flags(share) | {"record-size": RECORD_SIZE})
    sizes = {key: job["options"][key] for key in ("data_bytes", "memory")}
    figures = {key: round(job[key], 3) for key in FIGURES}
    return asdict(setting) | sizes | figures | {"version": job["engine_version"]}


def _read_speeds(setting: Leveled, share: Share, measure: Measure, device: str) -> dict[str, float]:
    """As shares of the default's speed. It stops at the first that is too low."""

    def latency(which: Leveled, mix: Flags) -> Result:
        place = {"record-size": RECORD_SIZE, "device": device, "counters": "off"}
        work = {
            "threads": 1,
            "warmup": share.timed_ops,
            "ops": share.timed_ops,
            "latency-sample": 1,
        }
        return dict(measure(which.flags(share) | place | work | mix)["read_latency_ns"])

    speeds = {}
    for name, mix in READS.items():
        usual, ours = latency(DEFAULT, mix), latency(setting, mix)
        # The mean alone would be too kind, since the default's reads wait behind more compaction.
        speeds[name] = round(min(usual[key] / ours[key] for key in ("mean", "p50")), 3)
        if speeds[name] < LEAST_READ_SPEED:
            break
    return speeds


def search_rocksdb(share: Share, measure: Measure, device: str) -> list[Result]:
    """One trial is marked as chosen. The reads of those that wear more need no timing."""
    trials = {setting: _wear(setting, share, measure) for setting in LEVELED}
    for setting, trial in sorted(trials.items(), key=lambda item: item[1]["wa_physical"]):
        trial["read_speed"] = _read_speeds(setting, share, measure, device)
        trial["chosen"] = min(trial["read_speed"].values()) >= LEAST_READ_SPEED
        if trial["chosen"]:
            break
    return [*trials.values(), *(_wear(setting, share, measure) for setting in UNIVERSAL)]


def measure_deltaleaf(share: Share, measure: Measure) -> list[Result]:
    return [_wear(setting, share, measure) for setting in DELTALEAF[share.data_per_memory]]
