import sapience_flow as sf

from .variables import bounds

Limit = float | tuple[float, ...] | None
BOUNDLESS = 1e38


class Limiter(sf.Component):
    """Keeps a robot's commands within a range, and within a step of what it last did.

    Each limit is one number, or one for each entry of the action. The range is never wider than
    the body's own, and it wins over the step. Discrete choices pass as they are.
    """

    low: Limit = None
    high: Limit = None
    change: Limit = None
    """The most that an entry may differ from the `executed` one."""

    wanted = sf.Input("float32[n]")
    executed = sf.Input("float32[n]")
    action = sf.Output("float32[n]")

    lows = sf.Table("float32[n]")
    highs = sf.Table("float32[n]")
    changes = sf.Table("float32[n]")

    def setup(self) -> None:
        self.lows, self.highs = self.each("low", -BOUNDLESS), self.each("high", BOUNDLESS)
        self.changes = self.each("change", BOUNDLESS)
        for segment, span in self.sizes["n"].spans():
            for i, (low, high) in zip(span, bounds(segment), strict=True):
                self.lows[i], self.highs[i] = max(self.lows[i], low), min(self.highs[i], high)
            if segment.kind == "choice":
                self.lows[span], self.highs[span], self.changes[span] = 0, 1, 1
        if (self.lows > self.highs).any() or (self.changes < 0).any():
            raise sf.FlowError("No action fits: `low` is above `high`, or `change` is below zero.")

    def each(self, name: str, default: float) -> list[float]:
        limit, entries = getattr(self, name), self.sizes["n"]
        if isinstance(limit, tuple) and len(limit) != entries:
            raise sf.FlowError(f"`{name}` has {len(limit)} entries, and the action has {entries}.")
        return (
            list(limit)
            if isinstance(limit, tuple)
            else [default if limit is None else limit] * entries
        )

    @sf.kernel
    def step(self) -> None:
        for i in sf.lanes(len(self.action)):
            last, change = self.executed[i], self.changes[i]
            near = min(max(self.wanted[i], last - change), last + change)
            self.action[i] = min(max(near, self.lows[i]), self.highs[i])
