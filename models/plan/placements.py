"""Checking placements against a network's sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from models.plan.findings import Findings
from models.plan.sites import kinds_at, suits
from models.plan.types import Site
from models.spec.noise import ADDITIVE_KINDS, RATE_KINDS, Placement
from models.wording import listed

_ONLY_CATEGORIES = (
    "falls on numeric features, and every feature here is a category. Try 'hidden' instead."
)
_ABSENT = {
    "input": f"Input noise {_ONLY_CATEGORIES}",
    "dataset": f"The noise of dataset copies {_ONLY_CATEGORIES}",
    "labels": "Label noise needs classes, and this is regression. Try 'output' instead.",
    "hidden": "The model has no hidden layer. Add one, or try 'input' or 'output'.",
    "hidden.pre_activation": "No hidden dense or convolutional layer has an activation to go "
    "before. Try 'hidden', or a layer's name.",
    "pooling": "The model has no pooling layer. Try 'hidden', or a layer's name.",
}


@dataclass(frozen=True)
class SiteCheck:
    """`sites` is None when other mistakes have left the network unknown."""

    sites: Sequence[Site] | None
    findings: Findings

    @cached_property
    def _known(self) -> list[str]:
        """Sites and groups, with the plainest names first."""
        names = (name for site in self.sites or [] for name in (site.name, site.group) if name)
        return sorted(dict.fromkeys(names), key=lambda name: "." in name)

    def name(self, name: str, pointer: str) -> bool:
        """Whether `name` is a site, or a group that has some."""
        if self.sites is None or name in self._known:
            return True
        names = self._known
        layer, _, suffix = name.partition(".")
        if name in _ABSENT:
            self.findings.refuse(pointer, _ABSENT[name])
        elif f"{name}.pre_activation" in names:
            self.findings.refuse(
                pointer,
                f"Noise after the final activation of {name!r} would not leave probabilities. "
                "Use 'output', which is just before it.",
            )
        elif layer in names and layer != "input" and suffix in ("pre_activation", "weights"):
            owners = {"pre_activation": "dense and convolutional", "weights": "weighted"}[suffix]
            self.findings.refuse(
                pointer, f"Only {owners} layers have a .{suffix} site. Use {layer!r} instead."
            )
        else:
            self.findings.refuse_unknown(pointer, name, "site", names)
        return False

    def placements(self, placements: Sequence[Placement], pointer: str) -> list[Placement]:
        """The placements, with their defaults filled in."""
        return [self._placement(each, f"{pointer}/{i}") for i, each in enumerate(placements)]

    def _placement(self, placement: Placement, pointer: str) -> Placement:
        at, kind = placement.at, placement.kind
        if self.name(at, f"{pointer}/at") and not suits(at, kind):
            self.findings.refuse(
                f"{pointer}/kind",
                f"{kind!r} noise cannot go at {at!r}, which takes {listed(kinds_at(at))}.",
            )
        else:
            self._strength(placement, pointer)
        if placement.relative and (kind not in ADDITIVE_KINDS or at in ("gradients", "labels")):
            self.findings.refuse(
                f"{pointer}/relative",
                f"{kind!r} noise at {at!r} cannot be relative. Only {listed(ADDITIVE_KINDS)} "
                "noise on inputs, activations or weights can.",
            )
        if at == "dataset":
            return placement.model_copy(update={"copies": placement.copies or 1})
        if placement.copies:
            self.findings.refuse(
                f"{pointer}/copies", f"Only noise at 'dataset' makes copies, and this is at {at!r}."
            )
        return placement

    def _strength(self, placement: Placement, pointer: str) -> None:
        needed, other = ("rate", "stddev") if placement.kind in RATE_KINDS else ("stddev", "rate")
        if getattr(placement, other) is not None:
            self.findings.refuse(
                f"{pointer}/{other}", f"{placement.kind!r} noise takes `{needed}`, not `{other}`."
            )
        elif getattr(placement, needed) is None:
            self.findings.refuse(
                f"{pointer}/{needed}", f"{placement.kind!r} noise needs a `{needed}`, such as 0.1."
            )
