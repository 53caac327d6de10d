"""What a reader needs in order to repeat a result."""

from recsure.data.ratings import Ratings
from recsure.settings import Settings, shown, spelled
from recsure.version import __version__


def provenance(ratings: Ratings, *settings: Settings, protocol: str = "") -> dict[str, str]:
    """For a table's `attrs`. Of the settings, and of the reading options, it lists those that were given."""
    given = {name: value for group in (ratings.origin.options, *settings) for name, value in group.given.items()}
    facts = {
        "data": ratings.origin.name,
        "checksum": f"{ratings.checksum} (SHA-256 of the ratings as read)",
        "protocol": protocol,
        "settings": ", ".join(f"{spelled(name)}={shown(value)}" for name, value in given.items()) or "the defaults",
        "version": f"recsure {__version__}",
    }
    return {label: text for label, text in facts.items() if text}
