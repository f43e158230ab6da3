import math

import sapience_flow as sf

from ..linear import LinearLearner, nudge_columns
from ..segments import NONE, owners, starts
from ..vectors import COUNT, copy_sparse, next_active


class Habits(LinearLearner):
    """The Parallel Decision Memory: learns the decider's choices, and takes them over (chapter 7).

    Each option's output is linear in the context. Whenever the teacher chooses in a group, the
    group's outputs move towards that choice by `rate`, so each tends to the chance of agreement.
    Every `routine` group whose best output is above `mastery` is decided here, all at once. A dip
    in dopamine weakens the habits that led to it, which gives those decisions back.
    """

    rate: sf.Fraction = 0.05
    mastery: sf.Fraction = 0.9
    alarm: sf.NonNegative = 3.0
    """A dip is dopamine this many times its root mean square below zero."""
    relapse: sf.Fraction = 0.3
    """The share of its strength that a habit loses at a dip."""
    dopamine_memory: sf.Count = 1_000

    belief = sf.Input("float32[kept of kernels]", join=True)
    teacher = sf.Input("float32[groups of options]")
    routine = sf.Input("bool[groups]", neutral=True)
    dopamine = sf.Input("float32[]", neutral=0)
    choice = sf.Output("float32[groups of options]")
    share = sf.Output("float32[]", within=(0, 1))
    """Its share of this tick's decisions."""

    first_option = sf.Table("int64[groups + 1]")
    group_of = sf.Table("int32[options]")
    last_choice = sf.State("float32[groups of options]")
    last_belief = sf.State("float32[kept of kernels]")
    lessons = sf.State("int64[]", learned=True, within=COUNT)
    mean_square = sf.State("float32[]", learned=True, within=(0, None))

    @property
    def units(self) -> int:
        return self.sizes["options"]

    def setup(self) -> None:
        options = self.sizes["options"]
        if len(options.segments) != self.sizes["groups"]:
            raise sf.FlowError("The teacher's options must come in a named segment for each group.")
        self.first_option, self.group_of = starts(options), owners(options)

    @sf.kernel
    def step(self) -> None:
        """4a: decide in every group that it has mastered."""
        self.consult(self.belief)
        own, others = 0.0, 0.0
        for group in sf.lanes(len(self.routine)):
            best, most = NONE, self.mastery
            for option in range(self.first_option[group], self.first_option[group + 1]):
                if self.outputs[option] > most:
                    best, most = option, self.outputs[option]
            acts = best != NONE and self.routine[group]
            self.choice.indices[group], self.choice.values[group] = max(best, 0), float(acts)
            own += float(acts)
        for k in sf.lanes(len(self.teacher.values)):
            left = self.choice.values[self.group_of[self.teacher.indices[k]]] == 0.0
            others += float(left and self.teacher.values[k] != 0.0)
        own, others = sf.total(own), sf.total(others)
        self.share = own / max(own + others, 1.0)

    @sf.learns
    @sf.kernel
    def learn(self) -> None:
        """4b: move towards the teacher's choice, and away from a habit that has just failed."""
        k = next_active(self.teacher.values, 0)
        while k < len(self.teacher.values):
            self.imitate(self.teacher.indices[k])
            k = next_active(self.teacher.values, k + 1)
        if self.dopamine < -self.alarm * math.sqrt(self.mean_square):
            self.weaken()
        self.lessons += 1
        count = min(max(self.lessons, 1), self.dopamine_memory)
        self.mean_square += (self.dopamine * self.dopamine - self.mean_square) / float(count)
        copy_sparse(self.choice, self.last_choice)
        copy_sparse(self.belief, self.last_belief)

    def imitate(self, chosen: int) -> None:
        group = self.group_of[chosen]
        first, last = self.first_option[group], self.first_option[group + 1]
        for option in sf.lanes(first, last):
            self.change[option] = self.rate * (float(option == chosen) - self.outputs[option])
        nudge_columns(self.belief, self.active, self.weights, self.change, first, last)

    def weaken(self) -> None:
        for group in range(len(self.last_choice.values)):
            option = self.last_choice.indices[group]
            if self.last_choice.values[group] != 0.0:
                self.change[option] = -self.relapse
                nudge_columns(
                    self.last_belief, self.active, self.weights, self.change, option, option + 1
                )
