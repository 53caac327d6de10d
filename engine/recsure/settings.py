"""Typed settings, declared once. Options, form fields and SPEC parameters are all made from the declaration."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from recsure.errors import InputError

type Parser = Callable[[Any], Any]


@dataclass(frozen=True)
class Setting:
    """`parse` takes typed text or a Python value, and raises ValueError for anything but what is `expected`."""

    default: Any
    help: str
    parse: Parser
    expected: str
    choices: tuple[str, ...] = ()
    metavar: str = "TEXT"

    def checked(self, name: str, value: Any) -> Any:
        """The typed value, or an error that names the setting."""
        try:
            return self.parse(value)
        except ValueError, TypeError, OverflowError:
            raise InputError(f"`{name}=` must be {self.expected}, not {value!r}") from None


def setting(default: Any, help: str, parse: Parser, expected: str, **details: Any) -> Any:
    """Declare a setting in a Settings class. An instance has the typed value under the same name."""
    return Setting(default, help, parse, expected, **details)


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
        is_inside = low < x < high if strict else low <= x <= high
        if not (math.isfinite(x) and is_inside):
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
    """A setting's name as one types it in an option, a SPEC or a form."""
    return name.replace("_", "-")


def shown(value: Any) -> str:
    """A setting's value as one would type it."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return str(value).removesuffix(".0")
        case tuple():
            return ",".join(map(shown, value))
    return str(value)


class Settings:
    """An immutable group of checked, typed values. `given` holds those that were set; the rest are defaults."""

    declared: ClassVar[Mapping[str, Setting]] = {}
    given: Mapping[str, Any]

    def __init_subclass__(cls) -> None:
        cls.declared = {**cls.declared, **{name: each for name, each in vars(cls).items() if isinstance(each, Setting)}}

    def __init__(self, **values: Any) -> None:
        """Take typed text or Python values. None means the default, and an unknown name is refused."""
        if unknown := sorted(values.keys() - self.declared.keys()):
            valid = ", ".join(f"`{name}=`" for name in self.declared) or "none"
            raise InputError(f"unknown parameter {unknown[0]!r}; the parameters are: {valid}")
        vars(self)["given"] = {
            name: each.checked(name, values[name])
            for name, each in self.declared.items()
            if values.get(name) is not None
        }
        vars(self).update(self.defaults(), **self.given)
        self.check()

    def check(self) -> None:
        """Refuse values that do not go together."""

    def defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.declared.items()}

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared}

    def changes(self) -> dict[str, Any]:
        """The given values that differ from the defaults."""
        usual = self.defaults()
        return {name: value for name, value in self.given.items() if value != usual[name]}

    def changed(self, **values: Any) -> Self:
        """A copy with these values. None goes back to the default."""
        return type(self)(**{**self.given, **values})

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("settings are immutable: call changed()")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.values() == self.values()

    def __hash__(self) -> int:
        return hash(tuple(self.values().values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.given.items())})"
