import pytest

from store.settings import usable_cores
from worker.devices import assign_gpus, visible_gpus


@pytest.fixture
def no_driver(monkeypatch, tmp_path):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize(
    ("chosen", "gpus"),
    [("", []), ("-1", []), ("2, 0", ["2", "0"]), ("1,-1,0", ["1"]), ("GPU-a1", ["GPU-a1"])],
)
def test_cuda_visible_devices_is_read_as_cuda_reads_it(monkeypatch, chosen, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    assert visible_gpus() == gpus


def test_without_gpus_there_is_a_process_per_core(no_driver):
    assert assign_gpus(None) == [None] * usable_cores()


def test_the_drivers_gpus_get_a_process_each(no_driver, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a; echo GPU-b\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert assign_gpus(None) == ["GPU-a", "GPU-b"]
    assert assign_gpus(1) == ["GPU-a"]
    assert assign_gpus(3) == ["GPU-a", "GPU-b", None]
