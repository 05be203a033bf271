import random
import shelve
from collections.abc import Mapping, MutableMapping

import deltaleaf
import pytest
from support import numbered


def test_records_outlive_the_store(path):
    records = {b"": b"empty key", b"\0\xff": b"", b"large": bytes(range(256)) * 4096}
    with deltaleaf.open(path, memory_budget=64 << 20) as db:
        db.update(records)
    with deltaleaf.open(str(path), read_only=True) as db:
        assert db == records
        assert [db[key] for key in records] == list(records.values())


def test_each_kind_is_the_mapping_that_it_can_be(db):
    assert isinstance(db, MutableMapping)
    assert isinstance(db.transaction(), MutableMapping)
    assert isinstance(db.snapshot(), Mapping)
    assert not isinstance(db.snapshot(), MutableMapping)
    assert not isinstance(db.batch(), Mapping)


def test_a_missing_key_fails_only_where_a_dict_would(db):
    assert db.get(b"k") is None
    assert db.get(b"k", 1) == db.get(b"k", default=1) == 1
    db.remove(b"k")
    for call in (db.__getitem__, db.__delitem__, db.expires_at):
        with pytest.raises(KeyError) as raised:
            call(b"k")
        assert raised.value.args == (b"k",)


def test_any_buffer_serves_as_bytes(db):
    db[bytearray(b"key")] = memoryview(b"v-a-l")[::2]
    assert db[memoryview(b"key")] == b"val"


def test_multi_get_keeps_the_order_of_its_keys(db):
    records = numbered(3000)
    db.update(records)
    keys = [b"missing", *reversed(records)]
    assert db.multi_get(iter(keys)) == [records.get(key) for key in keys]


def test_an_update_that_fails_changes_nothing(db):
    with pytest.raises(TypeError):
        db.update([(b"a", b"1"), (b"b", "2")])
    assert not db


def test_scans_agree_with_a_sorted_dict(db):
    chance = random.Random(1)

    def some_key():
        return bytes(chance.choices(b"\0ab\xff", k=chance.randrange(7)))

    records = {some_key(): chance.randbytes(chance.randrange(300)) for _ in range(10_000)}
    db.update(records)
    in_order = sorted(records.items())
    assert list(db.items()) == in_order
    assert list(reversed(db.values())) == [value for _, value in reversed(in_order)]
    assert len(db) == len(records)
    for _ in range(100):
        begin, end, prefix = (chance.choice([None, some_key()[:size]]) for size in (6, 6, 2))
        wanted = [
            (key, value)
            for key, value in in_order
            if key >= (begin or b"") and (end is None or key < end)
            if key.startswith(prefix or b"")
        ]
        assert list(db.scan(begin, end, prefix=prefix)) == wanted
        backwards = db.scan_keys(begin, end, prefix=prefix, reverse=True)
        assert list(backwards) == [key for key, _ in reversed(wanted)]


def test_a_scan_shows_the_moment_of_its_call(db):
    records = numbered(100)
    db.update(records)
    scan = db.scan()
    db.clear()
    assert dict(scan) == records
    assert len(db) == 0


def test_a_scan_lets_go_of_its_moment_when_it_ends_or_is_dropped(db):
    db.update(numbered(100))
    finished, dropped = db.scan(), db.scan()
    next(dropped)
    assert db.stats().open_snapshots == 2
    list(finished)
    del dropped
    assert db.stats().open_snapshots == 0


def test_a_range_removal_leaves_out_its_end(db):
    db.update(dict.fromkeys([b"a", b"b", b"c", b"d"], b""))
    db.remove_range(b"b", b"d")
    assert list(db) == [b"a", b"d"]


def test_trees_have_keys_of_their_own(db):
    name = "größe\udcff"
    db[b"k"] = b"default"
    db.create_tree(name)[b"k"] = b"named"
    db.clear()
    assert db.tree_names() == [name]
    assert db.tree(name) == {b"k": b"named"}
    assert db.tree(None) == {}
    db.drop_tree(name)
    with pytest.raises(deltaleaf.NotFoundError):
        db.tree(name)


@pytest.mark.parametrize("writeback", [False, True])
def test_a_shelf_keeps_objects_in_a_store(path, writeback):
    with shelve.Shelf(deltaleaf.open(path), writeback=writeback) as shelf:
        shelf["ünï"] = {"items": [1]}
        shelf["ünï"]["items"].append(2)
        shelf["gone"] = None
        del shelf["gone"]
    with shelve.Shelf(deltaleaf.open(path, read_only=True)) as shelf:
        assert dict(shelf) == {"ünï": {"items": [1, 2] if writeback else [1]}}
