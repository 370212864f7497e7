"""Checking what a study is asked to try."""

from collections.abc import Sequence

from models.limits import Limits
from models.plan.data import DataPlan
from models.plan.findings import Findings
from models.plan.placements import SiteCheck
from models.plan.sites import kinds_at, members, suits
from models.plan.types import Site
from models.spec.data import Task
from models.spec.noise import LABEL_KINDS, RATE_KINDS, Kind
from models.spec.search import Metric, SearchSpec
from models.wording import counted, listed

DEFAULT_SITES = ("input", "hidden", "hidden.pre_activation", "pooling", "output")
METRICS: dict[Task, tuple[Metric, ...]] = {
    "classification": ("loss", "accuracy", "balanced_accuracy"),
    "regression": ("loss", "mae", "rmse", "r2"),
}
# About how many strengths a study tries at a site when it chooses them itself.
_LADDER = 6


def plan_search(
    search: SearchSpec, data: DataPlan | None, check: SiteCheck, limits: Limits
) -> SearchSpec:
    findings = check.findings
    if data:
        _check_data(search, data, findings)
    if search.candidates:
        search = _explicit(search, check)
        candidates = len(search.candidates or [])
    else:
        for index, name in enumerate(search.sites or []):
            check.name(name, f"/search/sites/{index}")
        _check_kinds(search, check)
        candidates = _count_candidates(search, check.sites or [])
    fits = (candidates + 1) * search.folds * search.repeats
    if fits > limits.max_study_fits:
        findings.refuse(
            "/search",
            f"{candidates:,} candidates and the control, over {search.folds} folds and "
            f"{counted(search.repeats, 'repeat')}, need up to {fits:,} fits, and the limit is "
            f"{limits.max_study_fits:,} (DITHER_MAX_STUDY_FITS). Try fewer of any of these.",
        )
    return search


def searched_sites(search: SearchSpec) -> Sequence[str]:
    """The sites and groups to try. Those that a network lacks have no `members`."""
    labels = ["labels"] if set(search.kinds or []).intersection(LABEL_KINDS) else []
    return search.sites or [*DEFAULT_SITES, *labels]


def _check_data(search: SearchSpec, data: DataPlan, findings: Findings) -> None:
    task = data.interface.task
    if search.metric not in METRICS[task]:
        findings.refuse(
            "/search/metric",
            f"{search.metric!r} does not measure {task}. Choose from {listed(METRICS[task])}.",
        )
    if not data.rows.validation:
        findings.refuse(
            "/data/split/validation",
            "A study needs validation rows, on which every fit stops early. Use a share such "
            "as 0.15.",
        )
    if search.folds > data.most_folds:
        findings.refuse(
            "/search/folds",
            f"{search.folds} folds are too many: with groups and identical rows kept together, "
            f"{counted(data.rows.train, 'training row')} can fill at most {data.most_folds}.",
        )


def _explicit(search: SearchSpec, check: SiteCheck) -> SearchSpec:
    for field in ("sites", "stddevs", "kinds"):
        if getattr(search, field):
            check.findings.refuse(
                f"/search/{field}",
                f"`candidates` says exactly what to try, so `{field}` would have no effect. "
                "Give one or the other.",
            )
    candidates = [
        check.placements(candidate, f"/search/candidates/{index}")
        for index, candidate in enumerate(search.candidates or [])
    ]
    if not any(candidates):
        check.findings.refuse(
            "/search/candidates",
            "No candidate has any noise, so there is nothing to compare with the control. "
            'Add one, such as [{"at": "input", "stddev": 0.1}].',
        )
    return search.model_copy(update={"candidates": candidates})


def _check_kinds(search: SearchSpec, check: SiteCheck) -> None:
    sites, findings = searched_sites(search), check.findings
    for index, kind in enumerate(search.kinds or []):
        if kind in LABEL_KINDS and not search.sites:
            check.name("labels", f"/search/kinds/{index}")
        if not any(suits(site, kind) for site in sites):
            needed = "labels" if suits("labels", kind) else "input"
            findings.refuse(
                f"/search/kinds/{index}",
                f"{kind!r} noise suits none of the sites {listed(sites)}. Add one that it suits, "
                f"such as {needed!r}, to `sites`.",
            )
    for index, site in enumerate(search.sites or []):
        if not _kinds(search, site):
            findings.refuse(
                f"/search/sites/{index}",
                f"{site!r} takes {listed(kinds_at(site))} noise, which `kinds` does not list.",
            )
    rated = [kind for site in sites for kind in _kinds(search, site) if kind in RATE_KINDS]
    for index, strength in enumerate(search.stddevs or []):
        if rated and strength >= 1:
            findings.refuse(
                f"/search/stddevs/{index}",
                f"{strength:g} would be the rate of {rated[0]!r} noise, and must be below 1.",
            )


def _kinds(search: SearchSpec, site: str) -> list[Kind]:
    return [kind for kind in search.kinds or kinds_at(site)[:1] if suits(site, kind)]


def _count_candidates(search: SearchSpec, sites: Sequence[Site]) -> int:
    tried = {site for name in searched_sites(search) for site in members(sites, name)}
    strengths = len(search.stddevs) if search.stddevs else _LADDER
    return strengths * sum(len(_kinds(search, site)) for site in tried)
