"""jobs, show, cancel, download and keys."""

import json
from uuid import uuid4

from tests.support.service import Service


def test_jobs_lists_a_line_for_each_with_escapes_spelled_out(dither, service, saved):
    _, job = saved
    lines = dither("jobs", "--limit", 1000, "--url", service.url).stdout.splitlines()
    (line,) = [line for line in lines if line.startswith(job["id"])]
    assert r"\x1b[2Jx[/b]" in line
    assert "test accuracy" in line


def test_show_reads_a_service_or_a_folder(dither, service, saved):
    folder, job = saved
    assert dither("show", job["id"], "--url", service.url).stdout == dither("show", folder).stdout
    shown = dither("show", job["id"], "--json", "--url", service.url).stdout
    for field in ("spec", "result", "artifacts", "webhook"):
        assert json.loads(shown)[field] == service.job(job)[field]


def test_a_study_shows_its_verdict_the_control_and_the_placement(dither, saved, tmp_path):
    _, job = saved
    noise = [{"at": "h1", "kind": "gaussian", "stddev": 0.7, "relative": False}]
    scores = {"status": "complete", "low": 0, "high": 1, "scores": []}
    gain = {"estimate": 0.1, "low": 0.05, "high": 0.15, "relative": 0.25}
    study = {
        "verdict": "helps",
        "summary": "It helps.",
        "recommended": noise,
        "improvement": gain | {"metric": "loss"},
        "control": {"noise": [], "train": {"loss": 1}, "validation": None, "test": {"loss": 0.987}},
        "fits": 10,
        "candidates": [
            scores | {"noise": [], "mean": 0.4, "gain": None},
            scores | {"noise": noise, "mean": 0.3, "gain": gain},
        ],
    }
    spec = job["spec"] | {"search": {"metric": "loss"}}
    record = job | {"spec": spec, "result": job["result"] | {"study": study}, "warnings": ["Few."]}
    (tmp_path / "job.json").write_text(json.dumps(record))
    out = dither("show", ".").stdout
    marks = ["It helps.", "0.987", "Gaussian 0.7 at h1", "+25%", '"noise"', "Warning: Few."]
    assert sorted(marks, key=out.index) == marks
    (to_copy,) = [line for line in out.splitlines() if '"noise"' in line]
    assert json.loads(f"{{{to_copy}}}") == {"noise": spec["noise"] + noise}


def test_a_job_is_found_by_metadata_and_cancelled(dither, service):
    tag = uuid4().hex
    spec = {"data": {"dataset": "builtin:digits"}, "device": "gpu", "metadata": {"run": tag}}
    job, url = service.submit(spec)["id"], {"DITHER_URL": service.url}
    found = dither("jobs", "--status", "queued", "--metadata", f"run={tag}", "--json", **url)
    assert [each["id"] for each in json.loads(found.stdout)] == [job]
    assert "no artifacts" in dither("download", job, code=2, **url).stderr
    assert dither("cancel", job, **url).stdout == f"{job} cancelled\n"
    assert "was cancelled" in dither("show", job, "--wait", code=1, **url).stderr


def test_saving_moves_other_files_aside_and_loses_none(dither, service, saved, tmp_path):
    folder, job = saved
    for name in ("model.onnx", "notes.txt"):
        (tmp_path / name).write_text("mine")
    for _ in range(2):
        dither("download", job["id"], "--out", ".", "--url", service.url)
    assert (tmp_path / "model.onnx").read_bytes() == (folder / "model.onnx").read_bytes()
    assert [path.read_text() for path in tmp_path.glob("earlier*/*")] == ["mine"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_keys_open_and_close_a_running_service(dither, tmp_path):
    with Service(tmp_path, workers=0) as service:
        data = ["--data-dir", service.data_dir]
        (key,) = dither("keys", "create", "ada", *data).stdout.splitlines()
        assert "DITHER_API_KEY" in dither("jobs", "--url", service.url, code=3).stderr
        assert dither("jobs", "--json", "--url", service.url, DITHER_API_KEY=key).stdout == "[]\n"
        (record,) = json.loads(dither("keys", "list", "--json", *data).stdout)
        dither("keys", "revoke", record["id"], *data)
        dither("jobs", "--url", service.url, DITHER_API_KEY=key, code=3)
    listing = dither("keys", "list", *data).stdout
    assert "revoked" in listing
    assert key not in listing
    assert "no such key" in dither("keys", "revoke", "key_0", *data, code=2).stderr
