"""A SPEC such as `ub:similarity=jaccard,k=40`: parsed once into typed values, and built into a model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

from recsure.errors import InputError, as_parameter, respelled
from recsure.models.base import Model, spec_text
from recsure.models.knn.settings import KnnSettings
from recsure.models.own import imported, is_model, literal
from recsure.models.registry import Catalogue, find, registered
from recsure.settings import Settings


@dataclass(frozen=True)
class Spec:
    """A recommender by name. `model` is None for the dotted name of a user's own."""

    name: str
    model: type[Model[Any]] | None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    max_dislike: float | None = None  # every SPEC takes it, and a Pipeline applies it

    @classmethod
    def parse(cls, text: str, others: Catalogue | None = None) -> Self:
        """`others` are accepted besides the registered models."""
        name, parameters = split_spec(text)
        if "." in name:
            with _naming(text):
                return cls(name, None).changed(**parameters)
        if (model := (others or {}).get(name.lower()) or find(name.lower())) is None:
            known = ", ".join(registered() | (others or {}))
            raise InputError(f"unknown recommender {name!r}; use {known}, or your own as my_module.MyModel")
        with _naming(text):
            return cls(model.name, model).changed(**parameters)

    def __str__(self) -> str:
        return spec_text(
            self.name, {**self.parameters, **({} if self.max_dislike is None else {"max_dislike": self.max_dislike})}
        )

    def changed(self, **parameters: Any) -> Self:
        """A copy with these parameters, which may be typed text."""
        limit = KnnSettings(max_dislike=parameters.pop("max_dislike", self.max_dislike)).max_dislike
        if self.model is None:
            typed = {name: literal(value) for name, value in {**self.parameters, **parameters}.items()}
        else:
            typed = dict(self.model.settings_type(**{**self.parameters, **parameters}).given)
        return replace(self, parameters=typed, max_dislike=limit)

    def inherited(self, options: Settings) -> dict[str, Any]:
        """Those of a request's options that this recommender takes, and that its parameters do not override."""
        if self.model is None:
            return {}
        taken = self.model.inherited(options.given, self.parameters)
        return {name: value for name, value in taken.items() if name not in self.parameters}

    def build(self, options: Settings | None = None) -> Any:
        """An unfitted model."""
        if self.model is None:
            if not is_model(own := imported(self.name, self.parameters)):
                raise InputError(f"{self.name} is not a recommender: it needs the method fit, and rank or estimate")
            return own
        with _naming(str(self)):
            return self.model(**self.inherited(options or Settings()), **self.parameters)


@contextmanager
def _naming(spec: str) -> Iterator[None]:
    """An error about a SPEC quotes it, and spells its parameters as a SPEC does."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{spec}: {respelled(str(error), as_parameter)}") from None


def split_spec(text: str) -> tuple[str, dict[str, str]]:
    """The name, and the parameters as text."""
    name, _, rest = text.partition(":")
    parameters: dict[str, str] = {}
    for part in filter(str.strip, rest.split(",")):
        key, equals, value = (each.strip() for each in part.partition("="))
        if not (key and equals) or key.replace("-", "_") in parameters:
            raise InputError(f"{text}: write each parameter once, as name=value; for example knn:k=50,shrink=10")
        parameters[key.replace("-", "_")] = value
    return name.strip(), parameters
