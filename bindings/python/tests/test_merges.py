import gc
import threading
import weakref

import deltaleaf
import pytest
from deltaleaf import MergeOperator, decode_int, encode_int
from deltaleaf.emulator import EmulatedDrive
from support import COMMAS, join_with_commas


@pytest.mark.parametrize(("name", "result"), [("add", 9), ("min", -3), ("max", 7)])
def test_a_built_in_operator_need_not_be_given_again(path, name, result):
    with deltaleaf.open(path, merge_operator=name) as db:
        assert db.merge_operator_name() is None
        db.merge(b"n", encode_int(5))
        db.merge(b"n", encode_int(-3))
    with deltaleaf.open(path) as db:
        db.merge(b"n", encode_int(7))
        assert decode_int(db[b"n"]) == result
        assert db.merge_operator_name() == f"deltaleaf.{name}"


def test_a_named_tree_keeps_the_operator_that_open_gave_it(path):
    for expected in (b"x", b"x,x"):
        with deltaleaf.open(path, trees={"lists": {"merge_operator": COMMAS}}) as db:
            lists = db.create_tree("lists")
            lists.merge(b"k", b"x")
            assert lists[b"k"] == expected


def test_a_python_operator_runs_on_the_stores_own_threads():
    threads = set()

    def join(key, value, operand):
        threads.add(threading.get_ident())
        return join_with_commas(key, value, operand)

    operator = MergeOperator("commas", join, is_associative=True)
    options = {"merge_operator": operator, "memory_budget": 1 << 20, "sync": False}
    with deltaleaf.open(EmulatedDrive(codec="none"), **options) as db:
        for number in range(20_000):
            db.merge(b"%d" % (number % 5000), b"%0100d" % number)
        for key, value in db.items():
            assert [int(item) for item in value.split(b",")] == list(range(int(key), 20_000, 5000))
        assert len(db) == 5000
    assert threads - {threading.get_ident()}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda key, value, operand: 1 / 0, "ZeroDivisionError"),
        (lambda key, value, operand: "text", "a merged value must be bytes, not str"),
        (lambda: b"", "takes 0 positional arguments"),
    ],
)
def test_a_faulty_operator_fails_reads_and_loses_nothing(path, function, message):
    with deltaleaf.open(path, merge_operator=MergeOperator("commas", function)) as db:
        db.update({b"a": b"sound", b"k": b"1"})
        db.merge(b"k", b"2")
        db.merge(b"z", b"3")
        with pytest.raises(deltaleaf.MergeFailedError, match=message):
            db[b"k"]
        scan = db.scan()
        assert next(scan) == (b"a", b"sound")
        with pytest.raises(deltaleaf.MergeFailedError, match=message):
            next(scan)
        del db[b"z"]
    with deltaleaf.open(path, merge_operator=COMMAS) as db:
        assert db == {b"a": b"sound", b"k": b"1,2"}


@pytest.mark.parametrize("use", [len, deltaleaf.Store.close])
def test_an_operator_that_uses_the_store_is_refused(db, use):
    tree = db.create_tree("t", merge_operator=MergeOperator("reentrant", lambda *_: use(db)))
    tree.merge(b"k", b"")
    with pytest.raises(deltaleaf.MergeFailedError, match="must not use a store"):
        tree[b"k"]


def test_an_operand_of_the_wrong_size_is_refused(db):
    tree = db.create_tree(
        "t", merge_operator=MergeOperator("two", join_with_commas, operand_size=2)
    )
    with pytest.raises(deltaleaf.InvalidArgumentError, match="needs 2"):
        tree.merge(b"k", b"abc")


def test_closing_lets_go_of_an_operator_that_refers_to_its_store():
    class Service:
        def __init__(self):
            self.db = deltaleaf.open(EmulatedDrive(), merge_operator=MergeOperator("m", self.merge))

        def merge(self, key, value, operand):
            return operand

    service = Service()
    service.db.close()
    watched = weakref.ref(service)
    del service
    gc.collect()
    assert watched() is None
