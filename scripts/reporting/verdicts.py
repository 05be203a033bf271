"""Shows the verdicts that the bench computed: who wears each kind of drive least."""

from collections import Counter
from collections.abc import Iterator

from .experiments import Experiment
from .markup import Html, bullets, table, tag

OUTCOMES = ("wins", "ties", "loses")
DRIVES = {"compressing": "Compressing", "measured": "Measured", "ordinary": "Ordinary"}


def verdict_list(experiment: Experiment) -> Html | None:
    items = []
    for file in experiment.files:
        for verdict in file.verdicts():
            sweep = verdict.get("sweep")
            swept = [f"{key}={sweep[key]}" for key in sweep] if isinstance(sweep, dict) else []
            case = " ".join([str(verdict.get("name")), *swept, *filter(None, [file.run])])
            items.append(tag("span", tag("small", f"{case}: "), verdict.get("text")))
    return bullets(items) if items else None


def _tally(experiment: Experiment, drive: str) -> str:
    verdicts = (verdict for file in experiment.files for verdict in file.verdicts())
    counts = Counter(str(each.get("outcome")) for each in verdicts if each.get("drive") == drive)
    return ", ".join(f"{outcome} {counts[outcome]}" for outcome in OUTCOMES if counts[outcome])


def opening_verdicts(experiments: list[Experiment]) -> Iterator[Html]:
    """Those of the first experiment in full, and for several a count of each one's."""
    judged = {each.slug: listed for each in experiments if (listed := verdict_list(each))}
    if not judged:
        return
    shown = [each for each in experiments if each.slug in judged]
    yield tag("h2", f"The verdict: {shown[0].title}")
    yield judged[shown[0].slug]
    if len(shown) == 1:
        return
    drives = [drive for drive in DRIVES if any(_tally(each, drive) for each in shown)]
    rows = (
        [tag("a", each.title, href=f"#{each.slug}"), *(_tally(each, one) or "–" for one in drives)]
        for each in shown
    )
    yield table(["Cases that deltaleaf…", *(f"{DRIVES[drive]} drive" for drive in drives)], rows)
