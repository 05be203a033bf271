import sys
from datetime import datetime, timedelta, timezone

import deltaleaf
import pytest
from deltaleaf.emulator import EmulatedDrive

START = 1_800_000_000


class Clock:
    now = START

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def db(clock):
    with deltaleaf.open(EmulatedDrive(), clock=clock, merge_operator="append") as store:
        yield store


@pytest.mark.parametrize(
    "expiry",
    [
        {"ttl": 1.5},
        {"ttl": timedelta(milliseconds=1500)},
        {"expires_at": START + 1.5},
        {"expires_at": datetime.fromtimestamp(START + 1.5, timezone.utc)},
    ],
)
def test_records_expire_however_they_were_written(db, clock, expiry):
    db.put(b"put", b"", **expiry)
    db.merge(b"merge", b"", **expiry)
    for kind in ("batch", "transaction", "bulk_load"):
        with getattr(db, kind)() as changes:
            changes.put(kind.encode(), b"", **expiry)
    clock.now = START + 1.499
    assert [db.expires_at(key) for key in db] == [START + 1.5] * 5
    with db.snapshot() as earlier:
        clock.now = START + 1.5
        assert (len(db), len(earlier)) == (0, 5)


def test_a_trees_default_holds_unless_the_put_has_its_own(db):
    sessions = db.create_tree("sessions", ttl=60)
    sessions[b"default"] = b""
    sessions.put(b"own", b"", ttl=0.0001)
    sessions.put(b"stays", b"", ttl=deltaleaf.NO_EXPIRY)
    assert [sessions.expires_at(key) for key in sessions] == [START + 60, START + 0.001, None]


def test_without_a_clock_the_systems_counts(path):
    with deltaleaf.open(path) as db:
        db.put(b"past", b"", expires_at=datetime(1960, 1, 1))
        db.put(b"future", b"", expires_at=datetime(9000, 1, 1))
        assert list(db) == [b"future"]


def test_a_faulty_clock_is_reported_and_time_stands_still(db, clock, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reported.append(report.exc_type))
    db.put(b"k", b"v", ttl=1)
    clock.now = "noon"
    assert db[b"k"] == b"v"
    clock.now = START
    assert set(reported) == {TypeError}
