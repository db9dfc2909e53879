"""The score card of the Train view."""

import asyncio
from typing import Any

from bosonlab.plots.scores import correlations, marginals, score_curves
from bosonlab_app.cards import Card, Figure, Table
from bosonlab_app.parts import Text, column, row

_TILE_COLUMNS = {"interference": "interference in outcomes", "interference_in_rows": "interference in bits"}


class ScoreCard:
    """The `verdict` card, and the `details` that go under it."""

    def __init__(self) -> None:
        self._words = Text()
        self.verdict, self.details = Card("Verdict", self._words), column()
        self._ranking = Table("Scores", "On rows that no method saw. MMD² is a distance: lower is better.")
        self._figures = {
            score_curves: Figure("Scores by bandwidth", "Heavier words compare more bits at once."),
            marginals: Figure("Single bits", "One dot a bit. A perfect model has them all on the diagonal."),
            correlations: Figure("Pairs of bits", "A perfect model mirrors the test rows across the diagonal."),
        }
        self._tiles = Table(
            "Tiles",
            "A tile is one circuit. Acceptance is the share of its shots that are kept, and interference "
            "its distance from the same tile with distinguishable photons.",
        )
        self.clear()

    def clear(self, reason: str = "") -> None:
        """Take the score away, and say why."""
        self.details.visible, self.verdict.visible = False, bool(reason)
        self._words.show(reason, "caption")

    async def show(self, score: Any, caveat: str = "") -> None:
        """Draw a Score."""
        self._ranking.show(score.summary())
        self._tiles.show(score.tiles.rename(columns=_TILE_COLUMNS).round(4))
        if not self.details.objects:  # only now, so that the view opens sooner
            self.details.objects = [row(self._ranking, *self._figures.values(), least=440, most=2), self._tiles]
        self._words.show(f"{score.verdict} {caveat}".strip())
        self.details.visible = self.verdict.visible = True
        for draw, card in self._figures.items():
            card.show(draw(score))
            await asyncio.sleep(0.02)  # others may be served between figures
