"""The actor of section 6.2, and the ports that every Serial Decision Maker has."""

import numpy as np

import sapience_flow as sf

from .. import graded
from ..linear import LinearLearner, nudge
from ..segments import owners, positions, starts, take
from ..vectors import COUNT, copy, copy_sparse, fill, next_active, softmax


class Decider(LinearLearner):
    """Picks options from the softmax of its preferences h, which are linear in its context.

    The weights have a column for each option, and then the critic's. A critic's dopamine trains

        h[b] += actor_rate credit ([b was done] - policy[b])

    where a choice's credit is the dopamine of the next `span` ticks, fading by `trace` a tick. That
    is an eligibility trace, paid out once rather than on every tick.
    """

    serial: bool = False
    """One option a tick among them all, as in the thesis, rather than one in each group."""
    actor_rate: sf.Fraction = 0.03
    trace: sf.Fraction = 0.9
    span: sf.Count = 8
    rate_halflife: sf.Positive = 10_000.0
    """Rates fall as 1 / (1 + ticks / rate_halflife), down to `least_pace`."""
    least_pace: sf.Fraction = 0.0
    temperature: sf.Positive = 0.2
    """Of the softmax, in units of the mean |error|, so that the reward's scale does not matter."""
    cooling: sf.Positive | None = None
    """If given, the temperature falls as 1 / (1 + ticks / cooling), down to `least_heat` of it."""
    least_heat: sf.Fraction = 0.15
    graded_temperature: sf.Fraction = 0.5
    """The share of the temperature at which a graded option is drawn."""
    error_memory: sf.Count = 10_000
    exploration: sf.Fraction = 0.08
    """The first chance of a uniform choice. It falls as 1 / (1 + ticks / exploration_halflife)."""
    exploration_halflife: sf.Positive = 3_000.0
    diligence: sf.Fraction = 1.0

    belief = sf.Input("float32[kept of kernels]", join=True)
    history = sf.Input("float32[taps of timed]", neutral=0)
    """Sequential Memory's delay line."""
    offered = sf.Input("float32[options]", join=True)
    """A segment for each group of options, from all that can be decided. Zero closes a group."""
    overruled = sf.Input("float32[picks of choosable]", join=True, neutral=0)
    """Options that were carried out on the last tick in place of its own."""
    reward = sf.Input("float32[]")
    curiosity = sf.Input("float32[]", neutral=0)
    terminated = sf.Input("bool[]", neutral=False)
    truncated = sf.Input("bool[]", neutral=False)
    renewed = sf.Input("bool[]", neutral=False)

    context = sf.Output("float32[active of features]")
    choice = sf.Output("float32[groups of options]")
    routine = sf.Output("bool[groups]")
    """The groups that it would leave to habit: those open, and neither explored nor fine-tuned."""
    done = sf.Output("float32[groups of options]")
    """What was carried out on the last tick, whoever chose it."""
    value = sf.Output("float32[]")
    dopamine = sf.Output("float32[]")
    stakes = sf.Output("float32[2, active]")
    """What each slot of the context weighs in the value, and in the lead of the choice."""

    # A replayed row holds a context, with the choice and the rewards that led to it.
    replay_contexts = sf.Input("float32[replay_rows, room of archived]")
    replay_choices = sf.Input("float32[replay_rows, groups of options]")
    replay_rewards = sf.Input("float32[replay_rows]")
    replay_curiosity = sf.Input("float32[replay_rows]", neutral=0)
    replay_terminal = sf.Input("bool[replay_rows]")
    replay_follows = sf.Input("bool[replay_rows]")
    replay_weights = sf.Input("float32[replay_rows]", neutral=1, within=(0, 1))
    replay_errors = sf.Output("float32[replay_rows]")

    # A head is one softmax: over all the options if `serial`, and otherwise over a group.
    first_option = sf.Table("int64[heads + 1]")
    graded = sf.Table("bool[heads]")
    head_of = sf.Table("int32[options]")
    group_of = sf.Table("int32[options]")
    first_of_group = sf.Table("int64[groups + 1]")
    option_of = sf.Table("int32[choosable]")

    ticks = sf.State("int64[]", learned=True, within=COUNT)
    updates = sf.State("int64[]", learned=True, within=COUNT)
    mean_error = sf.State("float32[]", learned=True)
    open = sf.State("bool[groups]")
    exploring = sf.State("bool[heads]")
    policy = sf.State("float32[options]")
    drawn = sf.State("float32[heads of options]")
    age = sf.State("int64[]", within=COUNT)
    ending = sf.State("bool[]")
    past_contexts = sf.State("float32[span + 1, active of features]")
    past_policies = sf.State("float32[span + 1, options]")
    past_choices = sf.State("float32[span + 1, groups of options]")
    credits = sf.State("float32[span + 1]")

    @property
    def features(self) -> sf.Size:
        return sf.Size.of([*self.sizes["kernels"].segments, *self.sizes["timed"].segments])

    @property
    def active(self) -> int:
        return self.sizes["kept"] + self.sizes["taps"]

    @property
    def groups(self) -> int:
        return len(self.sizes["options"].segments)

    @property
    def heads(self) -> int:
        return 1 if self.serial else self.groups

    @property
    def cooling_rate(self) -> float:
        return 1 / self.cooling if self.cooling else 0.0

    def setup(self) -> None:
        options = self.sizes["options"]
        if not all(group.size for group in options.segments):
            raise sf.FlowError("One of the groups that it is offered has no options.")
        heads = sf.Size.wrap(int(options)) if self.serial else options
        self.first_option, self.head_of = starts(heads), owners(heads)
        self.first_of_group = starts(options)
        self.graded = np.array([*map(graded.is_graded, heads.segments)], bool)
        self.group_of, self.option_of = owners(options), positions(self.sizes["choosable"], options)

    @sf.kernel
    def step(self) -> None:
        """3a: value this tick's context, and choose."""
        self.review()
        indices, values = self.context
        kept = len(self.belief.values)
        copy_sparse(self.belief, self.context)
        for k in sf.lanes(len(self.history.values)):
            indices[kept + k] = self.sizes["kernels"] + self.history.indices[k]
            values[kept + k] = self.history.values[k]
        self.value = self.evaluate(self.context)
        self.choose()
        self.age += 1
        self.ending = self.terminated or self.truncated
        now = self.slot(0)
        copy_sparse(self.context, self.past_contexts[now])
        copy(self.policy, self.past_policies[now])
        self.credits[now] = 0.0
        self.ticks += int(self.learning)

    @sf.learns
    @sf.kernel
    def reinforce(self) -> None:
        """3c: credit recent choices with the dopamine, and learn from those now paid in full."""
        share = self.dopamine
        for ago in range(1, min(self.age - 1, self.span) + 1):
            then = self.slot(ago)
            self.credits[then] += share
            share *= self.trace
            if ago == self.span or self.ending:
                step = self.pace() * self.actor_rate * self.credits[then]
                self.lean(self.past_policies[then], self.past_choices[then], step)
                nudge(self.past_contexts[then], self.active, self.weights, self.change)

    @sf.kernel
    def explain(self) -> None:
        """Say what the decision rested on. A choice's lead is over the next option in its head."""
        for k in sf.lanes(len(self.context.values)):
            weights, lead = self.weights[self.context.indices[k]], 0.0
            for group in range(len(self.open)):
                option = self.choice.indices[group]
                first, last = self.span_of(self.head_of[option])
                rival = option + 1 if option + 1 < last else first
                lead += self.choice.values[group] * (weights[option] - weights[rival])
            self.stakes[0, k], self.stakes[1, k] = weights[len(self.policy)], lead

    @sf.learns
    @sf.kernel
    def renew(self) -> None:
        """When the task has changed, start again: with no preferences, and the rates of youth."""
        if self.renewed:
            self.ticks, self.updates = 0, 0
            for row in sf.lanes(len(self.weights)):
                fill(self.weights[row], 0.0)
                fill(self.new_weights[row], 0.0)

    def slot(self, ago: int) -> int:
        return int((self.age + self.span + 1 - ago) % (self.span + 1))

    def span_of(self, head: int) -> tuple[int, int]:
        return self.first_option[head], self.first_option[head + 1]

    def pace(self) -> float:
        return max(1.0 / (1.0 + float(self.ticks) / self.rate_halflife), self.least_pace)

    def error_size(self) -> float:
        """What the temperature is in units of, for the context last evaluated."""
        return float(self.mean_error)

    def heat(self) -> float:
        cooled = max(1.0 / (1.0 + float(self.ticks) * self.cooling_rate), self.least_heat)
        return max(self.temperature * cooled * self.error_size(), 1e-30)

    def review(self) -> None:
        """Settle what came of the last choice."""
        copy_sparse(self.choice, self.done)
        take(self.overruled, self.option_of, self.group_of, self.done)
        for group in sf.lanes(len(self.open)):
            self.done.values[group] *= float(self.open[group])
        copy_sparse(self.done, self.past_choices[self.slot(0)])

    def choose(self) -> None:
        exploration = self.exploration / (1.0 + float(self.ticks) / self.exploration_halflife)
        options, values = self.drawn
        for head in sf.lanes(len(values)):
            self.exploring[head] = self.learning and sf.random() < exploration
            options[head], values[head] = self.draw(head)
        for group in sf.lanes(len(self.open)):
            self.open[group] = self.offered[self.first_of_group[group]] != 0.0
        copy(self.open, self.routine)
        fill(self.choice.values, 0.0)
        for head in range(len(values)):
            group = self.group_of[options[head]]
            if self.open[group]:
                self.choice.indices[group], self.choice.values[group] = options[head], values[head]
                self.routine[group] = values[head] == 1.0 and not self.exploring[head]

    def draw(self, head: int) -> tuple[int, float]:
        first, last = self.span_of(head)
        if self.graded[head]:
            place = graded.draw_place(self.outputs, first, self.graded_temperature * self.heat())
            place = 2.0 * sf.random() - 1.0 if self.exploring[head] else place
            return graded.choice_at(first, place)
        option, remaining = first, sf.random() - self.policy[first]
        while remaining >= 0.0 and option + 1 < last:
            option += 1
            remaining -= self.policy[option]
        if self.exploring[head]:
            option = first + sf.random_below(last - first)
        return option, 1.0

    def evaluate(self, context: sf.Sparse) -> float:
        """Work out a context's preferences and policy, and return the critic's first unit.

        A graded head's policy is each option's mean share in the places that it would draw.
        """
        self.consult(context)
        heat = self.heat()
        for head in sf.teams(len(self.graded)):
            first, last = self.span_of(head)
            if self.graded[head]:
                graded.expect(self.outputs, first, self.graded_temperature * heat, self.policy)
            else:
                softmax(self.outputs, 1.0 / heat, first, last, self.policy)
        return float(self.outputs[len(self.policy)])

    def lean(self, policy: sf.Array, done: sf.Sparse, step: float) -> None:
        """change = step (done - policy), as a mean over the options that were done.

        In a graded group it is normalised, so that places near the usual one count most.
        """
        chosen, acted = done
        count = 0.0
        for group in sf.lanes(len(acted)):
            count += float(acted[group] != 0.0)
        count, k = sf.total(count), next_active(acted, 0)
        fill(self.change, 0.0)
        while k < len(acted):
            first, last = self.span_of(self.head_of[chosen[k]])
            energy = 0.0
            for option in sf.lanes(first, last):
                gap = self.share(option, chosen[k], acted[k]) - policy[option]
                self.change[option], energy = gap, energy + gap * gap
            scale = step / count
            if self.graded[self.head_of[chosen[k]]]:
                scale *= (2.0 + graded.NEAR) / (sf.total(energy) + graded.NEAR)
            for option in sf.lanes(first, last):
                self.change[option] *= scale
            k = next_active(acted, k + 1)

    def share(self, option: int, chosen: int, value: float) -> float:
        """An option's share in what was done in its head."""
        head = self.head_of[chosen]
        if not self.graded[head]:
            return float(option == chosen)
        first = self.first_option[head]
        return graded.share(first, option, graded.place_of(first, chosen, value))

    def note(self, error: float) -> None:
        self.updates += 1
        count = min(max(self.updates, 1), self.error_memory)
        self.mean_error += (abs(error) - self.mean_error) / float(count)
