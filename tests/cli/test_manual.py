"""Each program's manual page and completion, against what its --help lists."""

import re
import shutil
import unittest

from tool import PROGRAM, ToolTest

NAMES = ("deltaleaf", "deltaleaf-emu", "deltaleaf-bench")
PROGRAMS = [PROGRAM.with_name(name) for name in NAMES if PROGRAM.with_name(name).exists()]

# Calls the function that the script registers, as bash does at a Tab after the last word.
PRESS_TAB = """
source <("$0" --completion)
COMP_WORDS=("${0##*/}" "$@") COMP_CWORD=$#
[[ $(complete -p "${0##*/}") =~ -F\\ ([^ ]+) ]] && "${BASH_REMATCH[1]}" && echo "${COMPREPLY[@]}"
"""


class Manual(ToolTest):
    def commands(self, program):
        listed = self.call(program, "--help").stdout.decode().split("Subcommands:")[1]
        commands = re.findall(r"^  (\w+) ", listed.split("Examples:")[0], re.MULTILINE)
        self.assertGreater(len(commands), 1)
        return commands

    def flags(self, program, command):
        listed = self.call(program, command, "--help").stdout.decode()
        flags = re.findall(r"^  (?:-\w,)?(--[\w-]+)", listed, re.MULTILINE)
        self.assertIn("--help", flags)
        return flags

    def offers(self, program, *words):
        return self.call("bash", "-c", PRESS_TAB, program, *words).stdout.decode().split()

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_the_page_renders_with_every_command_and_flag(self):
        for program in PROGRAMS:
            page = self.call(program, "--manual").stdout
            shown = self.call("groff", "-man", "-ww", "-Tutf8", "-P-cbou", stdin=page)
            self.assertEqual(shown.stderr, b"")
            text = shown.stdout.decode().split("\nCOMMANDS\n")[1]
            parts = re.split(r"^   (\w+)$", text, flags=re.MULTILINE)
            sections = dict(zip(parts[1::2], parts[2::2], strict=True))
            self.assertEqual(list(sections), self.commands(program))
            for command, section in sections.items():
                flags = re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", section, re.MULTILINE)
                self.assertCountEqual(flags, self.flags(program, command))

    def test_bash_offers_every_command_and_flag(self):
        for program in PROGRAMS:
            commands = self.commands(program)
            self.assertEqual(self.offers(program, ""), commands)
            for command in commands:
                offered = self.offers(program, command, "--")
                self.assertCountEqual(offered, self.flags(program, command))

    def test_bash_offers_choices_and_leaves_the_rest_to_file_names(self):
        for words, offers in {
            "--v": "--version",
            "scan s --fo": "--format",
            "scan s --format j": "jsonl",
            "scan s --format =": "csv tsv jsonl",
            "scan s --format = t": "tsv",
            "merge s -o m": "min max",
            "scan s --prefix -": "",
            "load s or": "",
            "put s -- --h": "",
        }.items():
            self.assertEqual(self.offers(PROGRAM, *words.split()), offers.split(), words)
