import copy
import math
import pickle
import re

import deltaleaf
import pytest
from deltaleaf import InvalidArgumentError, MergeOperator
from deltaleaf.emulator import EmulatedDrive, FaultyDrive


def test_opening_raises_by_error_code(path):
    with pytest.raises(deltaleaf.NotFoundError, match="app.dl"):
        deltaleaf.open(path, create_if_missing=False)
    with deltaleaf.open(path), pytest.raises(deltaleaf.LockedError):
        deltaleaf.open(path)
    with deltaleaf.open(path, read_only=True) as db, pytest.raises(deltaleaf.ReadOnlyError):
        db[b"k"] = b"v"
    path.write_bytes(b"someone else's data" * 1000)
    with pytest.raises(deltaleaf.NotAStoreError):
        deltaleaf.open(path)


def test_an_error_names_a_path_that_is_not_text(tmp_path):
    with pytest.raises(deltaleaf.NotFoundError, match=r"\\xff"):
        deltaleaf.open(bytes(tmp_path) + b"/\xff", create_if_missing=False)


def test_an_error_has_its_code_and_crosses_processes(db):
    with pytest.raises(ValueError, match="1025 bytes") as raised:
        db[bytes(1025)] = b""
    sent = pickle.loads(pickle.dumps(raised.value))
    assert (type(sent), sent.code, str(sent)) == (
        deltaleaf.TooLargeError,
        "too_large",
        str(raised.value),
    )


def test_a_full_drive_raises_an_os_error_and_still_reads():
    drive = EmulatedDrive(codec="none")
    with deltaleaf.open(drive) as db:
        db[b"k"] = b"v"
        drive.set_physical_capacity(drive.counters().physical_space)
        with pytest.raises(OSError) as raised:
            db[b"large"] = bytes(32 << 20)
        assert raised.type is deltaleaf.NoSpaceError
        assert db[b"k"] == b"v"
        drive.set_physical_capacity(0)


def test_a_failed_read_raises_and_the_next_one_works():
    drive = FaultyDrive(seed=1)
    with deltaleaf.open(drive) as db:
        db[b"k"] = bytes(1 << 20)
        db.checkpoint()
        drive.fail_read(1, count=1000)
        with pytest.raises(deltaleaf.DeviceError):
            db[b"k"]
        drive.clear_faults()
        assert db[b"k"] == bytes(1 << 20)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"memory": 1}, TypeError, "there is no option 'memory'"),
        ({"memory_budget": "64M"}, TypeError, "memory_budget must be an int, not str"),
        ({"memory_budget": -1}, InvalidArgumentError, "memory_budget is negative or too large"),
        ({"memory_budget": 1}, InvalidArgumentError, "from 512 KiB"),
        ({"log_blocks": 2**32 + 8}, InvalidArgumentError, "log_blocks is negative or too large"),
        ({"wal": "no"}, TypeError, "wal must be True or False, not str"),
        ({"twig_logs": "on"}, InvalidArgumentError, '"automatic", "always", "never", not "on"'),
        ({"sync_interval": "1s"}, TypeError, "sync_interval must be seconds or a timedelta"),
        ({"merge_operator": "sum"}, InvalidArgumentError, 'must be one of "add"'),
        ({"merge_operator": max}, TypeError, "or a MergeOperator"),
        ({"merge_operator": MergeOperator("m", None)}, TypeError, "must be callable"),
        ({"merge_operator": MergeOperator("", max)}, InvalidArgumentError, "needs both a name"),
        ({"trees": ["a"]}, TypeError, "trees must be a dict, not list"),
        ({"trees": {"a": {"tll": 1}}}, TypeError, "there is no option 'tll'"),
        ({"clock": 5}, TypeError, "clock must be callable, not int"),
    ],
)
def test_a_bad_option_is_named_and_creates_nothing(path, options, error, message):
    with pytest.raises(error, match=re.escape(message)):
        deltaleaf.open(path, **options)
    assert not path.exists()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda db: db["k"], TypeError, "a key must be bytes, not str"),
        (lambda db: db.put(b"k", None), TypeError, "a value must be bytes, not NoneType"),
        (lambda db: db.put(b"k", 5), TypeError, "a value must be bytes, not int"),
        (lambda db: db.put(b"k", b"", sync="no"), TypeError, "sync must be True or False"),
        (lambda db: db.batch(sync=0), TypeError, "sync must be True or False, not int"),
        (lambda db: db.get(b"k", fallback=1), TypeError, "get() takes a key"),
        (lambda db: db.multi_get(b"key"), TypeError, "a key must be bytes, not int"),
        (lambda db: db.scan(prefix="p"), TypeError, "prefix must be bytes, not str"),
        (lambda db: db.tree(b"t"), TypeError, "a tree's name must be str, not bytes"),
        (lambda db: db.create_tree(""), InvalidArgumentError, "name"),
        (lambda db: db.merge(b"k", b"v"), InvalidArgumentError, "no merge operator"),
        (lambda db: db.put(b"k", b"", ttl=0), InvalidArgumentError, "ttl must be above 0"),
        (lambda db: db.put(b"k", b"", ttl=math.nan), InvalidArgumentError, "not a number"),
        (lambda db: db.put(b"k", b"", ttl=1, expires_at=1), InvalidArgumentError, "not both"),
        (lambda db: db.compact(progress=1), TypeError, "progress must be callable"),
        (lambda db: db.backup(None), TypeError, "os.PathLike"),
        (lambda db: db.backup("a\0b"), ValueError, "null byte"),
        (lambda db: deltaleaf.decode_int(b"1"), InvalidArgumentError, "has 8 bytes"),
        (lambda db: deltaleaf.Store("app.dl"), TypeError, "comes from deltaleaf.open()"),
        (copy.copy, TypeError, "cannot pickle"),
    ],
)
def test_a_bad_argument_is_named_and_writes_nothing(db, call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call(db)
    assert db.stats().commits == 0
