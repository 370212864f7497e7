"""The backup that docs/operations.md describes, taken while a job runs."""

import shutil
import sqlite3
from contextlib import closing

from tests.support.records import stored_files
from tests.support.service import until


def test_a_backup_is_a_data_folder_that_runs_its_unfinished_jobs(new_cluster, tmp_path):
    live, backup = new_cluster(checkpoint_seconds=0.01), tmp_path / "backup/data"
    live.start()
    done, running = live.submit("where"), live.submit("count", gate=tmp_path / "gate")
    queued = live.submit("study", parts=2)
    answer = live.answer(done)
    until(lambda: (live.job(running).progress.epoch or 0) > 10)
    backup.mkdir(parents=True)
    with (
        closing(sqlite3.connect(tmp_path / "data/records.sqlite3")) as records,
        closing(sqlite3.connect(backup / "records.sqlite3")) as copy,
    ):
        records.backup(copy)
    # The checkpoint that the copied records name is gone before the files are copied.
    (tmp_path / "gate").touch()
    live.wait(queued)
    until(lambda: len(stored_files(live.store, f"jobs/{running}")) == 1)
    live.close()
    shutil.copytree(tmp_path / "data/files", backup / "files")
    shutil.rmtree(tmp_path / "data")

    restored = new_cluster(tmp_path / "backup")
    restored.start()
    assert [restored.answer(job_id) for job_id in (done, running, queued)] == [answer, "0", "0 1"]
