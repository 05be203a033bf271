import json
import queue

import deltaleaf
import pytest
from deltaleaf.emulator import EmulatedDrive, FaultyDrive
from support import numbered


def test_stores_share_a_runtime_that_outlives_its_name():
    runtime = deltaleaf.Runtime(memory_budget=8 << 20, threads=2)
    stores = [deltaleaf.open(EmulatedDrive(), runtime=runtime) for _ in range(3)]
    stats = runtime.stats()
    assert (stats.stores, stats.memory.budget) == (3, 8 << 20)
    del runtime
    for store in stores:
        with store:
            store.update(numbered(1000))
            assert store.stats().memory.budget == 8 << 20 and store == numbered(1000)
    with pytest.raises(deltaleaf.InvalidArgumentError, match="threads"):
        deltaleaf.Runtime(threads=0)


def test_a_reader_follows_the_writer_when_it_is_refreshed(path):
    with deltaleaf.open(path) as writer, deltaleaf.open(path, read_only=True) as reader:
        writer[b"key"] = b"value"
        assert b"key" not in reader
        reader.refresh()
        assert reader[b"key"] == b"value"


def test_stats_come_as_objects_json_and_prometheus_text(db):
    db.create_tree("orders").update(numbered(100))
    db.get(b"missing")
    db.checkpoint()
    stats = db.stats(with_trees=True)
    assert [tree.name for tree in stats.trees] == [None, "orders"] and db.stats().trees == []
    assert stats.trees[1].keys == pytest.approx(100, rel=0.1)
    assert stats.latency.get.count == sum(stats.latency.get.buckets) == 1
    assert 0 < stats.latency.get.p50 <= 2 * stats.latency.get.total
    assert json.loads(db.stats_as_json())["commits"] == stats.commits
    text = deltaleaf.stats_for_prometheus({"shop": db})
    assert f'deltaleaf_commits_total{{store="shop"}} {stats.commits}\n' in text


def test_the_handler_hears_of_a_failed_flush():
    events = queue.SimpleQueue()
    drive = FaultyDrive(1)
    store = deltaleaf.open(drive, on_event=events.put)
    store[b"first"] = b""
    drive.fail_flush(1)
    with pytest.raises(deltaleaf.DeviceError):
        store[b"second"] = b""
    while (event := events.get(timeout=60)).kind == "stall":
        pass
    assert event.kind == "read_only" and "flush" in event.message
    with pytest.raises(deltaleaf.Error):
        store.close()
