"""The figures that a report can show, and how each is written."""

from collections.abc import Callable
from dataclasses import dataclass

from .results import Job


def plain(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 999.5 else f"{value:,.0f}"


def _scaled(value: float, step: int, units: tuple[str, ...]) -> str:
    for unit in units[:-1]:
        if abs(value) < step - 0.5:
            return plain(value) + unit
        value /= step
    return plain(value) + units[-1]


def count(value: float) -> str:
    return _scaled(value, 1000, ("", "k", "M", "G"))


def size(value: float) -> str:
    return _scaled(value, 1024, (" B", " KiB", " MiB", " GiB", " TiB", " PiB"))


def duration(nanoseconds: float) -> str:
    return _scaled(nanoseconds, 1000, (" ns", " µs", " ms", " s"))


@dataclass(frozen=True)
class Metric:
    title: str
    path: str
    write: Callable[[float], str] = plain
    higher_is_better: bool = False
    # The emulator's own CPU and memory would be in the figure.
    needs_files: bool = False
    spread: str | None = None

    def of(self, job: Job) -> float | None:
        return None if self.needs_files and job.emulated else job.number(self.path)

    def range_of(self, job: Job) -> tuple[float, float] | None:
        low, high = (job.number(f"spread.{self.spread}.{end}") for end in ("min", "max"))
        return (low, high) if low is not None and high is not None and low < high else None


def _speed(title: str, path: str) -> Metric:
    return Metric(title, path, count, higher_is_better=True, needs_files=True, spread=path)


def _latency(title: str, key: str) -> Metric:
    return Metric(title, f"latency_ns.{key}", duration, needs_files=True, spread=f"latency_{key}")


METRICS = {
    "wa_flash": Metric("Flash WA, with garbage collection", "wa_flash", spread="wa_flash"),
    "erases": Metric("Erases", "flash_erases", count),
    "fullness": Metric("Share of the flash in use", "flash_fullness"),
    "wa_physical": Metric("Physical WA", "wa_physical", spread="wa_physical"),
    "wa_host": Metric("Host WA", "wa_host", spread="wa_host"),
    "read_amp": Metric("Device reads per lookup", "read_amp"),
    "space_amp_physical": Metric("Physical space ÷ data", "space_amp_physical"),
    "space_amp_logical": Metric("Logical space ÷ data", "space_amp_logical"),
    "physical_bytes": Metric("Physical bytes", "physical_bytes_written", size),
    "host_bytes": Metric("Host bytes", "host_bytes_written", size),
    "physical_per_commit": Metric("Physical bytes per commit", "physical_bytes_per_commit", size),
    "host_per_commit": Metric("Host bytes per commit", "host_bytes_per_commit", size),
    "speed": _speed("Operations/s", "ops_per_sec_settled"),
    "scan_speed": _speed("Scanned records/s", "scanned_records_per_sec"),
    "p50": _latency("P50 latency", "p50"),
    "p99": _latency("P99 latency", "p99"),
    "p999": _latency("P99.9 latency", "p999"),
    "cpu": Metric("CPU per operation", "cpu_ns_per_op", duration, needs_files=True),
    "memory": Metric("Peak memory", "engine_peak_memory", size, needs_files=True),
    "flash_per_day": Metric("Flash written per day", "wear.flash_bytes_per_day", size),
    "life": Metric("Drive life in years", "wear.life_years", higher_is_better=True),
}
