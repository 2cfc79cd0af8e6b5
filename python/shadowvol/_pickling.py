"""Scenes that travel between processes.

A copy is built from the original's contents, by the calls that made those. It gets the same ids by
taking the original's number, and by using up the same slots and generations.
"""

from __future__ import annotations

from typing import Any, Callable, Mapping, Protocol, TypeVar

from . import _c


def check_version(version: str) -> None:
    """Unpickling calls this before it reads anything else, so its name must never change."""
    if version != _c.VERSION:
        raise ValueError(f"this was pickled by shadowvol {version}, and this is shadowvol "
                         f"{_c.VERSION}: install the same version in every process")


class _VersionCheck:
    def __reduce__(self) -> tuple[Any, ...]:
        return check_version, (_c.VERSION,)


_VERSION_CHECK = _VersionCheck()


def restore(checked: None, make: Callable[..., object], *arguments: object) -> object:
    """Its name must never change either."""
    return make(*arguments)


def reduced(make: Callable[..., object], *arguments: object) -> tuple[Any, ...]:
    """What `__reduce__` returns, for this version alone to call `make`."""
    return restore, (_VERSION_CHECK, make, *arguments)


class _Numbered(Protocol):
    @property
    def slot(self) -> int: ...

    @property
    def generation(self) -> int: ...


Id = TypeVar("Id", bound=_Numbered)


def add_again(wanted: Mapping[Id, Any], generations: dict[int, int], add: Callable[[Any], Id],
              add_stand_in: Callable[[], Id], remove: Callable[[Id], None]) -> list[Id]:
    """Gives `add` each value of `wanted` in turn, in an empty scene, so that it returns its key.

    `generations` has the last that each slot has had, so that stale ids stay stale. Stand-ins keep
    every other slot full, and those that are left are returned for the caller to remove.
    """
    stand_ins: dict[int, Id] = {}
    slots = 0

    def make_way(slot: int, generation: int) -> None:
        """Has the next addition get these numbers."""
        nonlocal slots
        for lower in range(slots, slot):
            stand_ins[lower] = add_stand_in()
        slots = max(slots, slot + 1)
        last = 0
        if slot in stand_ins:
            last = stand_ins[slot].generation
            remove(stand_ins.pop(slot))
        for _ in range(last + 1, generation):
            remove(add_stand_in())

    for each, value in wanted.items():
        make_way(each.slot, each.generation)
        added = add(value)
        assert added == each
    for slot in sorted(generations.keys() - {each.slot for each in wanted}):
        if slot not in stand_ins or stand_ins[slot].generation < generations[slot]:
            make_way(slot, generations[slot])
            stand_ins[slot] = add_stand_in()
    return list(stand_ins.values())
