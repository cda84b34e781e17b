import re
from operator import attrgetter
from pathlib import Path

import pytest

import fst
import fst.dask

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)
    assert namespace["fst"] is fst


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
