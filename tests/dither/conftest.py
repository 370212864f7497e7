"""The command, a table whose text is hostile, and a folder that training saved."""

import contextlib
import json
import os

import numpy as np
import pytest
from click.testing import CliRunner

from dither.main import main


def invoke(*arguments, code=0, stdin=None, **environment):
    """Run the command in this process; an error that it does not explain is raised."""
    unset = dict.fromkeys(name for name in os.environ if name.startswith("DITHER_"))
    result = CliRunner().invoke(
        main, list(map(str, arguments)), stdin, unset | environment, catch_exceptions=False
    )
    assert result.exit_code == code, result.output
    return result


@pytest.fixture
def dither(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return invoke


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    random = np.random.default_rng(0)
    rows = [
        f"{random.normal(3 * (row % 2)):.3f},{random.normal():.3f},{['=1+1', '[red]b'][row % 2]}"
        for row in range(80)
    ]
    path = tmp_path_factory.mktemp("data") / "my plants.csv"
    path.write_text("\n".join(["height,[/bold] :smile:,kind", *rows]))
    return path


@pytest.fixture(scope="session")
def saved(service, table, tmp_path_factory):
    """The folder of a finished job, and the job as `--json` printed it."""
    folder = tmp_path_factory.mktemp("run")
    options = ["--target", "kind", "--epochs", 20, "--noise", "input=0.1", "--json"]
    with contextlib.chdir(folder):
        result = invoke("train", table, *options, "--name", "\x1b[2Jx[/b]", DITHER_URL=service.url)
    return folder / "dither-out/my-plants", json.loads(result.stdout)
