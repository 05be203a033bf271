"""Whatever the order in which things end, and on whichever thread, a call raises or works."""

import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import deltaleaf
import pytest
from deltaleaf import ClosedError, MergeOperator
from deltaleaf.emulator import EmulatedDrive
from support import COMMAS, numbered


def test_every_use_after_close_raises(db, path):
    db.update(numbered(100))
    tree, snapshot, transaction, batch = (
        db.create_tree("t"),
        db.snapshot(),
        db.transaction(),
        db.batch(),
    )
    scan = db.scan()
    next(scan), next(scan)
    load = db.bulk_load()
    db.close()
    db.close()
    assert db.closed
    calls = [db.stats, db.sync, db.checkpoint, db.compact, db.shrink, db.verify, db.tree_names]
    calls += [db.snapshot, db.batch, db.transaction, db.bulk_load, db.estimate, scan.__next__]
    calls += [lambda: db.backup(path), lambda: db.create_tree("u"), lambda: db.drop_tree("t")]
    calls += [changes.commit for changes in (transaction, batch, load)]
    for reader in (db, tree, snapshot, transaction):
        calls += [reader.scan, reader.__len__, lambda reader=reader: reader[b"k"]]
    for writer in (db, tree, transaction, batch, load):
        calls.append(lambda writer=writer: writer.put(b"k", b"v"))
    for call in calls:
        with pytest.raises(ClosedError, match="the store is closed"):
            call()


@pytest.mark.parametrize("kind", ["snapshot", "transaction"])
def test_scans_and_trees_end_with_their_block(db, kind):
    db.update(numbered(100))
    with getattr(db, kind)() as reader:
        scan, tree = reader.scan(), reader.tree(None)
    for call in (scan.__next__, tree.__len__):
        with pytest.raises(ClosedError, match=f"the {kind} has ended"):
            call()


def test_a_store_closes_when_the_last_thing_from_it_is_dropped(path):
    deltaleaf.open(path, sync=False).update(numbered(10))
    scan = deltaleaf.open(path).snapshot().scan()
    gc.collect()
    assert dict(scan) == numbered(10)
    del scan
    deltaleaf.open(path).close()


@pytest.fixture
def start_call():
    """Starts a call on another thread, and returns once that has let go of the GIL inside it."""
    interval = sys.getswitchinterval()
    # No thread now takes the GIL from one that has it.
    sys.setswitchinterval(1000)
    with ThreadPoolExecutor() as pool:

        def start(call):
            entered = threading.Event()
            result = pool.submit(lambda: (entered.set(), call())[1])
            entered.wait()
            return result

        yield start
    sys.setswitchinterval(interval)


def test_a_write_waits_without_the_gil(db, start_call):
    with db.bulk_load() as load:
        load[b"k"] = b"loaded"
        put = start_call(lambda: db.put(b"k", b"put"))
        assert not put.done()
    put.result()
    assert db[b"k"] == b"put"


@pytest.mark.parametrize("call", ["get", "multi_get", "__contains__", "remove"])
def test_even_a_short_call_lets_other_threads_run(db, start_call, call):
    key = [b"k"] if call == "multi_get" else b"k"
    main_has_run = []

    def repeat_until_main_has_run():
        while not main_has_run:
            getattr(db, call)(key)

    repeating = start_call(repeat_until_main_has_run)
    assert not repeating.done()
    main_has_run.append(True)
    repeating.result()


def test_close_ends_a_write_that_is_waiting(db, start_call):
    load = db.bulk_load()
    load[b"k"] = b"loaded"
    put = start_call(lambda: db.put(b"k", b"put"))
    db.close()
    assert isinstance(put.exception(), ClosedError)


@pytest.mark.parametrize("round_number", range(5))
def test_close_amid_other_threads_calls_only_raises(round_number):
    db = deltaleaf.open(EmulatedDrive(codec="none"), merge_operator=COMMAS, memory_budget=1 << 20)
    records = numbered(5000, size=300)
    db.update(records)
    shared = db.snapshot()

    def transact():
        with db.transaction() as transaction:
            transaction[b"copy"] = next(transaction.scan())[1]

    calls = [
        lambda: db.multi_get(records),
        lambda: [db[key] for key in list(records)[::50]],
        lambda: list(db.scan()),
        lambda: list(shared.scan(reverse=True)),
        lambda: (db.merge(b"list", b"item"), db[b"list"]),
        lambda: db.backup(EmulatedDrive(codec="none")),
        db.compact,
        db.stats,
        transact,
    ]
    all_have_begun = threading.Barrier(len(calls) + 1)

    def repeat(call):
        all_have_begun.wait()
        with pytest.raises(ClosedError):
            while True:
                call()

    with ThreadPoolExecutor(len(calls)) as pool:
        results = [pool.submit(repeat, call) for call in calls]
        all_have_begun.wait()
        for _ in range(10 * round_number):
            db[b"main"] = b""
        shared.close()
        db.close()
    for result in results:
        result.result()


def test_a_transaction_refuses_a_second_thread_during_a_call(db):
    inside, may_return = threading.Event(), threading.Event()

    def wait_inside(key, value, operand):
        inside.set()
        may_return.wait()
        return operand

    transaction = db.create_tree("t", merge_operator=MergeOperator("m", wait_inside)).transaction()
    transaction.merge(b"k", b"v")
    scan = transaction.scan()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(next, scan)
        inside.wait()
        try:
            for call in (
                scan.__next__,
                transaction.clear,
                transaction.commit,
                transaction.rollback,
            ):
                with pytest.raises(deltaleaf.LockedError, match="one at a time"):
                    call()
        finally:
            may_return.set()
    assert first.result() == (b"k", b"v")


@pytest.mark.parametrize("operator", ['"append"', 'deltaleaf.MergeOperator("m", append)'])
def test_python_exits_cleanly_around_an_open_store_and_daemon_threads(run_program, path, operator):
    run_program(f"""
        import contextlib, itertools, threading
        import deltaleaf

        def append(key, value, operand):
            return (value or b"") + operand

        db = deltaleaf.open("app.dl", merge_operator={operator}, sync=False, memory_budget=1 << 20)
        busy = threading.Barrier(4)

        def repeat(call):
            for number in itertools.count():
                with contextlib.suppress(deltaleaf.ClosedError):
                    call(b"%d" % number)
                if number == 100:
                    busy.wait()

        for call in (db.get, lambda key: db.merge(key, bytes(500)), lambda key: db.stats()):
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        busy.wait()
        db[b"last"] = b"words"
    """)
    with deltaleaf.open(path) as db:
        assert db[b"last"] == b"words"


def test_a_forked_child_finds_the_store_closed_and_leaves_it_alone(run_program):
    output = run_program("""
        import os, sys, warnings
        import deltaleaf

        warnings.simplefilter("ignore", DeprecationWarning)
        db = deltaleaf.open("app.dl")
        db[b"k"] = b"parent"
        held = [db.scan(), db.snapshot(), db.transaction()]
        if os.fork() == 0:
            try:
                db[b"k"] = b"child"
            except deltaleaf.ClosedError:
                sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), db[b"k"], db.verify().records)
    """)
    assert output == "7 b'parent' 1\n"
