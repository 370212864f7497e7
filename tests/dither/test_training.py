"""train, study and validate, on the shared service or on none."""

import json
import signal
import subprocess

import numpy as np
import pytest

from tests.support.service import DITHER, environment

MODELS = {"model.keras", "model.onnx", "saved_model.zip"}


def test_training_saves_the_models_the_job_and_a_report(saved):
    folder, job = saved
    assert {path.name for path in folder.iterdir()} >= MODELS | {"spec.json", "report.html"}
    assert json.loads((folder / "job.json").read_text()) == job
    assert (job["spec"]["noise"][0]["stddev"], job["spec"]["training"]["epochs"]) == (0.1, 20)


def test_a_saved_spec_repeats_the_run_in_a_new_folder(dither, service, saved, table, tmp_path):
    folder, job = saved
    (tmp_path / "dither-out/spec").mkdir(parents=True)
    result = dither("train", folder / "spec.json", "--data", table, "--url", service.url)
    again = json.loads((tmp_path / "dither-out/spec-2/job.json").read_text())
    assert again["result"]["metrics"] == job["result"]["metrics"]
    assert result.stdout.startswith("Trained 20 epochs")
    assert "100% succeeded\n" in result.stderr
    assert "\x1b" not in result.output


def test_an_unusable_folder_is_refused_before_training(dither, service, table):
    before = service.http.get("/v1/jobs").json()
    out = table / "results"
    result = dither("train", table, "--target", "kind", "--out", out, "--url", service.url, code=2)
    assert "Not a directory" in result.stderr
    assert service.http.get("/v1/jobs").json() == before


def test_an_unknown_column_names_the_option_and_leaves_nothing(dither, service, table, tmp_path):
    result = dither("study", table, "--target", "knid", "--url", service.url, code=2)
    assert "Did you mean 'kind'?" in result.stderr
    assert "--target" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_failed_job_exits_with_its_cause(dither, service, table):
    optimizer = 'training.optimizer={"type": "sgd", "learning_rate": 1e30}'
    options = ["--target", "height", "--set", optimizer, "--url", service.url]
    told = dither("train", table, *options, code=1)
    assert "learning_rate" in told.stderr
    assert "learning_rate" in dither("show", told.stdout.split()[0], "--url", service.url).stdout


def test_ctrl_c_cancels_the_job(service, tmp_path):
    command = [DITHER, "train", "builtin:digits", "--device", "gpu", "--url", service.url]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(), stderr=subprocess.PIPE, text=True
    ) as process:
        job = {"id": process.stderr.readline().split()[1]}
        assert "no GPU worker" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == f"Cancelled {job['id']}.\n"
    assert (process.returncode, service.job(job)["status"]) == (130, "cancelled")


def test_validate_needs_no_service_and_agrees_with_one(dither, service, table):
    arguments = ["validate", table, "--target", "kind", "--seed", 0, "--json"]
    alone = json.loads(dither(*arguments).stdout)
    served = json.loads(dither(*arguments, "--url", service.url).stdout)
    alone["spec"]["data"]["dataset"] = served["spec"]["data"]["dataset"]
    assert alone == served


def test_a_plan_shows_users_text_as_it_is(dither, table):
    lines = dither("validate", table, "--target", "kind").stdout.splitlines()
    assert "Classes   =1+1, [red]b" in lines
    assert any(line.startswith("[/bold] :smile:  number") for line in lines)


def test_options_override_a_spec_from_standard_input(dither):
    spec = {
        "data": {"dataset": "builtin:digits"},
        "noise": [{"at": "input", "stddev": 1}],
        "seed": 5,
    }
    options = ["--seed", 0, "--set", "noise.0.stddev=0.5", "--set", "data.scale=none", "--json"]
    spec = json.loads(dither("validate", "-", *options, stdin=json.dumps(spec)).stdout)["spec"]
    assert (spec["seed"], spec["noise"][0]["stddev"], spec["data"]["scale"]) == (0, 0.5, "none")


def test_upload_options_settle_how_a_file_is_read(dither, tmp_path):
    rows = [f"{row},5|{row % 7}|{'é' if row % 2 else 'a'}" for row in range(40)]
    (tmp_path / "a.txt").write_text("\n".join(["A title", *rows]), "cp1252")
    options = [
        "--delimiter",
        "|",
        "--no-header",
        "--skip-rows",
        "1",
        "--encoding",
        "cp1252",
        "--decimal",
        ",",
    ]
    result = dither("validate", "a.txt", "--target", "column_3", "--json", *options)
    assert json.loads(result.stdout)["spec"]["data"]["classes"] == ["a", "é"]


@pytest.mark.parametrize("layout", ["[{}]", "{}"])
def test_a_json_file_of_rows_is_data_and_not_a_spec(dither, tmp_path, layout):
    rows = [json.dumps({"a": row * 7 % 11, "b": "xy"[row % 2]}) for row in range(40)]
    (tmp_path / "rows.json").write_text(
        layout.format((",\n" if "[" in layout else "\n").join(rows))
    )
    assert "Classes   x, y" in dither("validate", "rows.json", "--target", "b").stdout


def test_arrays_need_no_target(dither, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.random.default_rng(0).random((40, 3)), y=np.arange(40) % 2)
    assert dither("validate", "a.npz").stdout.startswith("A valid classification job.")
