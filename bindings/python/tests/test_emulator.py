import random

import deltaleaf
import pytest
from deltaleaf.emulator import EmulatedDrive, FaultyDrive, physical_size, read_mount_counters
from support import numbered


def wear(**options):
    drive = EmulatedDrive(**options)
    with deltaleaf.open(drive) as db:
        db.update(numbered(2000))
    return drive.counters()


def test_a_drive_counts_what_its_options_make_a_store_cost():
    plain, compressing = wear(codec="none"), wear()
    assert plain.physical_bytes_written == plain.host_bytes_written > 0
    assert compressing.physical_bytes_written < compressing.host_bytes_written
    assert compressing.flash_bytes_written == 0
    on_flash = wear(preset="polarcsd", flash_size=64 << 20, fixed_blocks=0)
    assert on_flash.flash_bytes_written >= on_flash.physical_bytes_written > 0


def test_physical_size_follows_the_packing():
    assert physical_size(random.Random(1).randbytes(8192)) == 8192
    assert physical_size(bytes(4096), min_stored_size=500, rounding=64, block_overhead=7) == 519


def test_a_clone_is_a_separate_drive():
    drive = EmulatedDrive()
    with deltaleaf.open(drive) as db:
        db[b"before"] = b""
        clone = drive.clone()
        db[b"after"] = b""
    with deltaleaf.open(clone) as db:
        assert list(db) == [b"before"]


def test_a_drive_takes_one_store_at_a_time():
    drive = EmulatedDrive()
    with deltaleaf.open(drive) as db:
        for second_use in (deltaleaf.open, db.backup):
            with pytest.raises(deltaleaf.LockedError, match="the drive is in use"):
                second_use(drive)


@pytest.mark.parametrize("fault", ["cut_power_at", "fail_write", "fail_flush"])
def test_a_fault_fails_a_write_and_spares_those_before(fault):
    drive = FaultyDrive(seed=1)
    with pytest.raises(deltaleaf.Error), deltaleaf.open(drive) as db:
        db[b"before"] = b"kept"
        getattr(drive, fault)(1)
        with pytest.raises(deltaleaf.DeviceError):
            db[b"during"] = b""
        drive.cut_power()
    drive.restore_power()
    with deltaleaf.open(drive) as db:
        assert db[b"before"] == b"kept"


def test_bad_input_is_named(tmp_path):
    with pytest.raises(deltaleaf.InvalidArgumentError, match="level"):
        EmulatedDrive(level=99)
    with pytest.raises(deltaleaf.InvalidArgumentError, match="brotli"):
        EmulatedDrive(codec="brotli")
    with pytest.raises(TypeError, match="there is no option 'size'"):
        FaultyDrive(1, size=5)
    with pytest.raises(deltaleaf.NotFoundError):
        read_mount_counters(tmp_path)
