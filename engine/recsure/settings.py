"""Typed settings, declared once. Options, form fields and SPEC parameters are all made from the declaration."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from recsure.errors import InputError

Parser = Callable[[Any], Any]


@dataclass(frozen=True)
class Setting:
    """`parse` takes typed text or a Python value, and raises ValueError for anything but what is `expected`."""

    default: Any
    help: str
    parse: Parser
    expected: str
    choices: tuple[str, ...] = ()
    metavar: str = "TEXT"


def setting(default: Any, help: str, parse: Parser, expected: str, **details: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(default, help, parse, expected, **details)})


def text(default: str | None, help: str, metavar: str = "TEXT") -> Any:
    return setting(default, help, str, "text", metavar=metavar)


def choice(default: str | None, help: str, choices: Sequence[str]) -> Any:
    def parse(value: Any) -> str:
        return choices[choices.index(str(value).lower())]

    return setting(default, help, parse, f"one of {', '.join(choices)}", choices=tuple(choices))


def flag(help: str) -> Any:
    def parse(value: Any) -> bool:
        return bool(("false", "true").index(str(value).lower()))

    return setting(False, help, parse, "true or false")


def whole(default: int | None, help: str, least: int = 0, most: int | None = None) -> Any:
    def parse(value: Any) -> int:
        if not least <= int(value) == float(value) <= (most or 2**53):
            raise ValueError
        return int(value)

    limits = f"from {least} to {most}" if most else f"of at least {least}"
    return setting(default, help, parse, f"a whole number {limits}", metavar="N")


def number(
    default: float | None, help: str, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> Any:
    """A finite number from low to high, or strictly between them."""

    def parse(value: Any) -> float:
        x = float(value)
        if not (math.isfinite(x) and (low < x < high if strict else low <= x <= high)):
            raise ValueError
        return x

    words = ("above", "below") if strict else ("of at least", "at most")
    limits = [f" {word} {limit:g}" for word, limit in zip(words, (low, high), strict=True) if math.isfinite(limit)]
    return setting(default, help, parse, "a number" + " and".join(limits), metavar="X")


def random_seed() -> Any:
    return whole(0, "Seed of everything random.")


def listed(value: Any) -> list[Any]:
    """The members of a sequence, of comma-separated text, or a lone value."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return list(value) if hasattr(value, "__iter__") else [value]


def spelled(name: str) -> str:
    return name.replace("_", "-")


def shown(value: Any) -> str:
    """A setting's value as one would type it."""
    if isinstance(value, tuple):
        return ",".join(map(shown, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Settings:
    """A frozen group of settings that checks its values."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            value = getattr(self, name)
            if value is None and declared.default is None:
                continue
            try:
                object.__setattr__(self, name, declared.parse(value))
            except (ValueError, TypeError, OverflowError):
                raise InputError(f"{spelled(name)} must be {declared.expected}, not {value!r}") from None

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {each.name: each.metadata["setting"] for each in fields(cls)}

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build from typed or Python values. None means the default, and an unknown name is refused."""
        names = cls.declared()
        if unknown := sorted(values.keys() - names.keys()):
            valid = ", ".join(map(spelled, names)) or "none"
            raise InputError(f"unknown parameter {spelled(unknown[0])!r}; the parameters are: {valid}")
        return cls(**{name: value for name, value in values.items() if value is not None})

    def changed(self, **values: Any) -> Self:
        return self.of(**self.values() | values)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared()}

    def changes(self) -> dict[str, Any]:
        """The values that differ from the defaults."""
        usual = self.defaults()
        return {name: value for name, value in self.values().items() if value != usual[name]}

    def defaults(self) -> dict[str, Any]:
        return {name: declared.default for name, declared in self.declared().items()}
