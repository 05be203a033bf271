import signal

import deltaleaf
import pytest
from deltaleaf import MergeOperator
from deltaleaf.emulator import EmulatedDrive
from support import numbered

RECORDS = numbered(20_000, size=400)


@pytest.fixture
def db(db):
    """Its leaves have logs, and the front of its device is free, so all upkeep has work to do."""
    for tree in (db.create_tree("dropped"), db):
        with tree.bulk_load() as load:
            load.update(RECORDS)
    db.drop_tree("dropped")
    db.update(list(RECORDS.items())[::20])
    db.checkpoint()
    return db


@pytest.fixture(params=["backup", "compact", "shrink", "verify"])
def work(request, db, path):
    arguments = [path] if request.param == "backup" else []
    return lambda **progress: getattr(db, request.param)(*arguments, **progress)


def test_a_backup_is_a_store(db, path):
    for place in (path, EmulatedDrive()):
        db.backup(place)
        with deltaleaf.open(place) as restored:
            assert restored == RECORDS
    with pytest.raises(deltaleaf.Error, match="exists"):
        db.backup(path)


@pytest.mark.parametrize("codec", ["zstd", "lz4"])
def test_a_store_can_compress(path, codec):
    with deltaleaf.open(path, compression=codec, sync=False) as packed:
        packed.update({key: bytes(400) for key in RECORDS})
    with deltaleaf.open(path) as packed:
        assert packed.stats().space.live < len(RECORDS) * 400 / 4
        assert packed.stats().compression == codec
        assert packed == {key: bytes(400) for key in RECORDS}


def test_stats_and_reports_describe_the_store(db):
    before = db.stats()
    db.compact()
    db.shrink()
    after = db.stats()
    assert after.io_path == "emulator (none)"
    assert after.rebases > before.rebases
    assert after.written.page > before.written.page
    assert after.space.total < before.space.total
    assert 0 < after.memory.used <= after.memory.budget == 64 << 20
    assert db.verify().records == len(RECORDS)
    assert db.estimate(b"00010000").keys == pytest.approx(10_000, rel=0.1)


def test_progress_may_read_the_store_but_not_write_or_close_it(db, work):
    calls = []

    def progress(done, total):
        calls.append((done, total, db[b"00000007"]))
        for forbidden in (db.clear, db.close):
            with pytest.raises(deltaleaf.LockedError, match="may only read"):
                forbidden()

    work(progress=progress)
    assert calls
    assert all(done <= total and value == RECORDS[b"00000007"] for done, total, value in calls)


def test_an_exception_from_progress_ends_the_work_and_harms_nothing(db, work, path):
    with pytest.raises(ZeroDivisionError):
        work(progress=lambda done, total: 1 / 0)
    assert not path.exists()
    db[b"later"] = b""
    assert db.verify().records == len(RECORDS) + 1


@pytest.fixture
def ctrl_c_once():
    """Gives a function that has Ctrl-C's handler run at the first signal that meets a condition.

    Signals keep coming until then, so the test does not depend on when each one arrives.
    """

    def arm(condition):
        def handle(number, frame):
            if condition():
                signal.default_int_handler(signal.SIGINT, frame)
            signal.setitimer(signal.ITIMER_REAL, 0.0001)

        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.0001)

    yield arm
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    signal.setitimer(signal.ITIMER_REAL, 0)


def test_ctrl_c_ends_upkeep_before_it_is_done(db, work, path, ctrl_c_once):
    def is_inside_the_work():
        # Only a handler that runs inside the library's call is refused a write.
        try:
            db.batch()
        except deltaleaf.LockedError:
            return True
        return False

    ctrl_c_once(is_inside_the_work)
    with pytest.raises(KeyboardInterrupt):
        work()
    assert not path.exists()
    assert db == RECORDS


def test_ctrl_c_ends_a_scan_that_runs_no_python_code(db, ctrl_c_once):
    taken = []
    ctrl_c_once(lambda: taken)
    with pytest.raises(KeyboardInterrupt):
        taken.extend(db.scan())
    assert len(taken) < len(RECORDS)


def test_ctrl_c_inside_an_operator_is_not_taken_for_its_failure(db):
    signals = [signal.SIGINT]

    def interrupted_once(key, value, operand):
        if signals:
            signal.raise_signal(signals.pop())
        return operand

    tree = db.create_tree("t", merge_operator=MergeOperator("last", interrupted_once))
    with tree.transaction() as transaction:
        transaction.merge(b"k", b"v")
        with pytest.raises(KeyboardInterrupt):
            transaction[b"k"]
        assert transaction[b"k"] == b"v"


def test_salvage_copies_what_damage_has_spared(db, path, tmp_path):
    db.backup(path)
    path.write_bytes(path.read_bytes().replace(b"12345,...", b"12345,!!!"))
    with deltaleaf.open(path, read_only=True) as damaged, pytest.raises(deltaleaf.CorruptionError):
        damaged.verify()
    report = deltaleaf.salvage(path, tmp_path / "saved.dl")
    [lost] = report.lost
    assert lost.tree is None and lost.begin <= b"00012345" < lost.end
    with deltaleaf.open(tmp_path / "saved.dl") as saved:
        assert saved == {k: v for k, v in RECORDS.items() if not lost.begin <= k < lost.end}
        assert len(saved) == report.records_copied
