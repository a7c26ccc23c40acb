"""What is wrong with a config, or worth knowing."""

from dataclasses import dataclass, field

from .config import Option


def _about(option: Option | None, text: str) -> str:
    return f"`{option.name}` ({option.place}): {text}" if option else text


@dataclass
class Findings:
    """Lines for the report, each once: dictionaries serve as sets that keep their order."""

    against_both: dict[str, None] = field(default_factory=dict)
    against_ours: dict[str, None] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)

    def stops_both(self, option: Option | None, text: str) -> None:
        self.against_both[_about(option, text)] = None

    def stops_ours(self, option: Option | None, text: str) -> None:
        self.against_ours[_about(option, text)] = None

    def note(self, option: Option | None, text: str) -> None:
        self.notes[_about(option, text)] = None
