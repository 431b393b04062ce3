"""A diary of cloudy mornings and rainy days: the counts from which the lesson's first probabilities are read."""

from dataclasses import dataclass

from mlabel_core.teaching.bayes.table import BayesTable, either, share

WEATHER = ("rain", "dry")


@dataclass(frozen=True)
class Diary:
    """Numbers of days. Each probability is None where it would be a share of no days."""

    rain_cloudy: int
    rain_clear: int
    dry_cloudy: int
    dry_clear: int

    @property
    def rain(self) -> int:
        return self.rain_cloudy + self.rain_clear

    @property
    def dry(self) -> int:
        return self.dry_cloudy + self.dry_clear

    @property
    def cloudy(self) -> int:
        return self.rain_cloudy + self.dry_cloudy

    @property
    def days(self) -> int:
        return self.rain + self.dry

    @property
    def p_rain(self) -> float | None:
        return share(self.rain, self.days)

    @property
    def p_cloudy(self) -> float | None:
        return share(self.cloudy, self.days)

    @property
    def p_rain_and_cloudy(self) -> float | None:
        return share(self.rain_cloudy, self.days)

    @property
    def p_cloudy_given_rain(self) -> float | None:
        return share(self.rain_cloudy, self.rain)

    @property
    def p_rain_given_cloudy(self) -> float | None:
        return share(self.rain_cloudy, self.cloudy)

    @property
    def is_independent(self) -> bool:
        return self.rain_cloudy * self.days == self.rain * self.cloudy

    @property
    def table(self) -> BayesTable:
        likelihood = (self.p_cloudy_given_rain or 0.0, share(self.dry_cloudy, self.dry) or 0.0)
        return either(WEATHER, self.p_rain or 0.0, likelihood)
