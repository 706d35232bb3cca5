"""Everyone who has had the keyboard in this run."""

import re

from bot.ports.events import Person

_AWAITED = re.compile(r"""\bwait[\s="'“‘]+((?:(?:@[\w-]+|\d[\d.]* ?[a-z]+|and\b)[\s,]*)+)""", re.IGNORECASE)
_AT_SIGN = re.compile(r"(?<![\w@])@")
_IN_NAME = re.compile(r"[\w-]")


class People:
    def __init__(self) -> None:
        self._by_id: dict[str, Person] = {}

    def called(self, name: str) -> Person:
        """The id comes from the name, so that a person is the same after a restart."""
        return self._by_id.setdefault(name.casefold(), Person(name.casefold(), name, manager=True))

    def name_of(self, person_id: str) -> str:
        return self._by_id[person_id].name if person_id in self._by_id else person_id

    def expect(self, command_text: str) -> None:
        """`--wait @Ana` may name someone who has yet to speak."""
        for names in _AWAITED.findall(command_text):
            for name in re.findall(r"@([\w-]+)", names):
                self.called(name)

    def mentioned_in(self, text: str) -> tuple[Person, ...]:
        text = text.casefold()
        lengths = sorted({len(person_id) for person_id in self._by_id}, reverse=True)
        found: dict[str, Person] = {}
        for sign in _AT_SIGN.finditer(text):
            for end in (sign.end() + length for length in lengths):
                if (person := self._by_id.get(text[sign.end() : end])) and not _IN_NAME.match(text, end):
                    found[person.id] = person
                    break
        return tuple(found.values())
