"""Checking a spec against its dataset, and resolving everything it leaves open."""

from models.data.dataset import Dataset
from models.errors import Invalid
from models.limits import Limits
from models.plan.data import DataPlan, plan_data
from models.plan.default_model import default_model
from models.plan.findings import Findings
from models.plan.graph import build_graph, name_layers
from models.plan.head import choose_head, choose_loss
from models.plan.memory import stored_cost, training_costs, within_limit
from models.plan.placements import SiteCheck
from models.plan.search import plan_search
from models.plan.sites import find_sites
from models.plan.training import check_optimizer, plan_training
from models.plan.types import Head, Node, Plan, Site
from models.spec.job import JobSpec
from models.spec.layers import ModelSpec


def make_plan(spec: JobSpec, dataset: Dataset, limits: Limits) -> Plan:
    """Planning the plan's own spec gives the same plan. Raises `Invalid` with every problem."""
    findings = Findings()
    data = plan_data(spec.data, spec.seed, dataset, limits, findings)
    model, training = spec.model, spec.training
    nodes = head = None
    if data:
        model = model or default_model(data.interface, data.rows.train, training.loss)
        with findings.gathering():
            nodes = build_graph(model.layers, data.interface.feature_shape, limits)
            head = choose_head(nodes, data.interface, findings)
        loss = choose_loss(training.loss, [head] if head else _heads(data), findings)
        training = plan_training(training, data, findings).model_copy(update={"loss": loss})
    check_optimizer(training.optimizer, findings)

    sites = _sites(model, nodes, data, limits)
    check = SiteCheck(sites, findings)
    noise = check.placements(spec.noise, "/noise")
    search = spec.search and plan_search(spec.search, data, check, limits)
    if not (data and nodes and head and sites):
        raise Invalid(*findings.problems)

    resolved = spec.model_copy(
        update={
            "data": data.spec,
            "model": ModelSpec(layers=[node.layer for node in nodes]),
            "noise": noise,
            "training": training,
            "search": search,
        }
    )
    interface = data.interface
    costs = [
        stored_cost(dataset.info, interface.numeric_features + len(interface.categories)),
        *training_costs(resolved, interface, data.rows, nodes),
    ]
    with findings.gathering():
        memory_bytes = within_limit(costs, limits)
    if findings.problems:
        raise Invalid(*findings.problems)
    return Plan(
        spec=resolved,
        interface=interface,
        layers=nodes,
        head=head,
        parameters=sum(node.parameters for node in nodes),
        sites=sites,
        rows=data.rows,
        columns=data.columns,
        memory_bytes=memory_bytes,
        warnings=findings.warnings,
    )


def _heads(data: DataPlan) -> list[Head]:
    """The heads that would fit the target."""
    if data.interface.task == "regression":
        return ["linear"]
    return ["softmax", "sigmoid"] if data.interface.outputs == 2 else ["softmax"]


def _sites(
    model: ModelSpec | None, nodes: list[Node] | None, data: DataPlan | None, limits: Limits
) -> list[Site] | None:
    """Sites do not depend on shapes, so placements are checked even when those are unknown."""
    if model is None or len(model.layers) > limits.max_layers:
        return None
    if nodes is None:
        names = name_layers(model.layers)
        nodes = [
            Node(
                name=name,
                type=layer.type,
                inputs=layer.inputs or [before],
                shape=[],
                parameters=0,
                layer=layer,
            )
            for layer, name, before in zip(model.layers, names, ["input", *names], strict=False)
        ]
    return find_sites(nodes, data.interface if data else None)
