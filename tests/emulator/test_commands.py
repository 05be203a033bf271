"""The commands of deltaleaf-emu, and its image file."""

import os
import signal
import stat

from mounts import BLOCK, EMU, MountTest, execute, noise


class Commands(MountTest):
    def test_run_passes_on_the_status_and_always_unmounts(self) -> None:
        for script, status in (("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)):
            result = execute(
                EMU, "run", self.root, "--", "sh", "-c", f'echo a > "$0/a"; {script}', self.root
            )
            self.assertEqual(result.returncode, status)
            self.assertIn("host bytes written:     4096\n", result.stdout)
            self.assertFalse(self.mounted())
        result = execute(EMU, "run", self.root, "--", self.folder / "missing")
        self.assertEqual(result.returncode, 2)
        self.assertIn("cannot run", result.stderr)
        self.assertFalse(self.mounted())

    def test_run_stops_its_command_and_unmounts_on_a_signal(self) -> None:
        process = self.start("run", self.root, "--", "sleep", "300")
        process.terminate()
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        self.assertFalse(self.mounted())

    def test_run_meters_the_working_directory(self) -> None:
        self.root.mkdir()
        output = self.succeed(EMU, "run", ".", "--", "sh", "-c", "echo a > a", cwd=self.root)
        self.assertIn("host bytes written:     4096\n", output)

    def test_bad_arguments_are_refused_by_name(self) -> None:
        self.refuse("--codec", "mount", self.root, "--codec", "lz4")
        self.refuse("--rounding", "mount", self.root, "--rounding", "0")
        self.refuse("--block-overhead", "mount", self.root, "--block-overhead", "4g")
        self.refuse("level", "mount", self.root, "--level", "15", "--codec", "deflate")
        self.refuse("name a command", "run", self.root)
        self.refuse("cannot write", "run", self.root, "-o", self.folder / "a/b", "--", "true")
        self.refuse("not a directory on a deltaleaf-emu mount", "stats", self.folder)
        self.refuse("not a directory on a deltaleaf-emu mount", "unmount", self.folder)
        self.image.touch()
        self.refuse("not empty", "mount", self.folder)
        self.refuse("as a directory", "mount", self.image)
        self.assertFalse(self.mounted())

    def test_a_mount_in_use_is_left_alone(self) -> None:
        self.mount("--image", self.image)
        self.refuse("already", "mount", self.root)
        self.refuse("in use", "mount", self.folder / "other", "--image", self.image)
        self.open("held")
        self.refuse("busy", "unmount", self.root)
        self.assertTrue(self.mounted())

    def test_without_fuse_it_says_what_to_install(self) -> None:
        if execute("unshare", "--mount", "true").returncode != 0:
            self.skipTest("hiding /dev/fuse needs a private mount namespace")
        script = 'mount -t tmpfs none /dev && "$0" run "$1" -- true'
        result = execute("unshare", "--mount", "sh", "-c", script, EMU, self.root)
        self.assertEqual(result.returncode, 2)
        self.assertIn("Install the fuse3 package", result.stderr)


class Image(MountTest):
    def mount_in_background(self, *flags: object) -> None:
        self.succeed(EMU, "mount", self.root, "--image", self.image, *flags)
        self.addCleanup(execute, EMU, "unmount", self.root)

    def unmount(self) -> None:
        self.succeed(EMU, "unmount", self.root)
        self.assertFalse(self.mounted())

    def test_files_and_options_survive_a_remount_in_compressed_form(self) -> None:
        data = b"".join(noise(100, seed).ljust(BLOCK, b"\0") for seed in range(1000)) + b"end"
        file = self.root / "a" / "file"
        self.mount_in_background("--codec", "deflate")
        file.parent.mkdir()
        file.write_bytes(data)
        file.chmod(0o640)
        os.utime(file, ns=(5, -1_000_000_007))
        (self.root / "hard").hardlink_to(file)
        (self.root / "soft").symlink_to("a/file")
        os.mkfifo(self.root / "pipe")
        before = self.stats()
        self.unmount()
        self.assertLess(self.image.stat().st_size, len(data) / 15)
        self.refuse("--codec deflate", "mount", self.root, "--image", self.image, "--codec", "zstd")

        self.mount_in_background()
        self.assertEqual((self.root / "soft").read_bytes(), data)
        status = file.stat()
        self.assertEqual(
            (stat.filemode(status.st_mode), status.st_nlink, status.st_mtime_ns),
            ("-rw-r-----", 2, -1_000_000_007),
        )
        self.assertTrue((self.root / "pipe").is_fifo())
        after = self.stats()
        for key in ("physical_space", "logical_space", "options"):
            self.assertEqual(after[key], before[key])
        self.assertEqual(after["host_bytes_written"], 0)

    def test_a_killed_server_leaves_the_last_save_to_the_next_mount(self) -> None:
        server = self.mount("--image", self.image)
        file = self.root / "file"
        file.write_bytes(noise(50 * BLOCK, 1))
        self.succeed("sync", self.root / ".deltaleaf-emu")
        for seed in (2, 3):
            file.write_bytes(noise(50 * BLOCK, seed))
        server.kill()
        server.wait()
        copy = self.folder / "copy"
        self.succeed(EMU, "run", self.root, "--image", self.image, "--", "cp", file, copy)
        self.assertEqual(copy.read_bytes(), noise(50 * BLOCK, 1))
        self.assertFalse(self.mounted())

    def test_overwriting_for_ever_does_not_grow_the_image(self) -> None:
        self.mount("--image", self.image)
        file = self.open("file")
        for step in range(3000):
            os.pwrite(file, noise(step * 37 % BLOCK, step).ljust(BLOCK, b"\0"), step % 20 * BLOCK)
            if step % 500 == 0:
                self.succeed("sync", self.root / ".deltaleaf-emu")
        self.assertLess(self.image.stat().st_size, 3 * 20 * BLOCK)

    def test_damage_is_an_error_and_never_wrong_bytes(self) -> None:
        self.mount_in_background()
        (self.root / "file").write_bytes(noise(BLOCK))
        self.unmount()
        whole = self.image.read_bytes()

        def flipped(offset: int) -> bytes:
            return whole[:offset] + bytes([whole[offset] ^ 1]) + whole[offset + 1 :]

        for contents, cause in (
            (b"someone's notes", "not a deltaleaf-emu image"),
            (whole[:6000], "is damaged"),
            (flipped(2 * BLOCK + 10), "is damaged"),
            (flipped(20), "another release"),
        ):
            self.image.write_bytes(contents)
            self.refuse(cause, "mount", self.root, "--image", self.image)
            self.assertEqual(self.image.read_bytes(), contents)
        self.image.write_bytes(flipped(BLOCK + 10))
        self.mount("--image", self.image)
        self.assertRaisesRegex(OSError, "Input/output", (self.root / "file").read_bytes)
