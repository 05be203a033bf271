"""The library's folders include each other in one direction, as docs/design.md lists them."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"
PROGRAMS = {"cli", "program"}


def documented_layers():
    design = (ROOT / "docs/design.md").read_text()
    return re.findall(r"^\| `src/([\w/]+)/` \|", design, re.MULTILINE)


def library_files():
    files = (path.relative_to(SOURCE) for path in SOURCE.rglob("*"))
    return [f for f in files if f.suffix in (".h", ".cpp") and f.parts[0] not in PROGRAMS]


class Layers(unittest.TestCase):
    def test_the_design_page_lists_every_folder(self):
        self.assertCountEqual(documented_layers(), {str(f.parent) for f in library_files()})

    def test_each_includes_only_those_before_it(self):
        layers = documented_layers()
        for file in library_files():
            allowed = layers[: layers.index(str(file.parent)) + 1]
            for folder in re.findall(r'#include "(.+)/\w+\.h"', (SOURCE / file).read_text()):
                with self.subTest(file=file):
                    self.assertIn(folder, [*allowed, "deltaleaf"])

    def test_a_class_lives_in_one_source_file(self):
        homes = {}
        for file in library_files():
            if file.suffix != ".cpp":
                continue
            text = (SOURCE / file).read_text()
            for name in re.findall(r"^(?:\S[^(\n=]* )?([A-Z]\w+)::~?\w+\(", text, re.MULTILINE):
                homes.setdefault(name, set()).add(str(file))
        self.assertIn("Committer", homes)
        self.assertEqual({name: files for name, files in homes.items() if len(files) > 1}, {})
