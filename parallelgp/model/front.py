"""The accuracy/size front: the models of one run, from the smallest to the most accurate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from parallelgp.model.model import Model


@dataclass(frozen=True)
class Member:
    """A finished model, with its scores on training rows."""

    model: Model
    accuracy: float
    log_loss: float

    @property
    def size(self) -> int:
        return self.model.size


@dataclass(frozen=True)
class Front:
    members: tuple[Member, ...]
    pick: Member

    @classmethod
    def around(cls, pick: Member, candidates: Sequence[Member]) -> Front:
        """The pick, and the candidates that no other of their size or less beats."""
        members: list[Member] = []
        for member in sorted(candidates, key=lambda each: (each.size, each.log_loss)):
            improves = not members or member.log_loss < members[-1].log_loss
            if member is pick or (improves and member.size != pick.size):
                members.append(member)
        return cls(tuple(members), pick)

    def up_to(self, size: int) -> Model:
        """The largest model that is no larger than `size`."""
        if fitting := [member for member in self.members if member.size <= size]:
            return fitting[-1].model
        raise ValueError(f"the smallest model on the front has size {self.members[0].size}")

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __str__(self) -> str:
        lines = [f"{'size':>6}  {'accuracy':>8}  {'log loss':>8}"]
        for member in self.members:
            mark = "  <- the pick" if member is self.pick else ""
            lines.append(f"{member.size:6}  {member.accuracy:8.2%}  {member.log_loss:8.4f}{mark}")
        return "\n".join(lines)
