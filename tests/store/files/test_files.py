import os

import pytest

from store.files.files import Files
from store.settings import Settings


@pytest.fixture(params=["folder", "s3"])
def machines(request, tmp_path):
    """Two views of one file store, with no local disk in common."""
    url = request.getfixturevalue("s3").new_url() if request.param == "s3" else tmp_path / "a [b]"
    return [
        Files(Settings(data_dir=tmp_path / name, files_url=str(url), file_cache_bytes=10))
        for name in "ab"
    ]


def put(files, key, text="content"):
    with files.scratch() as folder:
        (folder / "file").write_text(text)
        files.put(folder / "file", key)


def test_files_and_folders_reach_another_machine(machines):
    here, there = machines
    here.check()
    put(here, "datasets/one/a", "first")
    put(here, "datasets/one/b", "second")
    assert there.local("datasets/one/a").read_text() == "first"
    assert sorted(p.read_text() for p in there.local("datasets/one").iterdir()) == [
        "first",
        "second",
    ]
    with pytest.raises(FileNotFoundError):
        there.local("datasets/on")


def test_removing_spares_the_kept_folder_and_similar_names(machines):
    here, there = machines
    for key in ("jobs/a/keep/x", "jobs/a/keep2/x", "jobs/a/work/1/x", "jobs/ab/x"):
        put(here, key)
    here.remove("jobs/a", keep="jobs/a/keep")
    here.remove("jobs/never")
    here.remove("jobs/never", keep="jobs/never/keep")
    assert there.local("jobs/a/keep/x").exists()
    assert there.local("jobs/ab/x").exists()
    for key in ("jobs/a/keep2/x", "jobs/a/work/1/x"):
        with pytest.raises(FileNotFoundError):
            there.local(key)


@pytest.mark.parametrize("machines", ["s3"], indirect=True)
def test_the_cache_sheds_its_longest_unused_entries(machines):
    here, there = machines
    for key in "abc":
        put(here, key, "12345")
    paths = [there.local(key) for key in "abc"]
    there.tidy()
    assert all(path.exists() for path in paths)
    for age, path in enumerate(paths):
        os.utime(path.parent, (age, age))
    there.tidy()
    assert [path.exists() for path in paths] == [False, True, True]
    assert there.local("a").read_text() == "12345"


def test_only_abandoned_scratch_folders_are_swept(tmp_path):
    files = Files(Settings(data_dir=tmp_path))
    with files.scratch() as in_use:
        abandoned = in_use.with_name("abandoned")
        abandoned.mkdir()
        for folder in (in_use, abandoned):
            os.utime(folder, (0, 0))
        files.tidy()
        assert (in_use.exists(), abandoned.exists()) == (True, False)
