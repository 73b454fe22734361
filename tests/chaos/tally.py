"""Sets what the targets saw against what Interlock says."""

from dataclasses import dataclass


@dataclass
class Filed:
    """A ticket that was answered with 202."""

    id: str
    step: int  # how far it should move its target's reading
    before: int
    after: int | None = None  # when the next ticket on its target was filed, or at the very end
    in_doubt: bool = False
    confirmed: bool = False  # its requester was asked whether it was read rightly
    ticket: dict | None = None  # as the API shows it at the very end; None if it does not

    @property
    def lost(self):
        return self.ticket is None or self.ticket["status"] == "working"

    @property
    def applied(self):
        return (self.after - self.before) * self.step

    @property
    def misreported(self):
        return self.applied != sum(action["status"] == "succeeded" for action in self.ticket["actions"])

    @property
    def unaided(self):
        aided = self.in_doubt or self.confirmed
        return self.ticket["status"] == "resolved" and self.applied == 1 and not aided


def tally(filed):
    ended = [each for each in filed if not each.lost]
    return {
        "accepted": len(filed),
        "ended": len(ended),
        "lost": len(filed) - len(ended),
        "applied twice": sum(each.applied > 1 for each in filed),
        "misreported": sum(each.misreported for each in ended),
        "in doubt": sum(each.in_doubt for each in filed),
        "confirmed": sum(each.confirmed for each in filed),
        "with no person": sum(each.unaided for each in ended),
    }


def broken_promises(counts):
    broken = [f"{counts[name]} {name}" for name in ("lost", "applied twice", "misreported") if counts[name]]
    if counts["with no person"] < 0.99 * counts["accepted"]:
        broken.append("under 99% ended with no person")
    return broken
