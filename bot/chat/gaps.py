"""Fitting talk into a prompt, and naming to the model and to the person whatever does not fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.conversation.history import Said, Talk
from bot.files.attachments import blocks_in, shown_name
from bot.files.documents import abridged, some_of
from storage.subjects.sessions import SessionLine

GAP = "[Some earlier messages are left out here.]"
THREAD_GAP = "This thread is longer than I read at once, so I was not shown some of its earlier messages."
_UNREAD = "[The messages before this one could not be read.]"
_OPENING_SHARE = 4  # a thread's start may take one part in this many of the room


@dataclass(frozen=True)
class Fitted:
    lines: list[SessionLine]
    files_left_out: list[str]


def passages(talk: Talk, shown: Sequence[Said], room: int, *, is_thread: bool) -> list[Said | str]:
    """As much of `shown`, which is part of `talk`, as fits. A string stands in each gap."""
    shown = [shortened(said, max(room // 2, 200)) for said in shown]
    start, end = _left_out([len(said.block) for said in shown], room, keeps_start=is_thread)
    if talk.has_gap:
        start, end = min(start, len(talk.opening)) if start < end else len(talk.opening), max(end, len(talk.opening))
    gap = [GAP] if talk.has_gap or start < end else []
    return [*([_UNREAD] if talk.failure else []), *shown[:start], *gap, *shown[end:]]


def shortened(said: Said, room: int) -> Said:
    return said if len(said.block) <= room else replace(said, block=abridged(said.block, room), is_whole=False)


def problems_with(talk: Talk, shown: Sequence[Said | str]) -> list[str]:
    authors = list(dict.fromkeys(said.author for said in shown if isinstance(said, Said) and not said.is_whole))
    return [
        *([f"I could not read the earlier messages here. {talk.failure}"] if talk.failure else []),
        *([f"I was shown only the start and the end of a long message from {some_of(authors)}."] if authors else []),
    ]


def fitted(lines: Sequence[SessionLine], room: int, *, is_thread: bool) -> Fitted:
    """The oldest files go first, then the oldest talk, but for a thread's start."""
    lines, names = list(lines), []
    excess = sum(len(line.text) for line in lines) - room
    for index, line in enumerate(lines):
        for name, block in blocks_in(line.text) if excess > 0 else []:
            note = f"[The file {shown_name(name)} was read earlier, and no longer fits here.]"
            if excess > 0 and len(block) > len(note):
                lines[index] = replace(lines[index], text=lines[index].text.replace(block, note, 1))
                excess -= len(block) - len(note)
                names.append(name)
    start, end = _left_out([len(line.text) for line in lines], room, keeps_start=is_thread)
    if start < end:
        names += [name for line in lines[start:end] for name, _ in blocks_in(line.text)]
        lines[start:end] = [SessionLine("user", GAP)]
    return Fitted(lines, names)


def pushed_out(names: Sequence[str]) -> str:
    files = some_of([shown_name(name) for name in dict.fromkeys(names)])
    return f"There was no longer room for {files}, from earlier. Send a file again to have it read again."


def _left_out(sizes: list[int], room: int, *, keeps_start: bool) -> tuple[int, int]:
    """The range to leave out so that the rest fits."""
    if sum(sizes) <= room:
        return 0, 0
    start, end, used = 0, len(sizes), len(GAP)
    # The first message is what a thread is about, so it may take more than the start's share.
    while keeps_start and start < end and used + sizes[start] <= (room // _OPENING_SHARE if start else room * 2 // 3):
        used += sizes[start]
        start += 1
    while end > start and used + sizes[end - 1] <= room:
        end -= 1
        used += sizes[end]
    return start, end
