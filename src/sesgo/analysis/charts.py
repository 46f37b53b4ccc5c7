"""The scales of a report's charts. The template draws them."""

import math
from dataclasses import dataclass

from sesgo.analysis.census import Census
from sesgo.analysis.prevalence import GroupRates, count_groups

FEW = 30
"""A rate from fewer posts than this is drawn pale, and does not stretch the axis."""


@dataclass(frozen=True)
class RateChart:
    rows: list[GroupRates]

    @property
    def top(self) -> float:
        """The round rate at which the axis ends."""
        steady = [row for row in self.rows if row.posts >= FEW] or self.rows
        rates = [max(row.flag_rate, row.prevalence.value if row.prevalence else 0) for row in steady]
        # One vague interval should not flatten every bar; it runs off the axis instead.
        highs = [min(row.prevalence.high, 2 * max(rates)) for row in steady if row.prevalence]
        highest = max([0.01, *rates, *highs])
        unit = 10.0 ** math.floor(math.log10(highest))
        return next(step * unit for step in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if step * unit >= highest)

    @property
    def has_few(self) -> bool:
        return any(0 < row.posts < FEW for row in self.rows)


@dataclass(frozen=True)
class TimeChart(RateChart):
    column: str
    unit: str
    undated: int

    @property
    def ticks(self) -> list[int]:
        """The periods that are named under the axis."""
        step = math.ceil(len(self.rows) / 6)
        return list(range(step // 2, len(self.rows), step))


def time_chart(census: Census) -> TimeChart | None:
    if not census.timeline:
        return None
    unit = census.timeline.fitting_unit()
    *periods, undated = count_groups(census, census.timeline.periods(unit))
    return TimeChart(periods, census.timeline.column, unit, undated.posts)
