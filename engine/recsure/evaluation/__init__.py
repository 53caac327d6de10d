"""Experiments on held-out ratings, and what a file holds. Only this layer sees test ratings."""

lazy from recsure.evaluation.candidates import Candidate, default_line_up
lazy from recsure.evaluation.comparison import Comparison, Interrupted
lazy from recsure.evaluation.experiment import Experiment
lazy from recsure.evaluation.folds import Split
lazy from recsure.evaluation.mistakes import Mistakes
lazy from recsure.evaluation.oracles import SKYLINES
lazy from recsure.evaluation.protocol import Protocol, SplitSettings
lazy from recsure.evaluation.results import Result, winners
lazy from recsure.evaluation.standings import Standings
lazy from recsure.evaluation.studies import Study
lazy from recsure.evaluation.study_views import Findings, study_table

__all__ = [
    "SKYLINES",
    "Candidate",
    "Comparison",
    "Experiment",
    "Findings",
    "Interrupted",
    "Mistakes",
    "Protocol",
    "Result",
    "Split",
    "SplitSettings",
    "Standings",
    "Study",
    "default_line_up",
    "study_table",
    "winners",
]
