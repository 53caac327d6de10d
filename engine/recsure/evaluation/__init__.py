"""Experiments on held-out ratings, and what a file holds. Only this layer sees test ratings."""

lazy from recsure.evaluation.candidates import Candidate, default_line_up
lazy from recsure.evaluation.comparison import Comparison, Interrupted, as_report, decisions
lazy from recsure.evaluation.experiment import Experiment
lazy from recsure.evaluation.folds import Split
lazy from recsure.evaluation.gate import check_measurable, requirements
lazy from recsure.evaluation.list_studies import grouped, hit_summary, safe_limits
lazy from recsure.evaluation.mistakes import Mistakes
lazy from recsure.evaluation.oracles import SKYLINES
lazy from recsure.evaluation.protocol import Protocol, SplitSettings
lazy from recsure.evaluation.rehearsal import Rehearsal
lazy from recsure.evaluation.results import Result, winners
lazy from recsure.evaluation.segments import BUILT_IN, SMALL
lazy from recsure.evaluation.standings import Standings
lazy from recsure.evaluation.studies import Study, poor_predictors
lazy from recsure.evaluation.study_views import Findings, study_table
lazy from recsure.io.attributes import load_attributes

__all__ = [
    "BUILT_IN",
    "SKYLINES",
    "SMALL",
    "Candidate",
    "Comparison",
    "Experiment",
    "Findings",
    "Interrupted",
    "Mistakes",
    "Protocol",
    "Rehearsal",
    "Result",
    "Split",
    "SplitSettings",
    "Standings",
    "Study",
    "as_report",
    "check_measurable",
    "decisions",
    "default_line_up",
    "grouped",
    "hit_summary",
    "load_attributes",
    "poor_predictors",
    "requirements",
    "safe_limits",
    "study_table",
    "winners",
]
