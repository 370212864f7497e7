"""The task between rounds, which turns the scores so far into the next round's tasks."""

from collections.abc import Iterable

from models.data.interface import Splits
from models.engine import plain
from models.engine.study.conclude import conclude
from models.engine.study.outputs import CONTROL_FILE, control_file, over_budget, read_ledger
from models.engine.study.packs import train_pack
from models.plan.cost import pack_size
from models.plan.types import Plan
from models.spec.search import SearchSpec
from models.study import protocol
from models.study.ladder import Noise
from models.study.scores import CONTROL
from models.study.standings import Standings
from models.study.tasks import TASK, Span, Step, TrainControl, TrainPack
from models.tasks import Fanout, Host, Outcome, Output, Work
from models.values import Value


def run(work: Work, plan: Plan, search: SearchSpec, splits: Splits, host: Host) -> Outcome:
    match TASK.validate_python(work) if work else Step():
        case TrainPack() as task:
            return train_pack(task, plan, search, splits, host)
        case TrainControl():
            file = host.scratch / CONTROL_FILE
            plain.train(plan, splits, plan.spec.noise, host, live=None).save(file)
            return Output(file)
        case Step() as step if step.ended.stage == "confirm":
            return conclude(step, plan, search, splits, host)
        case step:
            return _next_round(step, plan, search, host)


def _next_round(step: Step, plan: Plan, search: SearchSpec, host: Host) -> Fanout:
    ledger, current = read_ledger(host), step.ended
    if CONTROL in ledger.fits and not ledger.values[CONTROL]:
        raise plain.diverged(plan)
    orders: list[protocol.PackOrder] = []
    if cut_short := over_budget(search, host):
        current = protocol.final_round(search, current, ledger)
    while not orders and current.stage != "confirm":
        current = protocol.next_round(plan, search, current, ledger)
        orders = protocol.packs(plan, current, ledger)

    after = ledger.count + sum(len(order.members) for order in orders)
    span = Span(stage=current.stage, start=step.span.end, before=ledger.count, after=after)
    board = Standings(ledger, search.metric).leaderboard(dropped=current.dropped, running=True)
    host.report(span.progress(ledger.count, host.elapsed_seconds, board))

    packed = current.stage != "pilot" and pack_size(plan) > 1
    cover = _cover(current.candidates) if packed else []
    parts: list[Value] = [
        TrainPack(order=order, cover=cover, dropped=current.dropped, span=span) for order in orders
    ]
    if current.stage in ("race", "confirm") and not control_file(host):
        parts.append(TrainControl())
    return Fanout(
        [part.model_dump(mode="json") for part in parts],
        Step(ended=current, span=span, cut_short=cut_short).model_dump(mode="json"),
    )


def _cover(candidates: Iterable[Noise]) -> list[Noise]:
    return list({tuple((p.at, p.kind, p.relative) for p in n): n for n in candidates}.values())
