"""A plan: what would be trained, on which columns, and where noise can go."""

from api.dashboard import words
from dither.output import console
from dither.output.console import line, styled
from dither.output.jobs import noise
from dither_client import Plan


def show(plan: Plan) -> None:
    spec, rows = plan.spec, plan.rows
    data, training = spec["data"], spec["training"]
    line(styled(f"A valid {data['task']} {'study' if spec['search'] else 'job'}.", "bold green"))
    line()
    limit = "up to " if training["early_stopping"] else ""
    optimizer = training["optimizer"]
    facts = {
        "Rows": f"{rows.train:,} train, {rows.validation:,} validation, {rows.test:,} test",
        "Classes": ", ".join(map(words.label, data["classes"] or ())),
        "Training": f"{limit}{words.count(training['epochs'], 'epoch')}, batches of "
        f"{training['batch_size']:,}, {optimizer['type']} at {optimizer['learning_rate']:g}",
        "Noise": noise(spec["noise"]) if spec["noise"] else "none",
        "Sites": ", ".join(site.name for site in plan.sites),
    }
    console.table(["", ""], [(styled(name, "bold"), fact) for name, fact in facts.items() if fact])
    if plan.columns:
        line()
        roles = [(column.name, column.role, column.reason) for column in plan.columns]
        console.table(["Column", "Role", "Why"], roles)
    line()
    layers = [
        (layer.name, layer.type, words.shape(layer.shape), f"{layer.parameters:,}")
        for layer in plan.layers
    ]
    total = ("Total", "", "", f"{plan.parameters:,}")
    console.table(["Layer", "Type", "Shape", "Parameters"], [*layers, total], align="<<>>")
    console.warnings(plan.warnings)
