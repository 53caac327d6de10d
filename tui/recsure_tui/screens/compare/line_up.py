"""Changing a comparison's line-up, and the dialogs that add a candidate and edit one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from textual.app import App

from recsure.errors import InputError
from recsure.models import KnnSettings
from recsure.settings import Setting, shown
from recsure_tui.screens.dialogs import Choice
from recsure_tui.screens.form import Form
from recsure_tui.session import Session
lazy from recsure.evaluation import SKYLINES, Candidate
lazy from recsure.models import Spec, registered

type Then = Callable[[Candidate], None]

LIMIT = "max_dislike"
RUN_FIELDS = {
    "name": "What to call it in the table.",
    "file": "Columns user, item, and rank or score; or TREC's layout.",
}


def replaced(line_up: Sequence[Candidate], old: Candidate | None, new: Candidate | None) -> list[Candidate]:
    """After adding, swapping or removing one. Names stay unique."""
    if new is None:
        return [each for each in line_up if each is not old]
    kept = [new if each is old else each for each in line_up if each is old or each.name != new.name]
    return kept if old else [*kept, new]


def specs_of(line_up: Sequence[Candidate]) -> tuple[str, ...]:
    return tuple(each.name for each in line_up if each.spec)


def from_specs(specs: Sequence[str], complain: Callable[[str], None]) -> list[Candidate]:
    """A remembered SPEC may no longer be valid, and costs no other."""
    line_up = []
    for spec in specs:
        try:
            line_up.append(Candidate.of(spec))
        except InputError as error:
            complain(f"Left out of the comparison: {error}")
    return line_up


def as_option(candidate: Candidate) -> list[str]:
    return ["--run", f"{candidate.name}={candidate.run.data!s}"] if candidate.run else ["-r", candidate.name]


def add_candidate(app: App[Any], session: Session, then: Then) -> None:
    choices: dict[str, Callable[[], None]] = {
        f"{name:13}{model.description}": partial(_edit_spec, app, session, Spec(name, model), then)
        for name, model in (registered() | SKYLINES).items()
    }
    choices["Your own model, by its dotted name"] = partial(
        _edit_spec, app, session, Spec("my_module.MyModel", None), then
    )
    choices["A run: lists from a file"] = partial(_edit_run, app, session, {"name": "mine"}, then)
    app.push_screen(Choice("Add", "", choices), lambda edit: edit() if edit else None)


def edit_candidate(app: App[Any], session: Session, old: Candidate, then: Then) -> None:
    if old.run:
        _edit_run(app, session, {"name": old.name, "file": old.run.data}, then)
    elif old.spec:
        _edit_spec(app, session, old.spec, then)


def _edit_spec(app: App[Any], session: Session, spec: Spec, then: Then) -> None:
    def checked(source: Spec | str) -> Candidate:
        (candidate := Candidate.of(source)).build(session.predicting)
        return candidate

    if spec.model is None:
        help = "A class in an importable module, as my_module.MyModel:k=3,max-dislike=0.1."
        _ask(app, Form.asking("Your own model", "spec", help, str(spec), checked), then)
        return
    settings = spec.build(session.predicting).settings
    fields = {name: setting for name, setting in settings.declared.items() if name not in ("preset", LIMIT)}

    def accept(filled: dict[str, str]) -> Candidate:
        """The SPEC names only what differs from the model's usual settings."""
        limit = filled.pop(LIMIT, None)
        bare = replace(spec, parameters={name: spec.parameters[name] for name in spec.parameters.keys() - fields})
        usual = bare.build(session.predicting).settings
        edited = {name: text for name, text in filled.items() if text != shown(getattr(settings, name))}
        kept = {name: value for name, value in spec.parameters.items() if name in filled}
        typed = bare.changed(**kept | edited).parameters
        unusual = {name: value for name, value in typed.items() if value != getattr(usual, name)}
        return checked(bare.changed(**unusual, max_dislike=limit))

    can_limit = spec.name not in SKYLINES and session.ratings is not None and session.ratings.feedback != "clicks"
    if asked := fields | ({LIMIT: KnnSettings.declared[LIMIT]} if can_limit else {}):
        _ask(app, Form(spec.name, asked, {**settings.values(), LIMIT: spec.max_dislike}, accept), then)
    else:
        then(Candidate.of(spec))


def _edit_run(app: App[Any], session: Session, values: dict[str, Any], then: Then) -> None:
    def accept(filled: dict[str, str]) -> Candidate:
        if session.protocol.test is None:
            raise InputError("a run needs test ratings that its model did not train on: name their file with p first")
        if len(filled) < 2 or "=" in filled["name"]:
            raise InputError("give both a name, without =, and a file")
        return Candidate.of_run(filled["name"], filled["file"], has_test=True)

    fields = {name: Setting(None, help, str, "text") for name, help in RUN_FIELDS.items()}
    _ask(app, Form("A run", fields, values, accept), then)


def _ask(app: App[Any], form: Form[Candidate], then: Then) -> None:
    app.push_screen(form, lambda new: then(new) if new else None)
