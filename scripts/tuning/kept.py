"""The search's result as the repository keeps it."""

import json

from .search import RECORD_SIZE, Result
from .settings import CODECS


def as_json(searches: list[Result], machine: Result) -> str:
    document = {"record_size": RECORD_SIZE, "machine": machine, "searches": searches}
    return json.dumps(document, indent=1) + "\n"


def rocksdb_searches(text: str) -> list[Result]:
    """Reads what as_json wrote, without deltaleaf's trials."""
    return [
        search | {"trials": [trial for trial in search["trials"] if trial["kind"] != "deltaleaf"]}
        for search in json.loads(text)["searches"]
    ]


def as_cpp(searches: list[Result]) -> str:
    """The rows of RocksDbTuning, which bench/engines/rocksdb_tuning.cpp includes."""
    lines = ["// Written by scripts/tune.py. search.json has every setting that it tried."]
    for search in searches:
        (best,) = (trial for trial in search["trials"] if trial.get("chosen"))
        fields = [search["data_per_memory"], best["trigger"], best["base_memtables"]]
        fields += [best["block_kib"] << 10, f"rocksdb::{CODECS[best['codec']]}"]
        lines.append(f"{{{', '.join(map(str, fields))}}},")
    return "\n".join(lines) + "\n"
