"""The reference is current, public names have examples, and links lead somewhere."""

import inspect
import re
from pathlib import Path

import pytest
import reference

import exactmarkov

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]


def test_the_reference_is_what_the_docstrings_say():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run tests/reference.py"


@pytest.mark.parametrize("name", exactmarkov.__all__)
def test_a_public_name_has_an_example(name):
    value = getattr(exactmarkov, name)
    parts = {name: value} | (
        {n: f for n, f, _ in reference.members(value)} if inspect.isclass(value) else {}
    )
    assert [n for n, part in parts.items() if ">>>" not in inspect.getdoc(part)] == []


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_example_of_a_change_is_in_the_files_that_the_page_names():
    page = Path("docs/architecture.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\| a .*? \| `(\w+)` \| (.*) \|$", page, re.MULTILINE)
    root = Path(exactmarkov.__file__).parent
    assert len(examples) == 3
    for name, files in examples:
        sources = (path for path in root.rglob("*.py") if name in path.read_text(encoding="utf-8"))
        found = {path.relative_to(root).as_posix() for path in sources}
        assert found == set(re.findall("`(.*?)`", files))
        assert len(found) <= 3
