"""Learning from experience (Nagel and Xu): what the models say, and what the data do."""

from __future__ import annotations

from backtest import Report, Suite
from backtest.extending import Request
from strategies.suites.learning import evidence, power, theory


def build(request: Request) -> Report:
    options = request.options
    data = evidence.findings(request)
    models = theory.findings(options["years"], options["seed"])
    trials = power.findings(options["samples"], options["seed"])
    *sections, settings = data.sections
    return Report(
        data.title,
        [*data.answer, *models.answer, *trials.answer],
        [*sections, *models.sections, *trials.sections, settings],
        [*data.cautions, *models.cautions],
    )


suite = Suite(
    "learning",
    "Experienced growth as a predictor, the learning economies' closed forms, and test power.",
    build,
    {
        "start": "1947-01", "end": None, "cost": 0.0, "gain": 0.018, "survey": None,
        "draws": 2000, "years": 10_000, "samples": 500, "seed": 0,
    },
)  # fmt: skip
