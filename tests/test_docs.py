"""The `sh` and `python` blocks of every page run, in order, against a live service."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from sklearn.datasets import load_wine

from tests.support.programs import require
from tests.support.service import Service, environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)")


@pytest.fixture(scope="module")
def own_service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("docs")) as running:
        yield running


def script(page):
    """One shell script, in which neighbouring Python blocks share an interpreter."""
    parts, code = [], ""
    for language, block in [*BLOCK.findall(page.read_text()), ("sh", "")]:
        if language == "python":
            code += block
            continue
        parts += [f"python -c {shlex.quote(code)}"] if code else []
        parts.append(block)
        code = ""
    return "\n".join(parts)


@pytest.mark.parametrize("page", [p for p in PAGES if script(p)], ids=lambda page: page.name)
def test_commands_and_snippets_run(page, own_service, tmp_path):
    for program in ("curl", "jq"):
        require(program)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    wine = load_wine()
    table = pl.DataFrame(wine.data, schema=wine.feature_names, orient="row")
    table.with_columns(cultivar=wine.target_names[wine.target]).write_csv(tmp_path / "wine.csv")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script(page)],
        cwd=tmp_path,
        env=environment(url=own_service.url) | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in LINK.findall(page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
