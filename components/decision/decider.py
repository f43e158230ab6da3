"""The actor of section 6.2, and the ports that every Serial Decision Maker has."""

import sapience_flow as sf

from ..linear import LinearLearner, nudge, read_out
from ..segments import NONE, announce, forget, owners, positions, starts, take
from ..vectors import COUNT, copy, copy_sparse, fill, softmax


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
    """Rates fall as 1 / (1 + ticks / rate_halflife)."""
    temperature: sf.Positive = 0.2
    """Of the softmax, in units of the mean |error|, so that the reward's scale does not matter."""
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

    context = sf.Output("float32[active of features]")
    choice = sf.Output("float32[groups of options]")
    routine = sf.Output("bool[groups]")
    """The groups that it would leave to habit: those open, and not being explored."""
    done = sf.Output("float32[groups of options]")
    """What was carried out on the last tick, whoever chose it."""
    value = sf.Output("float32[]")
    dopamine = sf.Output("float32[]")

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
    head_of = sf.Table("int32[options]")
    group_of = sf.Table("int32[options]")
    option_of = sf.Table("int32[choosable]")

    ticks = sf.State("int64[]", learned=True, within=COUNT)
    updates = sf.State("int64[]", learned=True, within=COUNT)
    mean_error = sf.State("float32[]", learned=True)
    open = sf.State("bool[groups]")
    exploring = sf.State("bool[heads]")
    policy = sf.State("float32[options]")
    picked = sf.State("int32[groups]", initial=NONE, within=(NONE, "options - 1"))
    drawn = sf.State("int32[heads]", within=(0, "options - 1"))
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

    def setup(self) -> None:
        options = self.sizes["options"]
        if not all(group.size for group in options.segments):
            raise sf.FlowError("One of the groups that it is offered has no options.")
        heads = sf.Size.wrap(int(options)) if self.serial else options
        self.first_option, self.head_of = starts(heads), owners(heads)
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

    def slot(self, ago: int) -> int:
        return int((self.age + self.span + 1 - ago) % (self.span + 1))

    def pace(self) -> float:
        return 1.0 / (1.0 + float(self.ticks) / self.rate_halflife)

    def review(self) -> None:
        """Settle what came of the last choice."""
        take(self.overruled, self.option_of, self.group_of, self.picked)
        for group in sf.lanes(len(self.picked)):
            self.picked[group] = self.picked[group] if self.open[group] else NONE
        announce(self.picked, self.done)
        copy_sparse(self.done, self.past_choices[self.slot(0)])

    def choose(self) -> None:
        exploration = self.exploration / (1.0 + float(self.ticks) / self.exploration_halflife)
        for head in sf.lanes(len(self.drawn)):
            first, last = self.first_option[head], self.first_option[head + 1]
            option, remaining = first, sf.random() - self.policy[first]
            while remaining >= 0.0 and option + 1 < last:
                option += 1
                remaining -= self.policy[option]
            self.exploring[head] = self.learning and sf.random() < exploration
            if self.exploring[head]:
                option = first + sf.random_below(last - first)
            self.drawn[head] = option
        forget(self.picked)
        for option in range(len(self.offered)):
            self.open[self.group_of[option]] = self.offered[option] != 0.0
        copy(self.open, self.routine)
        for head in range(len(self.drawn)):
            group = self.group_of[self.drawn[head]]
            if self.open[group]:
                self.picked[group], self.routine[group] = self.drawn[head], not self.exploring[head]
        announce(self.picked, self.choice)

    def evaluate(self, context: sf.Sparse) -> float:
        """Work out a context's preferences and policy, and return the critic's first unit."""
        read_out(context, self.active, self.weights, self.outputs)
        sharpness = 1.0 / max(self.temperature * self.mean_error, 1e-30)
        for head in range(len(self.drawn)):
            first, last = self.first_option[head], self.first_option[head + 1]
            softmax(self.outputs, sharpness, first, last, self.policy)
        return float(self.outputs[len(self.policy)])

    def lean(self, policy: sf.Array, done: sf.Sparse, step: float) -> None:
        """change = step (done - policy), as a mean over the options that were done."""
        chosen, acted = done
        count = 0.0
        for k in range(len(acted)):
            count += float(acted[k] != 0.0)
        fill(self.change, 0.0)
        for k in range(len(acted)):
            if acted[k] != 0.0:
                head, share = self.head_of[chosen[k]], step / count
                for option in sf.lanes(self.first_option[head], self.first_option[head + 1]):
                    self.change[option] += share * (float(option == chosen[k]) - policy[option])

    def note(self, error: float) -> None:
        self.updates += 1
        count = min(max(self.updates, 1), self.error_memory)
        self.mean_error += (abs(error) - self.mean_error) / float(count)
