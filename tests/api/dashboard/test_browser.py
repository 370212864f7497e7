"""The dashboard as people use it, in Chromium against a real service."""

import hashlib
import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.service import Service, until

MARKUP = "<img src=x onerror=alert(1)>"
LABEL = "<script>alert(2)</script>"
QUICK = {"epochs": 5}


def table(rows=120):
    random = np.random.default_rng(0)
    lines = [f"{MARKUP},width,colour,kind"]
    for row in range(rows):
        a, b = random.normal(2 * (row % 2), size=2)
        lines.append(f"{a:.3f},{b:.3f},{random.choice(['red', 'blue'])},{['=1+1', LABEL][row % 2]}")
    return "\n".join(lines).encode()


def choose(page, name, content):
    page.set_input_files("[type=file]", {"name": name, "mimeType": "", "buffer": content})


def edit_spec(page, **fields):
    spec = page.get_by_role("textbox", name="Spec")
    spec.fill(json.dumps(json.loads(spec.input_value()) | fields, indent=2))


@pytest.fixture(scope="module")
def finished(service):
    data = {"dataset": service.upload("kinds.csv", table())["id"], "target": "kind"}
    spec = {"name": MARKUP, "data": data, "training": QUICK, "metadata": {"suite": "dashboard"}}
    return [service.run(spec | {"noise": noise}) for noise in ([], [{"at": "input", "stddev": 1}])]


def test_a_csv_becomes_a_live_study_a_noise_map_and_a_model(page, service, endless):
    page.goto("/")
    choose(page, f"{MARKUP}.csv", table(121))
    expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    page.get_by_label("Column to predict").select_option("kind")
    expect(page.get_by_role("row", name="kind category")).to_contain_text("Target")
    page.get_by_role("row", name="width number").get_by_role("button", name="Leave out").click()
    page.get_by_text("Edit the spec").click()
    search = {"sites": ["input", "output"], "stddevs": [0.1, 0.4], "folds": 2, "repeats": 1}
    edit_spec(page, search=search, training=QUICK)
    page.get_by_role("button", name="Run a study").click()

    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.evaluate("window.neverReloaded = true")
    service.http.post(f"/v1/jobs/{endless['id']}/cancel")
    expect(page.get_by_role("status").first).to_have_text("Succeeded")
    assert page.evaluate("window.neverReloaded")

    job = service.job({"id": page.url.rpartition("/")[2]})
    assert job["spec"]["data"]["features"] == [MARKUP, "colour"]
    expect(page.locator(".answer").first).to_have_text(job["result"]["study"]["summary"])
    noise_map = page.get_by_role("region", name="Noise map")
    expect(noise_map.get_by_role("rowheader")).to_have_text(["input", "output"])
    expect(noise_map.get_by_role("columnheader")).to_have_text(["Strength", "0.1", "0.4"])
    expect(noise_map.get_by_role("cell")).to_have_text([re.compile(r"^\s*[+−][\d.]+%")] * 4)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").click()
    digest = hashlib.sha256(download.value.path().read_bytes()).hexdigest()
    assert {a["name"]: a["sha256"] for a in job["artifacts"]}["model.keras"] == digest
    assert page.locator("img").count() == 0


def test_choices_made_before_the_script_arrives_are_kept(page):
    held = []

    def release():
        until(lambda: page.wait_for_timeout(10) or held).pop().continue_()

    page.route("**/main.js", lambda route: held.append(route))
    page.goto("/", wait_until="commit")
    choose(page, "early.csv", table(60))
    release()
    page.get_by_label("Column to predict").select_option("kind")
    release()
    expect(page.get_by_role("row", name="kind category")).to_contain_text("Target")


def test_a_prediction_is_the_apis_and_its_label_stays_text(page, service, finished):
    job = finished[0]
    page.goto(f"/jobs/{job['id']}")
    for name, value in ((MARKUP, "9"), ("width", ""), ("colour", "red")):
        page.locator("#predict").get_by_label(name).fill(value)
    page.keyboard.press("Enter")
    row = {MARKUP: 9, "width": None, "colour": "red"}
    reply = service.http.post(f"/v1/jobs/{job['id']}/predict", json={"inputs": [row]}).json()
    expect(page.locator("output .answer")).to_have_text(reply["predictions"][0])
    expect(page.locator("output")).to_contain_text(f"{max(reply['probabilities'][0]):.1%}")
    expect(page.locator("output")).to_contain_text(LABEL)


def test_a_picture_can_be_predicted(page, service):
    model = {"layers": [{"type": "flatten"}, {"type": "dense", "units": 10}]}
    job = service.run({"data": {"dataset": "builtin:digits"}, "model": model, "training": QUICK})
    picture = io.BytesIO()
    Image.new("L", (8, 8), 200).save(picture, "png")
    page.goto(f"/jobs/{job['id']}")
    choose(page, "digit.png", picture.getvalue())
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("output .answer")).to_have_text(re.compile(r"^\d$"))


def test_a_regression_shows_residuals_and_predicts_in_its_own_units(page, service):
    job = service.run({"data": {"dataset": "builtin:diabetes"}, "training": QUICK})
    page.goto(f"/jobs/{job['id']}")
    dots = page.get_by_role("region", name="Residuals").locator("circle")
    expect(dots).to_have_count(len(job["result"]["metrics"]["test"]["residuals"]))
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("output")).to_have_text(re.compile(r"target \d{2,3}\b"))


def test_a_mistake_in_the_spec_is_marked_where_it_is(tab, service):
    with tab(service.url, refusals=[422]) as page:
        page.goto("/datasets/builtin:wine")
        page.get_by_text("Edit the spec").click()
        edit_spec(page, noise=[{"at": "input", "stddev": 0.1}, {"at": "inptu", "stddev": 0.1}])
        expect(page.locator("mark")).to_have_text('"at": "inptu"')
        expect(page.locator("#mistakes")).to_contain_text("Did you mean 'input'?")
        page.locator("#mistakes").get_by_role("button").click()
        page.keyboard.type('"at": "output"')
        expect(page.locator("#mistakes")).to_be_empty()
        expect(page.locator("#plan")).to_contain_text("3 classes")


def test_an_ambiguous_file_is_read_again_with_an_option(tab, service):
    with tab(service.url, refusals=[422]) as page:
        page.goto("/")
        choose(page, "dates.csv", b"day,sales\n01/02/2020,1\n03/04/2020,2\n05/06/2020,3\n")
        expect(page.locator("#upload").get_by_role("alert")).to_contain_text("date_order")
        page.get_by_label("Date order").select_option("dmy")
        page.get_by_role("button", name="Read the file again").click()
        expect(page.get_by_role("cell", name="2020-02-01")).to_be_visible()


def test_a_running_job_draws_its_curve_live_and_can_be_cancelled(page, endless):
    page.goto(f"/jobs/{endless['id']}")
    curve = page.locator("#curves .series path").first
    expect(curve).not_to_have_attribute("d", curve.get_attribute("d", timeout=120_000))
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".answer")).to_contain_text("was cancelled")


def test_live_updates_keep_focus_ticks_and_typing(page, service, finished, endless):
    page.goto("/jobs")
    tick = page.locator(f"#{finished[0]['id']}").get_by_role("checkbox")
    tick.check()
    page.get_by_role("searchbox").fill("suite=dash")
    newcomer = service.submit({"data": {"dataset": "builtin:wine"}, "device": "gpu"})
    expect(page.locator(f"#{newcomer['id']}")).to_contain_text("no GPU worker")
    service.http.delete(f"/v1/jobs/{newcomer['id']}")
    expect(page.locator(f"#{newcomer['id']}")).to_have_count(0)
    expect(tick).to_be_checked()

    page.keyboard.type("board\n")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("button", name="Compare 2 jobs").click()
    expect(page.get_by_role("row", name="Noise")).to_contain_text("Gaussian 1 at input")
    expect(page.locator("figure").first.get_by_role("listitem")).to_contain_text([MARKUP] * 2)


def test_a_job_can_be_run_again_and_deleted(page, service, finished):
    page.goto(f"/jobs/{finished[1]['id']}")
    page.get_by_role("link", name="Edit and run again").click()
    expect(page.get_by_label("Column to predict")).to_have_value("kind")
    page.get_by_role("button", name="Train one model").click()
    expect(page.get_by_role("status").first).to_have_text("Succeeded")
    again = {"id": page.url.rpartition("/")[2]}
    assert service.job(again)["spec"] == finished[1]["spec"]
    page.get_by_role("button", name="Delete").click()
    page.wait_for_url("**/jobs")
    assert service.job(again)["status"] == 404


def test_no_page_is_wider_than_a_phone(tab, service, finished):
    ids = [job["id"] for job in finished]
    dataset = finished[0]["spec"]["data"]["dataset"]
    paths = ["/", "/jobs", "/workers", f"/datasets/{dataset}", f"/jobs/{ids[1]}"]
    with tab(service.url, viewport={"width": 360, "height": 700}) as page:
        for path in [*paths, f"/compare?job={ids[0]}&job={ids[1]}"]:
            page.goto(path)
            assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_the_report_opens_offline_with_nothing_to_press(tab, service, finished, tmp_path):
    file = tmp_path / "report.html"
    file.write_bytes(service.http.get(f"/v1/jobs/{finished[1]['id']}/report").content)
    with tab(file.as_uri(), offline=True) as page:
        page.goto(file.as_uri())
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        expect(page.get_by_role("img", name="Log-loss by Epoch")).to_be_visible()
        expect(page.get_by_role("columnheader", name=LABEL)).to_be_visible()
        expect(page.locator("#answer")).to_have_css("border-radius", "12px")
        assert page.locator("a, button, form, input, script, img").count() == 0


def test_signing_in_and_out(tab, tmp_path):
    key = "a-key-that-only-this-test-knows-0123456789"
    with Service(tmp_path, workers=0, bootstrap_key=key) as locked, tab(locked.url, [401]) as page:
        page.goto("/jobs")
        page.get_by_label("API key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert").first).to_contain_text("not known")
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="wine").click()
        page.get_by_role("button", name="Train one model").click()
        expect(page.get_by_text("No worker is running")).to_be_visible()
        (cookie,) = page.context.cookies()
        assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")

        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/sign-in")
        assert page.request.get("/v1/jobs").status == 401
