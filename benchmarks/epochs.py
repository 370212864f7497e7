"""Seconds per epoch, beside each peer at its best setting."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

from benchmarks import workloads
from benchmarks.page import figure, publish, spread, table
from benchmarks.rivals import Peer
from benchmarks.running import CORES, ROUNDS, dither, finish

# A peer that is still training after this long is timed on the epochs that it has done.
PEER_SECONDS = 4
PEERS = {
    "Keras": ("tensorflow", [{}]),
    "Keras, tuned": ("tensorflow", [{"steps": 32}]),
    "Keras on JAX": ("jax", [{"steps": 1}, {"steps": 32}]),
    "PyTorch": ("torch", [{"threads": 1}, {"threads": len(CORES)}]),
}


def ours(client, workload):
    """Seconds per epoch, and the accuracy."""
    result = finish(client, workload.spec(client)).result
    return result.train_seconds / workload.epochs, result.metrics.validation.accuracy


def theirs(peer, workload, setting):
    run = peer.call("train", workload, seconds=PEER_SECONDS, **setting)
    ends = run["ends"]
    accuracy = run["accuracy"] if len(ends) == workload.epochs else None
    return (ends[-1] - ends[0]) / (len(ends) - 1), accuracy


def compare(client, peers, workload):
    """Each side's runs. The first round picks a peer's setting, and later ones keep it."""
    ours(client, workload)
    runs = {name: [] for name in ("Dither", *PEERS)}
    settings = {name: choices for name, (_, choices) in PEERS.items()}
    for _ in range(ROUNDS):
        runs["Dither"].append(ours(client, workload))
        for name, (backend, _) in PEERS.items():
            tried = [(theirs(peers[backend], workload, s), s) for s in settings[name]]
            run, best = min(tried, key=lambda pair: pair[0][0])
            runs[name].append(run)
            settings[name] = [best]
    return runs


def alone(chosen):
    times, accuracies = [], []
    with ExitStack() as stack:
        peers = {name: stack.enter_context(Peer(name)) for name in ("tensorflow", "jax", "torch")}
        _, client = stack.enter_context(dither(workers=1))
        for make in chosen:
            runs = compare(client, peers, make())
            seconds = [[run[0] for run in side] for side in runs.values()]
            own, stock, tuned, *others = map(median, seconds)
            ratios = [f"{figure(peer / own)}×" for peer in (stock, tuned, min(tuned, *others))]
            times.append([make.__name__, *map(spread, seconds), *ratios])
            scores = ([run[1] for run in side if run[1]] for side in runs.values())
            accuracies.append([make.__name__, *(f"{median(s):.3f}" if s else "–" for s in scores)])
            print(times[-1], accuracies[-1], file=sys.stderr)
    sides = ["Workload", "Dither", *PEERS]
    return (
        f"{table([*sides, 'Against Keras', 'Against tuned', 'Against the fastest'], times)}\n\n"
        "Validation accuracy after the last epoch; a dash marks a peer that was stopped after "
        f"{PEER_SECONDS} s.\n\n{table(sides, accuracies)}"
    )


def busy():
    """The mlp on every core at once, with one process on each."""
    workload, runs = workloads.mlp(), {"Dither": [], "Keras on JAX": [], "PyTorch": []}
    with ExitStack() as stack:
        jax, torch = ([stack.enter_context(Peer(b, c)) for c in CORES] for b in ("jax", "torch"))
        _, client = stack.enter_context(dither(workers=len(CORES), threads=1))
        threads = stack.enter_context(ThreadPoolExecutor(len(CORES)))
        workload.spec(client)
        sides = (
            lambda _: ours(client, workload),
            lambda core: theirs(jax[core], workload, {"steps": 32}),
            lambda core: theirs(torch[core], workload, {"threads": 1}),
        )
        for _ in range(ROUNDS + 1):
            for seconds, side in zip(runs.values(), sides, strict=True):
                seconds.append(max(run[0] for run in threads.map(side, range(len(CORES)))))
    own, *others = (median(seconds[1:]) for seconds in runs.values())
    row = ["mlp", *(spread(s[1:]) for s in runs.values()), f"{figure(min(others) / own)}×"]
    return "With every core busy, one process on each:\n\n" + table(
        ["Workload", *runs, "Against the fastest"], [row]
    )


if __name__ == "__main__":
    publish("epochs", f"{alone(workloads.USUAL + workloads.OTHERS)}\n\n{busy()}")
