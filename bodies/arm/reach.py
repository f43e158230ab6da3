"""Tasks in which the hand must touch a ball."""

from typing import Any

from . import anatomy
from .arguments import whole
from .play import Play
from .room import BLACK, WHITE, Ball

RADIUS = 0.04
REGION = (0.35, -0.3, 0.08), (0.5, 0.3, 0.53)
"""The corners of the box in which a target appears."""
CLEARANCE = 0.1
LONGEST_DELAY = 80
"""It leaves time to answer in a trial of 100 ticks."""
_ATTEMPTS, _NEVER = 100, 10**15


class Touching(Play):
    """The `hand` is a link with all that hang from it. In your own robot, it is the last."""

    def __init__(self, *, hand: str | None = None, blocks: int = 0, **options: Any) -> None:
        super().__init__(blocks=blocks, **options)
        last = [*self.robot.links][self.robot.joints[-1].number]
        self.hand = self.robot.beyond(hand or (last if options.get("urdf") else anatomy.HAND))
        self.touched: Ball | None = None

    def reach(self, action: Any) -> Ball | None:
        """Carry an action out, and return the first ball that the hand meets on the way."""
        self.touched = None
        self.move(action)
        return self.touched

    def watch(self) -> None:
        for ball in self.room.balls:
            if not self.touched and ball.is_near(self.robot.body, self.hand):
                self.touched = ball


class Reach(Touching):
    """Touching a white ball earns 1, and it then appears somewhere else (section 10.3).

    After `switch_at` ticks of the body's life, the ball is black instead (section 10.4.1).
    """

    saved = (*Play.saved, "target", "age")

    def __init__(self, *, switch_at: int | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.switch_at = _NEVER if switch_at is None else whole("switch_at", switch_at, 0, _NEVER)
        self.ball, self.age = self.room.add_ball(RADIUS), 0

    def begin(self) -> None:
        super().begin()
        self._place()

    def act(self, action: Any) -> tuple[float, bool]:
        touched = self.reach(action)
        self.age += 1
        if touched:
            self._place()
        elif self.age == self.switch_at:
            self.show()
        return float(touched is not None), False

    def facts(self) -> dict[str, Any]:
        return {"target": self.target.copy()}

    def _place(self) -> None:
        for _ in range(_ATTEMPTS):
            self.target = self.np_random.uniform(*REGION)
            self.show()
            if not self.ball.is_near(self.robot.body, self.hand, CLEARANCE):
                return

    def show(self) -> None:
        self.ball.show(self.target.tolist(), BLACK if self.age >= self.switch_at else WHITE)


class CuedReach(Touching):
    """A ball shows for a tick, on the left or the right. After a delay, both do (section 10.4.2).

    Touching the cued one ends the trial with +1, and the other with -1. Until both show, the arm is
    held at rest, so that it cannot keep the cue in its posture.
    """

    saved = (*Play.saved, "cue", "tick", "question")

    def __init__(self, *, shortest: int = 5, longest: int = 20, **options: Any) -> None:
        super().__init__(**options)
        self.shortest = whole("shortest", shortest, 0, LONGEST_DELAY)
        self.longest = whole("longest", longest, shortest, LONGEST_DELAY)
        self.balls = [self.room.add_ball(2 * RADIUS) for _ in range(2)]

    def begin(self) -> None:
        super().begin()
        self.cue, self.tick = int(self.np_random.integers(2)), 0
        self.question = 1 + int(self.np_random.integers(self.shortest, self.longest + 1))
        self.show()

    def act(self, action: Any) -> tuple[float, bool]:
        asked = self.tick >= self.question
        touched = self.reach(action if asked else self.robot.resting)
        self.tick += 1
        self.show()
        if touched is None or not asked:
            return 0.0, False
        return (1.0 if touched is self.balls[self.cue] else -1.0), True

    def facts(self) -> dict[str, Any]:
        return {"executed": self.robot.resting.copy()} if 0 < self.tick <= self.question else {}

    def show(self) -> None:
        for side, ball in enumerate(self.balls):
            shown = self.tick >= self.question or (self.tick == 0 and side == self.cue)
            ball.show((0.45, 0.2 - 0.4 * side, 0.35) if shown else None)
