"""The manual's examples run, and print what it says. A block whose first line is a file name in a comment is saved."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import causal_asp as ca
from causal_asp.cli.main import group

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_session(text):
    for session in text.split("$ causal-asp ")[1:]:
        line, *expected = session.splitlines()
        result = CliRunner().invoke(group, shlex.split(line, comments=True), catch_exceptions=False)
        assert result.exit_code == ("# fails" in line), result.output
        for wanted in filter(None, expected):
            pattern = r".*".join(re.escape(piece.strip()) for piece in wanted.split("..."))
            assert re.search(rf"^\s*{pattern}\s*$", result.output, re.MULTILINE), f"{wanted}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, file):
    shutil.copytree(ROOT / "examples", "examples")
    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if saved := re.match(r"[%#] (\S+\.\w+)\n", block):
            file(saved[1], block)
        elif language == "console":
            run_session(block)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed
            names = test.globs
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_api_page_has_every_public_name():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    assert set(ca.__all__) <= listed and all(callable(getattr(ca, name)) for name in ca.__all__)
