"""Placements: noise of some kind and strength at a site."""

from typing import Literal

from pydantic import Field

from models.spec.base import NonNegative, Share, Spec
from models.values import absent

Kind = Literal["gaussian", "multiplicative", "uniform", "dropout", "flip", "smooth"]
LABEL_KINDS: tuple[Kind, ...] = ("flip", "smooth")
RATE_KINDS: tuple[Kind, ...] = ("dropout", *LABEL_KINDS)
ADDITIVE_KINDS: tuple[Kind, ...] = ("gaussian", "uniform")


class Placement(Spec):
    at: str = Field(max_length=100, description="A site, or a group of sites.")
    kind: Kind = "gaussian"
    stddev: NonNegative | None = Field(default=None, exclude_if=absent)
    rate: Share | None = Field(default=None, exclude_if=absent)
    relative: bool = Field(
        default=False, description="Measure `stddev` in units of the site's own deviation."
    )
    copies: int | None = Field(
        default=None, ge=1, le=1000, exclude_if=absent, description="For `dataset` only."
    )

    @property
    def strength(self) -> float:
        return (self.rate if self.kind in RATE_KINDS else self.stddev) or 0.0

    def with_strength(self, strength: float) -> Placement:
        return self.model_copy(update={"rate" if self.kind in RATE_KINDS else "stddev": strength})
