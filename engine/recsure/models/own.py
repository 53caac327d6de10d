"""A user's own objects: importing one by its dotted name, and building a model again from its arguments."""

import ast
import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from recsure.data.ratings import Ratings
from recsure.errors import CancelledError, InputError
from recsure.models.lists import ranked_lists


def imported(name: str, parameters: Mapping[str, Any]) -> Any:
    """The object of this dotted name. A class or function is called with the parameters."""
    module, _, attribute = name.rpartition(".")
    if "" not in sys.path:
        sys.path.append("")  # the working folder, last, so that nothing in it can shadow an installed package
    try:
        found = getattr(import_module(module), attribute)
        return found(**parameters) if callable(found) or parameters else found
    except Exception as error:
        raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from error


def literal(value: Any) -> Any:
    """Text that is a Python literal becomes its value."""
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(value) if isinstance(value, str) else value
    return value


def is_model(thing: Any) -> bool:
    """Whether this ranks or predicts, and is not a class or function that builds such a model."""
    has_a_job = hasattr(thing, "rank") or hasattr(thing, "estimate")
    return hasattr(thing, "fit") and has_a_job and not inspect.isclass(thing)


def fresh(model: Any) -> Any:
    """An unfitted model like this one, or from this class or function.

    A user's model is built again from its constructor's arguments, as scikit-learn does, because a copy would carry
    over what it has learned.
    """
    if not is_model(model):
        return model()
    if hasattr(model, "unfitted"):
        return model.unfitted()
    arguments: dict[str, Any] = {}
    for name, parameter in inspect.signature(type(model)).parameters.items():
        if not (kept := [each for each in (name, f"_{name}") if hasattr(model, each)]):
            raise InputError(
                f"cannot make a fresh {type(model).__name__} to fit: keep its argument {name!r} as "
                f"self.{name}, or pass a function that builds the model"
            )
        value = getattr(model, kept[0])
        value = fresh(value) if is_model(value) else value
        arguments |= value if parameter.kind is parameter.VAR_KEYWORD else {name: value}
    return type(model)(**arguments)


def fitted_on(model: Any, ratings: Ratings) -> Any:
    """The model, fitted on these ratings. If it may have learned from others, a fresh one is fitted instead."""
    if hasattr(model, "is_fitted_on"):
        return model if model.is_fitted_on(ratings) else model.unfitted().fit(ratings)
    model = fresh(model) if is_ready(model, ratings) else model
    model.fit(ratings)
    return model


def is_ready(model: Any, ratings: Ratings) -> bool:
    """Whether the model is fitted for these ratings. A user's model shows it only by being able to rank."""
    if hasattr(model, "is_fitted_on"):
        return model.is_fitted_on(ratings)
    if not isinstance(ratings, Ratings):
        return False
    try:
        ranked_lists(model, ratings.profiles(np.zeros(1, np.int64)), 1)
    except CancelledError:
        raise
    except Exception:
        return False
    return True
