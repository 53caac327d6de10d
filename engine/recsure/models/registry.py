"""The built-in recommenders by name. A file in this package adds one by marking its class with `@register`."""

import pkgutil
from importlib import import_module
from typing import Any

from recsure import models
from recsure.models.base import Model

type Catalogue = dict[str, type[Model[Any]]]

_REGISTERED: Catalogue = {}


def register[M: type[Model[Any]]](model: M) -> M:
    _REGISTERED[model.name] = model
    return model


def registered() -> Catalogue:
    """Every model, in the order of their names."""
    for module in pkgutil.walk_packages(models.__path__, f"{models.__name__}."):
        import_module(module.name)
    return dict(sorted(_REGISTERED.items()))


def find(name: str) -> type[Model[Any]] | None:
    """The model of this name. If it is loaded already, the others are not imported."""
    return _REGISTERED.get(name) or registered().get(name)
