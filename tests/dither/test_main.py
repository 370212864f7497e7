import subprocess
import sys

import pytest

from dither.main import main
from tests.support.programs import free_port

HEAVY = {"httpx", "numpy", "polars", "pydantic", "rich", "sqlalchemy", "tensorflow"}


def test_help_imports_nothing_heavy_nor_anything_from_the_working_folder(tmp_path):
    for name in ("click.py", "json.py", "api.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    command = [sys.executable, "-X", "importtime", "-m", "dither", "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "dither study data.csv" in done.stdout
    assert not HEAVY & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", main.commands)
def test_every_command_has_help(dither, command):
    assert f" {command} [OPTIONS]" in dither(command, "-h").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.csv --target a", "absent.csv: No such file or directory."),
        ("train .", ". is a folder."),
        ("train broken.json", "broken.json is not valid JSON: Expecting value: line 1 column 10"),
        ("train builtin:wine --sheet 2", "need a file"),
        ("train builtin:wine --noise 0.1", "should look like SITE=STDDEV"),
        ("train builtin:wine --set name.first=a", "no place for 'first'"),
        ("validate builtin:win", "Did you mean 'builtin:wine'?"),
        ("validate builtin:digits --epochs 0", "(--epochs, at /training/epochs)"),
        ("validate builtin:digits --noise inptu=1", "Did you mean 'input'?"),
        ("show elsewhere", "There is no elsewhere/job.json."),
        ("jobs --url localhost:8000", "must look like http://"),
        ("keys list", "No service keeps its data in"),
    ],
)
def test_an_ordinary_mistake_is_named(dither, tmp_path, arguments, message):
    (tmp_path / "broken.json").write_text('{"data": }')
    result = dither(*arguments.split(), code=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert [path.name for path in tmp_path.iterdir()] == ["broken.json"]


def test_a_bad_setting_is_named_without_its_value(dither):
    result = dither("serve", code=2, DITHER_DATABASE_URL="mysql://me:hunter2@localhost/db")
    assert "DITHER_DATABASE_URL is not valid" in result.stderr
    assert "hunter2" not in result.output


def test_a_service_that_is_not_running_is_named(dither, monkeypatch):
    monkeypatch.setattr("dither.connecting.RETRY_SECONDS", 0)
    url = f"http://127.0.0.1:{free_port()}"
    assert f"No answer from {url}" in dither("jobs", "--url", url, code=3).stderr
