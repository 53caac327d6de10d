"""Who takes part in a comparison, and the dialogs that add and edit them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from textual.app import App

from recsure.errors import InputError
from recsure.evaluation.protocol import Protocol
from recsure.models.knn.settings import KnnSettings
from recsure.settings import Setting, shown, spelled
from recsure_tui.screens.dialogs import Choice
from recsure_tui.screens.form import Form
from recsure_tui.session import Session
lazy from recsure.evaluation.candidates import COMPARABLE, Candidate, entry, run_entry
lazy from recsure.evaluation.experiment import evaluate
lazy from recsure.evaluation.folds import Split
lazy from recsure.evaluation.results import Result
lazy from recsure.models.spec import recommender, split_spec

KINDS = {
    "wary": "item-to-item; learns from dislikes",
    "knn": "user kNN with reliability",
    "ub": "the poster's user-based ranker",
    "ib": "the poster's item-based ranker",
    "hkv": "matrix factorisation by least squares",
    "bpr": "matrix factorisation by pairwise ranking",
    "pop": "the most rated items",
    "random": "any items",
    "skyline": "the best possible lists",
    "anti-skyline": "the worst possible lists",
}


@dataclass(frozen=True)
class Contender:
    """A SPEC, or the name of a run and its file."""

    name: str
    file: str | None = None

    def as_option(self) -> list[str]:
        return ["-r", self.name] if self.file is None else ["--run", f"{self.name}={self.file}"]

    def unscored(self, cutoffs: Sequence[int], failure: str = "") -> Result:
        return Result(Candidate(self.name, NotImplemented), cutoffs, failure=failure)

    def scored(self, trial: Split, knn: KnnSettings, cutoffs: Sequence[int]) -> Result:
        try:
            if self.file is None:
                made = entry(self.name, knn.values() | {"seed": trial.settings.seed})
            else:
                made = run_entry(self.name, self.file, trial.settings.test is not None)
        except InputError as error:
            return self.unscored(cutoffs, str(error))
        return next(evaluate([[made]], trial, cutoffs))[0]


def replaced(line_up: Sequence[Contender], old: Contender | None, new: Contender | None) -> list[Contender]:
    """After adding, swapping or removing one. Names stay unique."""
    if new is None:
        return [each for each in line_up if each != old]
    kept = [new if each == old else each for each in line_up if each == old or each.name != new.name]
    return kept if old else [*kept, new]


def add_contender(app: App[Any], session: Session, then: Callable[[Contender], None]) -> None:
    def chosen(contender: Contender | None) -> None:
        if contender:
            edit_contender(app, session, contender, then, is_new=True)

    choices = {f"{name:13}{words}": Contender(name) for name, words in KINDS.items()}
    choices |= {
        "Your own model, by its dotted name": Contender("my_module.MyModel"),
        "A run: lists from a file": Contender("mine", ""),
    }
    app.push_screen(Choice("Add", "", choices), chosen)


def edit_contender(
    app: App[Any], session: Session, old: Contender, then: Callable[[Contender], None], is_new: bool = False
) -> None:
    knn = session.unordered_knn.values()

    def checked(spec: str) -> Contender:
        entry(spec, knn)
        return Contender(spec)

    form: Form[Contender]
    if old.file is not None:
        form = _run_form(old, session.trial)
    elif (name := split_spec(old.name)[0]) in COMPARABLE:
        plain, now = (vars(recommender(spec, knn, COMPARABLE))["settings"] for spec in (name, old.name))
        fields = {key: setting for key, setting in now.declared.items() if key != "preset"}
        if not fields:
            return then(old) if is_new else None

        def accept(filled: dict[str, str]) -> Contender:
            changed = ",".join(
                f"{spelled(key)}={value}" for key, value in filled.items() if value != shown(getattr(plain, key))
            )
            return checked(f"{name}:{changed}" if changed else name)

        form = Form(name, fields, now.values(), accept)
    else:
        form = Form.asking(
            "Your own model", "spec", "A class in an importable module, as my_module.MyModel:k=3.", old.name, checked
        )
    app.push_screen(form, lambda new: then(new) if new else None)
    return None


def _run_form(old: Contender, settings: Protocol) -> Form[Contender]:
    def accept(filled: dict[str, str]) -> Contender:
        if settings.test is None:
            raise InputError("a run needs test ratings that its model did not train on: name their file with p first")
        if len(filled) < 2 or "=" in filled["name"]:
            raise InputError("give both a name, without =, and a file")
        return Contender(**filled)

    helps = {
        "name": "What to call it in the table.",
        "file": "Columns user, item, and rank or score; or TREC's layout.",
    }
    return Form("A run", {key: Setting(None, help, str, "text") for key, help in helps.items()}, vars(old), accept)
