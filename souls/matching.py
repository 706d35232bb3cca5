"""From what someone typed to a soul. Names come before promises, and words alone decide."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from rapidfuzz import process
from rapidfuzz.distance import OSA

from souls.archetype import OFF_WORDS, SHOW_ALL_WORDS, SURPRISE_WORDS, Archetype
from souls.document import slug
from souls.traits import content_words, is_trait, related, stem

MAX_CANDIDATES = 4
# Anything longer is not a request for a soul.
MAX_TYPED = 300
_MOST_WORDS = 10  # each is compared with every soul
# Not reserved as names, and no answer to a question: "none" there only turns down the candidates.
_ALSO_OFF = frozenset({"none", "no-soul", "clear", "remove", "detach", "disable", "reset", "default", "normal", "stop"})
_MENTION = re.compile(r"(?<!\w)@\w")
_TITLES = frozenset({"mr", "mister", "dr", "doctor", "sir", "captain", "professor", "master", "chef", "md"})
_ORDINALS = {
    word: index
    for index, words in enumerate(
        ("last latter", "first 1st 1 former", "second 2nd 2 two", "third 3rd 3", "fourth 4th 4"), -1
    )
    for word in words.split()
}


@dataclass(frozen=True)
class Chosen:
    archetype: Archetype


@dataclass(frozen=True)
class Candidates:
    names: tuple[str, ...]

    @property
    def question(self) -> str:
        *others, last = self.names
        return f"Did you mean {', '.join(others)}{',' if len(others) > 1 else ''} or {last}? Or 'show all'?"


@dataclass(frozen=True)
class Surprise:
    pass


@dataclass(frozen=True)
class ShowAll:
    pass


@dataclass(frozen=True)
class Off:
    pass


@dataclass(frozen=True)
class NoMatch:
    pass


Selection = Chosen | Candidates | Surprise | ShowAll | Off | NoMatch
_Scored = list[tuple[float, Archetype]]


def select(typed: str, archetypes: Sequence[Archetype]) -> Selection:
    if len(typed) > MAX_TYPED:
        return NoMatch()
    if exact := _exact(typed, archetypes):
        return exact
    if slug(typed) in _ALSO_OFF:
        return Off()
    words = _wish(typed)
    named, described = _by_name(words, archetypes), _by_promise(words, archetypes)
    # "hard" and "wise" are words before they are typos, and "chef" is a word before it is the start of a name.
    if described and not any(score == 1 for score, _ in named) and _describes_wholly(words, described[0][1]):
        named = []
    return _settle(named or _mentioned(words, archetypes) or described)


def select_reply(typed: str, archetypes: Sequence[Archetype], candidates: Sequence[str] = ()) -> Selection:
    """The message after a question may be about anything, so every word of it has to point at the soul."""
    if len(typed) > MAX_TYPED or _MENTION.search(typed):  # "@Steve" calls a teammate
        return NoMatch()
    if exact := _exact(typed, archetypes):
        return exact
    words = content_words(typed)
    if len(words) > _MOST_WORDS:
        return NoMatch()
    if len(words) == 1 and words[0] in _ORDINALS:
        index = _ORDINALS[words[0]]
        meant = candidates[index] if -len(candidates) <= index < len(candidates) else None
        return _settle([(1, soul) for soul in archetypes if soul.name == meant])
    offered = [soul for soul in archetypes if soul.name in candidates]
    # "Legacy code" is in a promise, but only "someone who ..." or a string of traits is asking for a soul.
    wishes = slug(typed).startswith(("someone-", "somebody-")) or (len(words) > 1 and all(map(is_trait, words)))
    return _settle(
        _by_name(words, offered, strict=True)
        or _by_name(words, archetypes, strict=True)
        or [(1, soul) for soul in offered if _describes_wholly(words, soul)]
        or (_by_promise(words, archetypes, share=1) if wishes else [])
    )


def suggest(typed: str, archetypes: Sequence[Archetype], limit: int = 25) -> list[Archetype]:
    """For autocomplete: names that start so, names that hold it, near names, then promises."""
    text, words = slug(typed[:MAX_TYPED]), _wish(typed[:MAX_TYPED])
    ranked = [
        *(soul for soul in archetypes if soul.name.startswith(text)),
        *(soul for soul in archetypes if f"-{text}" in soul.name),
        *(soul for soul in archetypes if text in soul.name),
        *(soul for _, soul in _by_name(words, archetypes) + _by_promise(words, archetypes)),
        *(soul for soul in archetypes if f"-{text}" in f"-{slug(soul.promise)}"),
    ]
    return list({soul.name: soul for soul in ranked}.values())[:limit]


def is_taken(name: str, names: Iterable[str]) -> bool:
    """Whether typing this name already means another soul, or something else."""
    bare = name.replace("-", "")
    return name in _ALSO_OFF or _exact(name, ()) is not None or any(bare == each.replace("-", "") for each in names)


def _wish(typed: str) -> list[str]:
    return content_words(typed)[:_MOST_WORDS]


def _exact(typed: str, archetypes: Sequence[Archetype]) -> Selection | None:
    text = slug(typed)
    for spelling in (text, text.replace("-", "")):
        for soul in archetypes:
            if spelling in (soul.name, soul.name.replace("-", "")):
                return Chosen(soul)
    text = text.removeprefix("please-").removesuffix("-please")
    if text in SURPRISE_WORDS:
        return Surprise()
    if text in SHOW_ALL_WORDS or text in ("showall", "show-me-all", "show-them-all", "list-all"):
        return ShowAll()
    return Off() if text in OFF_WORDS else None


def _settle(scored: _Scored) -> Selection:
    """`scored` is best first. A rival is plausible if it comes close to the best."""
    plausible = [soul for score, soul in scored if score >= 0.82 * scored[0][0]][:MAX_CANDIDATES]
    if len(plausible) > 1:
        return Candidates(tuple(soul.name for soul in plausible))
    return Chosen(plausible[0]) if plausible else NoMatch()


def _best_first(scored: _Scored) -> _Scored:
    return sorted((pair for pair in scored if pair[0] > 0), key=lambda pair: (-pair[0], pair[1].name))


def _by_name(words: list[str], archetypes: Sequence[Archetype], *, strict: bool = False) -> _Scored:
    """Souls whose name accounts for every word, a title aside."""
    scored: _Scored = []
    for soul in archetypes:
        parts = [*soul.name.split("-"), soul.name.replace("-", "")]
        own = [word for word in words if word in parts or word not in _TITLES]
        scores = list(takewhile(bool, (max(_likeness(word, part, strict) for part in parts) for word in own)))
        if own and len(scores) == len(own):
            scored.append((sum(scores) / len(scores), soul))
    return _best_first(scored)


def _likeness(word: str, part: str, strict: bool) -> float:
    if word == part:
        return 1
    if not strict and len(word) >= 3 and part.startswith(word):
        return 0.8
    # Many short words are one slip from a name: "start" and stark, "while" and white.
    slips = (len(word) >= 6) if strict else (len(word) >= 4) + (len(word) >= 7)
    return 0.75 if word[0] == part[0] and OSA.distance(word, part) <= slips else 0


def _mentioned(words: list[str], archetypes: Sequence[Archetype]) -> _Scored:
    """Souls named among other words, as in "albus dumbledore" or "sherlock on a bad day"."""
    promised = {word for soul in archetypes for word in _promise_stems(soul)}
    names = {word for word in words if len(word) > 2 and word not in _TITLES and stem(word) not in promised}
    scored: _Scored = [(len(names.intersection(soul.name.split("-"))), soul) for soul in archetypes]
    if len(words) == 2 and stem(words[1]) not in promised:
        # Steve Irwin is not steve-jobs.
        scored = [(score, soul) for score, soul in scored if not soul.name.startswith(f"{words[0]}-")]
    return _best_first(scored)


def _by_promise(words: list[str], archetypes: Sequence[Archetype], share: float = 0.3) -> _Scored:
    """Souls that fit `share` of the words. A word counts for more the fewer promises it fits."""
    stems = list(dict.fromkeys(stem(word) for word in words if word not in ("no", "not")))
    promises = [_promise_stems(soul) for soul in archetypes]
    vocabulary = list(frozenset().union(*promises))
    kin = [(word, _misspellings(word, vocabulary), related(word)) for word in stems]
    table = [[_fit(promise, *each) for each in kin] for promise in promises]
    weights = [math.log(1 + len(table) / max(sum(column), 1)) for column in zip(*table, strict=True)]
    return _best_first(
        [
            (sum(fit * weight for fit, weight in zip(fits, weights, strict=True)), soul)
            for fits, soul in zip(table, archetypes, strict=True)
            if sum(map(bool, fits)) >= share * len(stems)
        ]
    )


def _misspellings(word: str, vocabulary: list[str]) -> set[str]:
    if len(word) < 6:
        return set()
    return {near for near, _, _ in process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=1, limit=None)}


def _fit(promise: frozenset[str], word: str, misspellings: set[str], kindred: set[str]) -> float:
    if word in promise:
        return 1
    if not promise.isdisjoint(misspellings):
        return 0.8
    return 0 if promise.isdisjoint(kindred) else 0.6


def _describes_wholly(words: list[str], soul: Archetype) -> bool:
    return bool(words) and set(map(stem, words)) <= _promise_stems(soul)


def _promise_stems(soul: Archetype) -> frozenset[str]:
    return _stems(soul.promise)


@lru_cache(maxsize=50_000)
def _stems(promise: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(promise)))
