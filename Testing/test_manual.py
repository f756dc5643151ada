import argparse
import re
import shlex
from importlib import import_module

import pytest

import brainrad
from brainrad.cli.main import COMMANDS
from Testing.real_data import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_lists_exactly_the_options_of_each_command(command):
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"brainrad.cli.{command}").add_arguments(parser)
    listed = "".join(re.findall(rf"^brainrad {command} .*(?:\n    .*)*", REFERENCE, re.MULTILINE))
    assert set(re.findall(r"--[\w-]+", listed)) == set(re.findall(r"--[\w-]+", parser.format_usage()))


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "reference.md"], ids=lambda page: page.name)
def test_each_example_command_is_one_that_the_parser_accepts(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    for line in re.findall(r"^brainrad (.+)", text, re.MULTILINE):
        command, *words = shlex.split(line, comments=True)
        parser = argparse.ArgumentParser(allow_abbrev=False)
        import_module(f"brainrad.cli.{command}").add_arguments(parser)
        assert not parser.parse_known_args(words)[1], line


@pytest.mark.parametrize("name", brainrad.__all__)
def test_each_public_name_imports_and_is_in_the_reference(name):
    assert callable(getattr(brainrad, name))
    assert name in REFERENCE
