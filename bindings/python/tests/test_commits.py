from concurrent.futures import ThreadPoolExecutor

import deltaleaf
import pytest
from deltaleaf.emulator import FaultyDrive
from support import numbered

each_kind = pytest.mark.parametrize("kind", ["batch", "transaction", "bulk_load"])


@each_kind
def test_changes_to_several_trees_show_when_the_block_ends(db, kind):
    other = db.create_tree("other")
    with getattr(other, kind)() as changes:
        changes[b"a"] = b"1"
        changes.tree(None).put(b"b", b"2")
        assert not db and not other
    assert (other, db) == ({b"a": b"1"}, {b"b": b"2"})


@each_kind
def test_an_exception_a_rollback_and_a_drop_commit_nothing(db, kind):
    begin = getattr(db, kind)
    with pytest.raises(ZeroDivisionError), begin() as changes:
        changes[b"raised"] = b""
        raise ZeroDivisionError
    with begin() as changes:
        changes[b"rolled back"] = b""
        changes.rollback()
    begin().put(b"dropped", b"")
    db[b"later"] = b""
    assert list(db) == [b"later"]


@each_kind
def test_an_early_commit_ends_it(db, kind):
    with getattr(db, kind)() as changes:
        changes[b"k"] = b"v"
        changes.commit()
        with pytest.raises(deltaleaf.ClosedError, match="has ended"):
            changes[b"late"] = b""
    assert db == {b"k": b"v"}


@pytest.mark.parametrize("kind", ["batch", "transaction"])
def test_changes_apply_in_order(db, kind):
    tree = db.create_tree("text", merge_operator="append")
    tree.update({b"a": b"", b"b": b"", b"y": b"", b"z": b""})
    with getattr(tree, kind)() as changes:
        changes.remove_range(None, b"c")
        changes.update({b"b": b"new"})
        changes.merge(b"b", b"er")
        changes.remove(b"y")
        del changes[b"z"]
    assert tree == {b"b": b"newer"}


def test_a_snapshot_keeps_one_moment_of_all_trees(db):
    db[b"k"] = db.create_tree("old")[b"k"] = b"before"
    with db.snapshot() as moment:
        db[b"k"] = b"after"
        db.drop_tree("old")
        db.create_tree("new")
        assert moment == moment.tree("old") == {b"k": b"before"}
        assert moment.tree_names() == ["old"]
    assert db.stats().open_snapshots == 0


def test_a_transaction_conflicts_over_what_it_has_read_and_no_further(db):
    db.update(numbered(100))
    for changed, conflicts in ((b"00000004", True), (b"00000006", False)):
        transaction = db.transaction()
        scan = transaction.scan()
        transaction[b"sum"] = b"".join(next(scan)[0] for _ in range(5))
        db[changed] = b"changed"
        if conflicts:
            with pytest.raises(deltaleaf.ConflictError):
                transaction.commit()
        else:
            transaction.commit()
        assert (b"sum" in db) != conflicts


def test_threads_that_retry_lose_no_increment(db):
    def increment(_):
        while True:
            try:
                with db.transaction() as transaction:
                    transaction[b"n"] = b"%d" % (int(transaction.get(b"n", b"0")) + 1)
                return
            except deltaleaf.ConflictError:
                continue

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(400)))
    assert db[b"n"] == b"400"


def test_a_savepoint_undoes_only_its_own_block(db):
    with db.transaction() as transaction, transaction.savepoint():
        transaction[b"outer"] = b""
        with pytest.raises(ZeroDivisionError), transaction.savepoint():
            transaction[b"inner"] = b""
            raise ZeroDivisionError
    assert list(db) == [b"outer"]


def test_a_bulk_load_creates_trees_and_refuses_what_it_cannot_do(db):
    records = numbered(5000)
    with db.bulk_load() as load:
        with pytest.raises(deltaleaf.LockedError):
            db[b"beside the load"] = b""
        with pytest.raises(deltaleaf.InvalidArgumentError, match="a bulk load cannot remove"):
            del load[b"k"]
        load.tree("new").update(records)
    assert db.tree("new") == records


def put_by_subscript(db):
    db[b"k"] = b"v"


def put_in(kind):
    def put(db, **sync):
        with getattr(db, kind)(**sync) as changes:
            changes[b"k"] = b"v"

    return put


def put_directly(db, **sync):
    db.put(b"k", b"v", **sync)


def survives_a_power_cut(write, **options):
    drive = FaultyDrive(seed=1)
    db = deltaleaf.open(drive, flush_threads=0, **options)
    db.put(b"first", b"", sync=True)
    write(db)
    drive.cut_power()
    with pytest.raises(deltaleaf.DeviceError):
        db.close()
    drive.restore_power("drop_all")
    with deltaleaf.open(drive) as db:
        return b"k" in db


@pytest.mark.parametrize("put", [put_directly, put_in("batch"), put_in("transaction")])
def test_a_commit_is_durable_as_its_call_or_else_the_store_says(put):
    assert survives_a_power_cut(put)
    assert not survives_a_power_cut(put, sync=False)
    assert not survives_a_power_cut(lambda db: put(db, sync=False))
    assert survives_a_power_cut(lambda db: put(db, sync=True), sync=False)
    assert survives_a_power_cut(lambda db: (put(db), db.sync()), sync=False)


def test_a_subscript_is_durable_as_the_store_says():
    assert survives_a_power_cut(put_by_subscript)
    assert not survives_a_power_cut(put_by_subscript, sync=False)
