"""How the candidates compare with the control and with each other, on the fits they share."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from models.results import Candidate, Gain
from models.spec.search import Metric
from models.study.estimates import Estimate, luck
from models.study.scores import CONTROL, HIGHER_IS_BETTER, Ledger

# A candidate is hopeless once it trails the leader by this many standard errors.
HOPELESS_ERRORS = 1.5


@dataclass(frozen=True)
class Standings:
    ledger: Ledger
    metric: Metric

    @cached_property
    def gains(self) -> dict[int, Estimate]:
        """Each comparable candidate's gain over the control, largest first."""
        ledger = self.ledger
        gains = {
            candidate: self.lead(candidate, over=CONTROL)
            for candidate in sorted(ledger.fits)
            if candidate != CONTROL
            and not ledger.diverged(candidate)
            and ledger.shared_folds(candidate, CONTROL)
        }
        return dict(sorted(gains.items(), key=lambda item: -item[1].mean))

    def ranked(self, candidates: Iterable[int]) -> list[int]:
        wanted = set(candidates)
        return [candidate for candidate in self.gains if candidate in wanted]

    def lead(self, candidate: int, *, over: int, first: int | None = None) -> Estimate:
        """The gain over another candidate on the folds they share, or the `first` of those."""
        values, sign = self.ledger.values, 1 if self.metric in HIGHER_IS_BETTER else -1
        folds = self.ledger.shared_folds(candidate, over)[:first]
        paired = {fold: sign * (values[candidate][fold] - values[over][fold]) for fold in folds}
        return Estimate.of(paired, self.ledger.units)

    def hopeless(self, candidates: Iterable[int]) -> list[int]:
        ranked = self.ranked(candidates)
        leads = {other: self.lead(ranked[0], over=other) for other in ranked[1:]}
        return [
            other
            for other, lead in leads.items()
            if lead.folds > 1 and lead.mean > HOPELESS_ERRORS * lead.error
        ]

    def optimism(self, finalists: Sequence[int], *, folds: int) -> float:
        """What the first of `finalists` owes to luck, in being picked twice.

        The finalists were picked from all that ran the first `folds`, and it from among them.
        """
        confirmed = [self.gains[finalist] for finalist in finalists]
        folds = min(folds, *(gain.folds for gain in confirmed))
        others = [c for c, gain in self.gains.items() if gain.folds >= folds and c not in finalists]
        screened = [self.lead(rival, over=CONTROL, first=folds) for rival in (*finalists, *others)]
        before, after = screened[0].error, confirmed[0].net_error
        # The finalists' further fits have averaged some of the first pick's luck away.
        kept = after / before if before > after else 1
        return after * (kept * luck(screened, picked=len(finalists)) + luck(confirmed, picked=1))

    def control_level(self, candidate: int) -> float:
        """The size of the control's score on the candidate's folds, which gains are a share of."""
        values, folds = self.ledger.values[CONTROL], self.ledger.shared_folds(candidate, CONTROL)
        level = np.concatenate([values[fold] for fold in folds]).mean(dtype=np.float64)
        return max(abs(float(level)), 1e-12)

    def gain(self, candidate: int, *, less: float = 0.0) -> Gain | None:
        estimate = self.gains.get(candidate)
        if estimate is None or (margin := estimate.margin) is None:
            return None
        mean = estimate.mean - less
        relative = mean / self.control_level(candidate)
        return Gain(estimate=mean, low=mean - margin, high=mean + margin, relative=relative)

    def leaderboard(
        self, *, dropped: Collection[int], running: bool, first: int | None = None
    ) -> list[Candidate]:
        """The control, then `first`, then the rest by gain, with dropped ones last."""
        places = {candidate: place for place, candidate in enumerate(self.gains)}
        order = sorted(
            {CONTROL, *self.ledger.fits},
            key=lambda c: (
                c != CONTROL,
                c != first,
                c not in places,
                c in dropped,
                places.get(c, c),
            ),
        )
        return [self._row(c, dropped=c in dropped, running=running) for c in order]

    def _row(self, candidate: int, *, dropped: bool, running: bool) -> Candidate:
        ledger = self.ledger
        fits, values = ledger.fits.get(candidate, {}), ledger.values.get(candidate, {})
        own = Estimate.of(values, ledger.units) if values else None
        margin = own.margin if own else None
        return Candidate(
            noise=next((fit.noise for fit in fits.values()), []),
            status=(
                "diverged" if ledger.diverged(candidate)
                else "dropped" if dropped
                else "running" if running
                else "complete"
            ),
            mean=own.mean if own else None,
            low=own.mean - margin if own and margin is not None else None,
            high=own.mean + margin if own and margin is not None else None,
            gain=self.gain(candidate),
            scores=[float(values[f].mean(dtype=np.float64)) if f in values else None for f in fits],
            best_epoch=median(fits[fold].best_epoch for fold in values) if values else None,
            still_improving=any(fits[fold].still_improving for fold in values),
        )  # fmt: skip
