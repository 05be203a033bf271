import io

import deltaleaf
import pytest
from deltaleaf import backups
from deltaleaf.emulator import EmulatedDrive
from support import numbered

RECORDS = numbered(20_000)


@pytest.fixture
def db(db):
    db.update(RECORDS)
    db.checkpoint()
    return db


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backups"


def contents(place):
    with deltaleaf.open(place, create_if_missing=False) as store:
        return dict(store.scan())


def test_each_backup_restores_its_own_moment(db, folder, path):
    first = backups.add(db, folder)
    db[b"later"] = b"value"
    second = backups.add(db, folder)
    assert second.added_bytes < first.added_bytes / 4
    assert [each.id for each in backups.list_all(folder)] == [1, 2]
    assert backups.verify(folder).backups == 2

    assert backups.restore(folder, path, id=1).id == 1
    assert contents(path) == RECORDS
    with pytest.raises(deltaleaf.Error, match="exists"):
        backups.restore(folder, path)
    backups.restore(folder, path, replace=True, compression="lz4")
    with deltaleaf.open(path) as restored:
        assert restored.stats().compression == "lz4" and restored[b"later"] == b"value"

    assert backups.add(db, folder, full=True).added_bytes > first.added_bytes / 2
    backups.remove(folder, 2)
    assert backups.prune(folder, 1) > 0
    drive = EmulatedDrive()
    assert backups.restore(folder, drive).id == 3
    assert contents(drive) == RECORDS | {b"later": b"value"}


def test_damage_is_named_and_restores_nothing(db, folder, path):
    backups.add(db, folder)
    largest = max(filter(lambda file: file.is_file(), folder.rglob("*")), key=size_of)
    largest.write_bytes(largest.read_bytes()[:-100])
    assert backups.examine(folder).damaged_ids == [1]
    for work in (lambda: backups.verify(folder), lambda: backups.restore(folder, path)):
        with pytest.raises(deltaleaf.CorruptionError, match=largest.name):
            work()
    assert not path.exists()


def size_of(file):
    return file.stat().st_size


class Trickle(io.BytesIO):
    def write(self, data):
        return super().write(data[:1000])

    def read(self, size):
        return super().read(min(size, 1000))


def test_a_stream_may_take_and_give_a_little_at_a_time(db, path):
    stream = Trickle()
    backups.write_stream(db, stream)
    stream.seek(0)
    backups.restore_stream(stream, path)
    assert contents(path) == RECORDS


def test_what_a_stream_raises_ends_the_work(db, path):
    stream = io.BytesIO()
    stream.close()
    with pytest.raises(ValueError, match="closed file"):
        backups.write_stream(db, stream)
    with pytest.raises(ValueError, match="closed file"):
        backups.restore_stream(stream, path)
    with pytest.raises(TypeError, match="must be bytes, not str"):
        backups.restore_stream(io.StringIO("text"), path)
    assert list(path.parent.iterdir()) == [] and db == RECORDS


def test_bad_arguments_are_named(db, folder):
    with pytest.raises(deltaleaf.InvalidArgumentError, match="keep is negative"):
        backups.prune(folder, -1)
    with pytest.raises(TypeError, match="must be a Store"):
        backups.add(db.create_tree("tree"), folder)


def test_a_copy_may_have_the_other_layout(db, path):
    db.backup(path, compression="zstd")
    with deltaleaf.open(path) as copy:
        assert copy.stats().compression == "zstd" and copy == RECORDS
