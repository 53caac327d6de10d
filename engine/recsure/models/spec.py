"""From a SPEC such as `ub:similarity=jaccard,k=40` to a model, and from a model to a fresh copy."""

import ast
import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from recsure.errors import InputError
from recsure.models.base import Model, Recommender
from recsure.models.registry import Catalogue, registered
from recsure.pipeline import UserKNN

RECOMMENDERS = {}


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    name, _, rest = spec.partition(":")
    parameters: dict[str, str] = {}
    for part in filter(str.strip, rest.split(",")):
        key, equals, value = (each.strip() for each in part.partition("="))
        if not (key and equals) or key.replace("-", "_") in parameters:
            raise InputError(f"{spec}: write each parameter once, as name=value; for example knn:k=50,shrink=10")
        parameters[key.replace("-", "_")] = value
    return name.strip(), parameters


def recommender(spec: str, defaults: Mapping[str, Any] | None = None, known: Catalogue = RECOMMENDERS) -> Recommender:
    """`defaults` are kNN's settings; of those, other models take only the seed. The SPEC overrides them."""
    RECOMMENDERS.update(registered(), knn=UserKNN)
    name, parameters = split_spec(spec)
    if "." in name:
        model = imported(name, parameters)
        if not isinstance(model, Recommender):
            raise InputError(f"{name} is not a recommender: it needs the methods fit and rank")
        return model
    if (kind := known.get(name.lower())) is None:
        raise InputError(f"unknown recommender {name!r}; use {', '.join(known)}, or your own as my_module.MyModel")
    taken = kind.settings_type.declared.keys() & ((defaults or {}).keys() if kind is UserKNN else {"seed"})
    given = {key: value for key, value in (defaults or {}).items() if key in taken}
    if "preset" in parameters:
        given = {key: value for key, value in given.items() if key not in ("k", "shrink", "min_overlap")}
    try:
        return kind(**kind.settings_type(**given | parameters).values())  # type: ignore[return-value]
    except InputError as error:
        raise InputError(f"{spec}: {error}") from None


def imported(name: str, parameters: Mapping[str, str]) -> Any:
    """The user's own object by its dotted name; a class or function is called with the parameters."""
    module, _, attribute = name.rpartition(".")
    if "" not in sys.path:
        sys.path.append("")  # the working folder, last, so that nothing in it can shadow an installed package
    try:
        found = getattr(import_module(module), attribute)
        return (
            found(**{key: _literal(value) for key, value in parameters.items()})
            if callable(found) or parameters
            else found
        )
    except Exception as error:
        raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from error


def _literal(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return text


def fresh(model: Any) -> Any:
    """An unfitted model like this one. A user's is built again from its constructor's arguments, as scikit-learn
    does, because a copy would carry over what it has learned."""
    if isinstance(model, Model):
        return model.unfitted()
    if inspect.isclass(model) or not isinstance(model, Recommender):
        return model()
    arguments: dict[str, Any] = {}
    for name, parameter in inspect.signature(type(model)).parameters.items():
        if not (kept := [each for each in (name, f"_{name}") if hasattr(model, each)]):
            raise InputError(
                f"cannot make a fresh {type(model).__name__} for each fold: keep its argument {name!r} as "
                f"self.{name}, or pass a function that builds the model"
            )
        value = getattr(model, kept[0])
        value = fresh(value) if isinstance(value, Recommender) and not inspect.isclass(value) else value
        arguments |= value if parameter.kind is parameter.VAR_KEYWORD else {name: value}
    return type(model)(**arguments)


def knn_and_ranker(spec: str | None, knn: Mapping[str, Any]) -> tuple[UserKNN, Recommender | None]:
    """To recommend by a SPEC: the kNN that gives the figures and, unless that ranks too, the model that does."""
    model = recommender(spec or "knn", knn)
    return (model, None) if isinstance(model, UserKNN) else (UserKNN(**knn), model)
