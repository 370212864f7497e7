"""A hand-written PyTorch loop with fused Adam, and Optuna around it."""

import time

import torch
from torch import nn

VALIDATION_ROWS = 512


class Noise(nn.Module):
    def __init__(self, stddev):
        super().__init__()
        self.stddev = stddev

    def forward(self, x):
        return torch.add(x, torch.randn_like(x), alpha=self.stddev) if self.training else x


class LastState(nn.LSTM):
    def forward(self, x):
        return super().forward(x)[1][0][0]


def modules(layer, width, stddev):
    match layer["type"]:
        case "dense":
            yield nn.Linear(width, layer["units"])
        case "conv2d":
            yield nn.Conv2d(width, layer["filters"], layer["kernel_size"])
        case "lstm":
            yield LastState(width, layer["units"], batch_first=True)
        case "max_pooling2d":
            yield nn.MaxPool2d(2)
        case "batch_normalization":
            yield nn.BatchNorm2d(width)
        case "flatten":
            yield nn.Flatten()
        case "gaussian_noise":
            yield Noise(layer["stddev"] if stddev is None else stddev)
    if layer.get("activation") == "relu":
        yield nn.ReLU(inplace=True)


def features(array):
    """Images keep their channels last in memory, which is the faster layout on a CPU."""
    tensor = torch.from_numpy(array)
    return tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor


def build(x, layers, stddev):
    model = nn.Sequential()
    for layer in layers:
        sample = model(x[:2])
        model.extend(modules(layer, sample.shape[1 if sample.ndim == 4 else -1], stddev))
    for module in model:
        if isinstance(module, nn.Linear | nn.Conv2d):
            nn.init.xavier_uniform_(module.weight)
            nn.init.zeros_(module.bias)
    return model.to(memory_format=torch.channels_last)


def train(data, layers, epochs, batch_size, seconds, threads, stddev=None):
    """Times of epoch ends, and the last validation scores."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    x, x_val = features(data["x_train"]), features(data["x_val"])
    y, y_val = (torch.from_numpy(data[name]).long() for name in ("y_train", "y_val"))
    model, ends = build(x, layers, stddev), []
    optimizer = torch.optim.Adam(model.parameters(), eps=1e-7, fused=True)
    while len(ends) < epochs and (len(ends) < 2 or ends[-1] - ends[0] < seconds):
        model.train()
        for rows in torch.randperm(len(x)).split(batch_size):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
            optimizer.step()
        model.eval()
        with torch.inference_mode():
            logits = torch.cat([model(part) for part in x_val.split(VALIDATION_ROWS)])
            loss = nn.functional.cross_entropy(logits, y_val).item()
            accuracy = (logits.argmax(1) == y_val).float().mean().item()
        ends.append(time.perf_counter())
    return {"ends": ends, "loss": loss, "accuracy": accuracy}


def search(data, layers, epochs, batch_size, stddevs):
    """Seconds for each of Optuna's fits, in one process on one thread."""
    import optuna

    def objective(trial):
        stddev = trial.suggest_categorical("stddev", stddevs)
        return train(data, layers, epochs, batch_size, float("inf"), 1, stddev)["loss"]

    began = time.perf_counter()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.GridSampler({"stddev": stddevs}))
    study.optimize(objective, n_trials=len(stddevs))
    return (time.perf_counter() - began) / len(stddevs)
