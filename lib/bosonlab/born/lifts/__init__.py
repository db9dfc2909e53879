"""Lifts: ways to pick, for each row, an outcome that is read as it. To add one, write a file and list it here."""

from bosonlab.born.lifts.base import Lift
from bosonlab.born.lifts.deterministic import Deterministic
from bosonlab.born.lifts.guided import Guided
from bosonlab.born.lifts.stochastic import Stochastic

LIFTS: dict[str, Lift] = {"deterministic": Deterministic(), "stochastic": Stochastic(), "guided": Guided()}
