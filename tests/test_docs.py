"""Runs the manual's commands and code, and checks it against --help."""

import json
import re
import shlex
import shutil

import pytest

from callgist.cli import callgist as command
from tests.helpers import EXAMPLES, ROOT, themed, write

PAGES = {path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
OPTIONS = {
    name for each in command.commands.values() for option in each.params for name in option.opts if name[:2] == "--"
}
OTHER_TOOLS = {"--data-binary", "--nworkers", "--group", "--help", "--only"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.fixture
def desk(cli, tmp_path):
    """The files that the manual supposes."""
    shutil.copytree(EXAMPLES, "examples")
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports/march.csv").write_text(
        "call,speaker,text,queue\n1,ch_0,Hello,cards\n1,ch_1,I lost my card,cards\n"
    )
    (tmp_path / "crm.csv").write_text("call,date\n1,03/04/2026\n")
    (tmp_path / "codes.csv").write_text("code,description\nBILL,a wrong charge\nFAULT,something is not working\n")
    (tmp_path / "marks.jsonl").write_text(json.dumps({"id": "billing-01", "marks": {"reason": [13]}}))
    write(tmp_path / "marked.jsonl", themed(12))
    write(tmp_path / "held-out.jsonl", themed(18)[12:])
    return cli


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_commands_run_and_print_what_is_shown(desk, page):
    for line, shown in re.findall(
        r"^\$ (?:uv run )?callgist (.*)\n([^$]*(?:(?<!\n)\$[^$]*)*)", "".join(blocks(page, "console")), re.M
    ):
        assert desk(*shlex.split(line)).stdout.startswith(shown.removesuffix("…\n"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_runs(desk, page):
    for code in blocks(page, "python"):
        exec(code, {})


def test_commands_that_need_a_server_or_a_cluster_parse():
    lines = re.findall(r"^callgist (.*)", "".join(code for page in PAGES for code in blocks(page, "sh")), re.M)
    assert lines
    for name, *arguments in map(shlex.split, lines):
        command.commands[name].make_context(name, arguments)


def test_the_manual_and_help_name_the_same_options():
    assert set(re.findall(r"(?<![\w!-])--[a-z][a-z-]+", "".join(PAGES.values()))) - OTHER_TOOLS == OPTIONS


def test_no_table_of_figures_is_empty():
    assert not re.findall(r"<!-- [\w-]+ -->\n<!-- /", "".join(PAGES.values()))
