"""The manual: its examples print what it says, its links work, and its names exist.

A ```python block is run, together with the earlier ones of its page. What it prints stands in an
```output block straight after it. A ```sh block is run if an ```output block follows it, and in the
tutorial always. A ```py block needs outside data or services, and is not run.
"""

import re
import shlex
import subprocess
import sys
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import pytest

import fst
import fst.dask

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?ms)^```(python|sh)\n(.*?)^```\n(?:\n```output\n(.*?)^```\n)?")


class Example(NamedTuple):
    language: str
    code: str
    output: str | None


def examples(page):
    found = [Example(*match.groups()) for match in EXAMPLE.finditer(page.read_text("utf-8"))]
    if page.name == "tutorial.md":
        return found
    return [example for example in found if example.language == "python" or example.output]


def run_commands(script):
    """The standard output of some fst commands, one a line."""
    printed = ""
    for line in script.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "fst"
        command = [sys.executable, "-X", "utf8", "-m", "fst", *arguments]
        run = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert run.returncode == 0, run.stderr
        printed += run.stdout
    return printed


def lines(text):
    return [line.rstrip() for line in text.splitlines()]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_print_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, code, output in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            assert lines(capsys.readouterr().out) == lines(output or ""), code
        elif output:
            assert lines(run_commands(code)) == lines(output), code
        else:
            run_commands(code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_output_belongs_to_an_example(page):
    compared = [example for example in examples(page) if example.output]
    assert page.read_text("utf-8").count("```output\n") == len(compared)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_each_public_name_has_a_row_in_the_reference():
    text = (ROOT / "docs" / "python.md").read_text("utf-8")
    firsts = " ".join(re.findall(r"(?m)^\| (`[^|]*) \|", text))
    listed = set(re.findall(r"`(\w+)`", firsts))
    assert {*fst.__all__, *fst.criteria.__all__} - listed == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_name_that_a_page_shows_exists(page):
    for name in re.findall(r"(?<![\w./-])fst\.([\w.]*\w)", page.read_text("utf-8")):
        if name != "json":  # the first member of a saved file
            attrgetter(name)(fst)


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\|.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text("utf-8"))
    assert sorted(listed) == sorted(page.name for page in (ROOT / "docs").glob("*.md"))
