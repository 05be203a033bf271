"""Lays out the report as one HTML page that needs no other file."""

import base64
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .drawing import Drawing
from .experiments import Experiment
from .markup import Html, bullets, table, tag
from .metrics import METRICS, Metric, size
from .results import Job, ResultFile
from .verdicts import opening_verdicts, verdict_list

TITLE = "deltaleaf benchmark report"
TERMS = (
    "Write amplification (WA) is bytes written ÷ the keys and values written. Host WA counts what "
    "reaches the drive, and is the wear on an ordinary one. Physical WA counts what a drive stores "
    "after compressing each 4 KiB block. Flash WA adds the drive's garbage collection. "
    "Speed counts the time to settle deferred work. Outside the verdicts it is "
    "shown only for real files, as are latency and memory, since the emulator spends CPU on "
    "compressing."
)
ALWAYS_IN_TABLE = (
    "wa_flash",
    "wa_physical",
    "wa_host",
    "read_amp",
    "space_amp_physical",
    "space_amp_logical",
    "speed",
    "p50",
    "p99",
    "p999",
    "cpu",
    "memory",
)


def _distinct(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(str(value) for value in values if value is not None))


def _sizes(jobs: list[Job], path: str) -> str:
    return _distinct(size(value) for job in jobs if (value := job.number(path)) is not None)


def _facts(files: list[ResultFile]) -> dict[str, str]:
    headers = [Job("", file.header) for file in files]
    jobs = [job for file in files for job in file.jobs]
    versions = [job for job in jobs if job.get("engine_version")]
    return {
        "CPU": _distinct(
            f"{h.get('machine.cpu')}, {h.get('machine.cores')} cores" for h in headers
        ),
        "Memory": _sizes(headers, "machine.memory"),
        "System": _distinct(h.get(f"machine.{key}") for h in headers for key in ("os", "kernel")),
        "Compiler": _distinct(h.get("machine.compiler") for h in headers),
        "Bench": _distinct(h.get("bench_version") for h in headers),
        "Engines": _distinct(
            f"{job.engine.split('-')[0]} {job.get('engine_version')}" for job in versions
        ),
        "Seed": _distinct(job.get("options.seed") for job in jobs),
        "Started": min(str(h.get("started")) for h in headers),
    }


def _setup(files: list[ResultFile]) -> Html:
    runs = list(dict.fromkeys(file.run for file in files))
    columns = [_facts([file for file in files if file.run == run]) for run in runs]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    return table(["Set-up", *runs], rows)


def _warnings(experiment: Experiment) -> Iterator[str]:
    for file in experiment.files:
        name = f"{file.name} ({file.run})" if file.run else file.name
        if not file.header.get("complete"):
            yield f"{name} did not finish, so some jobs are missing."
        if isinstance(skipped := file.header.get("skipped"), list) and skipped:
            yield f"{name} was run by a build without {_distinct(skipped)}."
    for job in experiment.jobs():
        if job.failure == "failed":
            yield f"{job.case}, {job.series} failed: {job.get('error')}"


def _conditions(experiment: Experiment) -> str:
    jobs = experiment.jobs()
    places = ("the emulated drive" if job.emulated else "real files" for job in jobs)
    text = (
        f"Measured on {' and '.join(dict.fromkeys(places))}. "
        f"Data: {_sizes(jobs, 'options.data_bytes')}. "
        f"Memory: {_sizes(jobs, 'options.memory')}. "
        f"Records: {_sizes(jobs, 'options.record_size')}. "
        f"Threads: {_distinct(job.get('options.threads') for job in jobs)}. "
        f"WAL: {_distinct(job.get('options.wal') for job in jobs)}. "
        f"Runs of each job: {_distinct(job.get('repeats') for job in jobs)}."
    )
    if METRICS["life"] in experiment.metrics and any(map(METRICS["life"].of, jobs)):
        text += (
            f" Drive life is for {_sizes(jobs, 'options.daily_writes')} of user bytes a day,"
            f" on flash that can take {_sizes(jobs, 'options.endurance')}."
        )
    return text


def _cell(metric: Metric, job: Job) -> str:
    value = metric.of(job)
    return "–" if value is None else metric.write(value)


def _engine_cell(job: Job) -> str:
    remark = "over its budget of memory" if job.get("over_budget") is True else job.failure
    return f"{job.series} ({remark})" if remark else job.series


def _figures_table(experiment: Experiment) -> Html:
    jobs = experiment.jobs()
    wanted = dict.fromkeys([*experiment.metrics, *(METRICS[key] for key in ALWAYS_IN_TABLE)])
    metrics = [metric for metric in wanted if any(metric.of(job) is not None for job in jobs)]
    rows = (
        [experiment.label(job.case), _engine_cell(job), *(_cell(metric, job) for metric in metrics)]
        for job in jobs
    )
    return table(["Case", "Engine", *(metric.title for metric in metrics)], rows, "figures")


def _notes(experiment: Experiment) -> list[Html]:
    jobs_of: dict[str, list[str]] = {}
    for job in experiment.jobs():
        notes = job.get("notes")
        for note in notes if isinstance(notes, list) else []:
            jobs_of.setdefault(str(note), []).append(f"{experiment.label(job.case)}: {job.series}")
    return [
        tag("span", note, " ", tag("small", f"({'; '.join(jobs)})"))
        for note, jobs in jobs_of.items()
    ]


def _listed(options: Any) -> str:
    items = options.items() if isinstance(options, dict) else []
    return ", ".join(f"{key}={value}" for key, value in items if value is not None)


def _options(experiment: Experiment) -> Iterator[Html]:
    for file in experiment.files:
        if isinstance(command := file.header.get("command"), list):
            yield tag("p", tag("code", shlex.join(map(str, command))))
    rows = (
        [job.case, job.series, _listed(job.get("options")), _listed(job.get("engine_options"))]
        for job in experiment.jobs()
    )
    yield table(["Case", "Engine", "Settings", "Engine options"], rows)


def _figure(drawing: Drawing) -> Html:
    source = "data:image/svg+xml;base64," + base64.b64encode(drawing.svg).decode()
    image = tag("img", src=source, alt=drawing.caption)
    return tag("figure", image, tag("figcaption", drawing.caption))


def _section(experiment: Experiment, drawings: list[Drawing]) -> Iterator[Html]:
    yield tag("h2", experiment.title, id=experiment.slug)
    if warnings := list(_warnings(experiment)):
        yield bullets(warnings, "warning")
    if not experiment.jobs():
        return
    yield tag("p", _conditions(experiment))
    if verdicts := verdict_list(experiment):
        yield tag("details", tag("summary", "Verdicts"), verdicts)
    if experiment.their_result:
        yield tag("p", experiment.their_result)
    yield from map(_figure, drawings)
    yield tag("details", tag("summary", "Table"), _figures_table(experiment))
    if notes := _notes(experiment):
        yield tag("details", tag("summary", "Notes on these figures"), bullets(notes), open="")
    yield tag("details", tag("summary", "Command and options"), *_options(experiment))


def render(experiments: list[Experiment], drawings: dict[str, list[Drawing]]) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", TITLE),
        tag("style", Html(style)),
    ]
    body = [
        tag("h1", TITLE),
        *opening_verdicts(experiments),
        tag("h2", "The runs"),
        tag("p", TERMS),
        _setup([file for experiment in experiments for file in experiment.files]),
        bullets((tag("a", each.title, href=f"#{each.slug}") for each in experiments), "contents"),
    ]
    body += [tag("section", *_section(each, drawings[each.slug])) for each in experiments]
    return f"<!DOCTYPE html>\n{tag('html', tag('head', *head), tag('body', *body), lang='en')}\n"
