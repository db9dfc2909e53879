"""The score card, and its verdict in plain words."""

from dataclasses import dataclass
from html import escape
from textwrap import fill

import numpy as np
import pandas as pd

from bosonlab._text import duration
from bosonlab.born.mmd import Discrepancy
from bosonlab.born.model import Model

MODEL, TWIN, FLOOR = "model", "classical twin", "training rows"
_CLEAR = 2  # standard errors that make a difference count


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """What `score` found. NaN marks a figure that is out of reach or does not apply.

    - `table`: for each method, `mmd2` at word weight `weight` with its `standard_error`, the exact
      `log_likelihood` of a test row, the share of samples `copied` from the training rows, and their mean
      distance in bits from the `nearest` one. `test_copied` and `test_nearest` are the test rows' own figures.
    - `mmd`: the same MMD² at each word weight.
    - `tiles`: each tile's `acceptance`, and its total variation from itself with distinguishable photons, among
      outcomes (`interference`) and among bits (`interference_in_rows`). Large tiles give lower bounds.
    - `marginals`, `correlations`: of the bits, for the data and the model.
    - `left_out`: each baseline that is missing, with the reason.
    """

    verdict: str
    table: pd.DataFrame
    mmd: pd.DataFrame
    tiles: pd.DataFrame
    marginals: pd.DataFrame
    correlations: dict[str, np.ndarray]
    weight: float
    test_copied: float
    test_nearest: float
    left_out: dict[str, str]

    def summary(self) -> pd.DataFrame:
        """Return `table` as text for people to read, best method first."""
        table = self.table.sort_values("mmd2")
        errors = [f"{1e3 * row.mmd2:.3f} ± {1e3 * row.standard_error:.3f}" for row in table.itertuples()]
        columns = {
            "method": table.method,
            f"test MMD² × 1000 (word weight {self.weight:g})": errors,
            "log-likelihood": table.log_likelihood.map("{:.3f}".format, na_action="ignore"),
            "copied rows": table.copied.map("{:.1%}".format, na_action="ignore"),
            "bits from a training row": table.nearest.map("{:.2f}".format, na_action="ignore"),
        }
        return pd.DataFrame(columns).dropna(axis=1, how="all").fillna("–").reset_index(drop=True)

    def _tile_line(self) -> str:
        def span(column: str) -> str:
            ends = self.tiles[column].min(), self.tiles[column].max()
            return "unknown" if np.isnan(ends[0]) else " to ".join(dict.fromkeys(f"{end:.2g}" for end in ends))

        return (
            f"Tiles: {len(self.tiles)}. Acceptance: {span('acceptance')}. Distance from the same tile with "
            f"distinguishable photons: {span('interference')} in outcomes, {span('interference_in_rows')} in bits."
        )

    def __repr__(self) -> str:
        return "\n\n".join(
            [self.summary().to_string(index=False), fill(self._tile_line(), 100), fill(self.verdict, 100)]
        )

    def _repr_html_(self) -> str:
        return f"{self.summary().to_html(index=False)}<p>{self._tile_line()}</p><p>{escape(self.verdict)}</p>"


def write_verdict(
    model: Model,
    gaps: dict[str, Discrepancy],
    table: pd.DataFrame,
    test: pd.Series,
    seconds_a_row: float,
    sampled: bool,
    left_out: dict[str, str],
) -> str:
    """Return the verdict. `gaps` holds each method's MMD², and `test` the test rows' novelty."""

    def lead(name: str) -> float:
        difference = gaps[name] - gaps[MODEL]
        return float(difference.value[0] / max(difference.standard_error[0], 1e-300))

    rivals = [name for name in gaps if name not in (MODEL, TWIN, FLOOR)]
    outcomes = {
        "loses to": [name for name in rivals if lead(name) < -_CLEAR],
        "beats": [name for name in rivals if lead(name) > _CLEAR],
        "is level with": [name for name in rivals if abs(lead(name)) <= _CLEAR],
    }
    clauses = [f"{verb} {_listed(names)}" for verb, names in outcomes.items() if names]
    sentences = [f"On test MMD², the model {'; it '.join(clauses)}."] if clauses else []
    likelihoods = table.log_likelihood.drop([TWIN], errors="ignore")
    if likelihoods[MODEL] == -np.inf:
        sentences.append("Some test rows are impossible under the model.")
    elif likelihoods[MODEL] < likelihoods.max():
        sentences.append(f"On log-likelihood it loses to {_listed([likelihoods.idxmax()])}.")
    if TWIN in gaps and lead(TWIN) > _CLEAR + 1:
        sentences.append(f"Interference helped: the model beats its classical twin by {lead(TWIN):.0f} error bars.")
    elif TWIN in gaps:
        result = "does better" if lead(TWIN) < -_CLEAR else "does as well, within the error bars"
        sentences.append(f"Interference added nothing: the classical twin, whose photons do not interfere, {result}.")
    if model.made.get("patterns") == "from the data":
        sentences.append("The patterns were chosen classically from the data, and much of the skill lies in them.")
    copied, nearest = table.copied[MODEL], table.nearest[MODEL]
    if copied > test.copied + 0.1:
        sentences.append(
            f"It memorises: {copied:.0%} of its rows are training rows, against {test.copied:.0%} of test rows."
        )
    elif nearest < 0.8 * test.nearest - 0.1:
        sentences.append(
            f"Its rows stay closer to the training rows than new rows do: {nearest:.1f} bits from the nearest, "
            f"against {test.nearest:.1f}."
        )
    time = duration(1000 * seconds_a_row)
    sentences.append(
        f"This computer simulates 1,000 rows in {time}, so there is no quantum advantage."
        if sampled
        else f"A laptop would need roughly {time} for 1,000 rows, so it was scored from its parities alone."
    )
    for reason in dict.fromkeys(left_out.values()):
        names = _listed([name for name in left_out if left_out[name] == reason])
        sentences.append(f"Left out: {names} ({reason.rstrip('.')}).")
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    *others, last = [f"the {name}" if name in ("RBM", TWIN, FLOOR) else name for name in names]
    return f"{', '.join(others)} and {last}" if others else last
