"""A study's last task: give the verdict, and only then look at the test rows."""

from dataclasses import replace

from models.data.interface import Splits
from models.engine import plain
from models.engine.deliver import deliver, judge_for
from models.engine.judge import gap
from models.engine.plain import Trained
from models.engine.study.outputs import read_control, read_ledger
from models.plan.types import Plan
from models.results import Candidate, Control, Progress, Study
from models.spec.search import SearchSpec
from models.study.standings import Standings
from models.study.tasks import Step
from models.study.verdict import decide, describe
from models.tasks import Finished, Host

HISTORY_POINTS = 200


def conclude(step: Step, plan: Plan, search: SearchSpec, splits: Splits, host: Host) -> Finished:
    ledger, control = read_ledger(host), read_control(host)
    verdict = decide(plan, search, step.ended, Standings(ledger, search.metric))
    noise, done = plan.spec.noise + verdict.recommended, step.span.end
    if verdict.recommended:
        delivered = plain.train(plan, splits, noise, host, live=done)
    else:
        delivered = control
        progress = Progress(fraction=done, epoch=len(control.history), stage="exporting")
        host.report(progress, control.history)
    study = Study(
        verdict=verdict.word,
        summary=verdict.summary,
        recommended=verdict.recommended,
        best=verdict.best,
        improvement=verdict.improvement,
        control=_control(plan, splits, control, host),
        fits=ledger.count,
        candidates=verdict.candidates,
    )
    finished = deliver(plan, splits, delivered, noise, host, study=study)
    warnings = _warnings(plan, study)
    if step.cut_short or ledger.count < step.span.after:
        warnings.append(
            f"The budget of {search.budget_seconds:g} seconds ended the search early. "
            f"The verdict rests on the {ledger.count} fits that were complete."
        )
    return replace(finished, warnings=warnings + finished.warnings)


def _control(plan: Plan, splits: Splits, control: Trained, host: Host) -> Control:
    judge = judge_for(plan, splits, plan.spec.noise, host)
    metrics, history = judge.metrics(control.weights, splits), control.history
    return Control(
        noise=[],
        **dict(metrics),
        gap=gap(metrics),
        robustness=judge.robustness(control.weights, splits),
        best_epoch=control.best_epoch,
        history=history[:: -(-len(history) // HISTORY_POINTS)],
    )


def _warnings(plan: Plan, study: Study) -> list[str]:
    def named(candidates: list[Candidate]) -> str:
        first = describe(candidates[0].noise) if candidates[0].noise else "the control"
        return f"{len(candidates)} of {len(study.candidates)} candidates (such as {first})"

    warnings = []
    if slow := [candidate for candidate in study.candidates if candidate.still_improving]:
        warnings.append(
            f"{named(slow)} had a fit that was still improving at the limit of "
            f"{plan.spec.training.epochs} epochs. Raise training.epochs to let them finish."
        )
    if lost := [candidate for candidate in study.candidates if candidate.status == "diverged"]:
        warnings.append(f"{named(lost)} had a fit that diverged.")
    return warnings
