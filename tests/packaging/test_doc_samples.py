"""Compiles and links every C and C++ sample in the README and docs/, and runs the whole programs.

A sample without main() is either definitions, or statements that may use `db` and `options`.
"""

import os
import re
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = Path(os.environ["DELTALEAF_BIN"]).parent / "lib"

FENCE = re.compile(r"^```(cpp|c\+\+|c)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include.*", re.MULTILINE)
DEFINITION = re.compile(
    r"^(?!for |if |while |switch )(class |struct |\w[^=;\n(]* \w+\([^;=]*\) \{$)", re.MULTILINE
)

PRELUDE = """
#include <deltaleaf/db.h>
#include <deltaleaf/emulator.h>
#include <iostream>
#include <vector>
template <class... T> void use(const T&...) {}
struct AnyResult { template <class T> AnyResult(const T&) {} };
int main() {}
"""
STATEMENTS = "AnyResult run(deltaleaf::Result<deltaleaf::Db>& db, deltaleaf::Options& options)"


@dataclass
class Sample:
    page: Path
    line: int
    is_c: bool
    code: str

    def located(self, code):
        return f'#line {self.line} "{self.page}"\n{code}'

    def is_program(self):
        return "int main(" in self.code


def find_samples():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text() if page.exists() else ""
        for match in FENCE.finditer(text):
            line = text.count("\n", 0, match.start(2)) + 1
            yield Sample(page, line, match[1] == "c", match[2])


def join_fragments(samples):
    """One file for them all, since the headers take most of the time."""
    includes = [line for sample in samples for line in INCLUDE.findall(sample.code)]
    parts = [*includes, PRELUDE]
    for number, sample in enumerate(samples):
        code = sample.located(INCLUDE.sub("", sample.code))
        if not DEFINITION.search(sample.code):
            code = f"{STATEMENTS} {{ {{\n{code}}} return 0; }}"
        parts.append(f"namespace sample_{number} {{\n{code}\n}}")
    return "\n".join(parts)


class DocSamples(unittest.TestCase):
    def build_and_run(self, source, is_c=False):
        compiler = [os.environ["CC"], "-xc"] if is_c else [os.environ["CXX"], "-std=c++20", "-xc++"]
        command = [*compiler, "-", "-o", "sample", "-Werror=unused-result", f"-I{ROOT}/include"]
        command += [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-ldeltaleaf_emulator"]
        command += ["-ldeltaleaf", "-pthread"]
        with tempfile.TemporaryDirectory() as folder:
            for step, text in ((command, source), (["./sample"], "")):
                result = subprocess.run(
                    step, input=text, cwd=folder, text=True, capture_output=True
                )
                self.assertEqual(result.returncode, 0, result.stderr)

    def test_fragments_compile(self):
        fragments = [sample for sample in find_samples() if not sample.is_program()]
        self.assertGreater(len(fragments), 0)
        self.assertEqual([s.page for s in fragments if s.is_c], [], "a C sample needs a main()")
        self.build_and_run(join_fragments(fragments))

    def test_programs_run(self):
        programs = [sample for sample in find_samples() if sample.is_program()]
        self.assertGreater(len(programs), 0)
        for sample in programs:
            with self.subTest(page=sample.page.name, line=sample.line):
                self.build_and_run(sample.located(sample.code), sample.is_c)
