import sapience_flow as sf

from ..linear import nudge, nudge_columns, reach
from ..vectors import decay
from .decider import Decider


class ActorCritic(Decider):
    """A Serial Decision Maker with a temporal-difference critic (2020 preface).

    Awake, its dopamine is reward + discount V(now) - V(before). It also learns replayed stretches,
    backwards, starting with carry = 0:

        error   = reward + discount (V(next) + carry) - V - anchor (h[done] - E h)
        V      += critic_rate error
        h[b]   += actor_rate error ([b was done] - policy[b])
        carry   = trace policy[done] (1 - critic_rate) error
        doubt  += doubt_rate (|error| - doubt)

    This is the tree-backup lambda-return. The anchor makes h tend to advantage / anchor, so that
    old choices are safe to replay; at 0 it is the textbook actor. In a graded group,
    policy[done] is exp((h[done] - E h) / temperature), and at most 1.
    """

    discount: sf.Fraction = 0.993
    critic_rate: sf.Fraction = 0.25
    anchor: sf.NonNegative = 0.3
    cuts_traces: bool = True
    """Without it the carry has no factor policy[done], so credit reaches further back."""
    bounded: bool = False
    """Hold V(next) to what the least or the greatest reward so far would add up to, if it came on
    every tick. Otherwise replay can feed a value on itself until it has grown without limit."""
    table_rate: sf.Fraction = 0.0
    """Raises the rates where the context is a single entry. At 1, the actor needs only one step
    there, and the critic's rate doubles."""
    table_halflife: sf.Positive = 10_000.0
    """That falls as 1 / (1 + ticks / table_halflife), for the sake of noisy outcomes."""
    doubt_rate: sf.Fraction = 0.0
    """Above 0, the temperature is in units of each context's own doubt, not of the mean |error|.
    So it explores where it is often wrong, and is exact where it is not."""
    least_doubt: sf.Fraction = 0.03
    """As a share of the mean |error|."""

    least_reward = sf.State("float32[]", learned=True)
    most_reward = sf.State("float32[]", learned=True)

    @property
    def horizon(self) -> float:
        return 1.0 / max(1.0 - self.discount, 1e-9)

    @property
    def units(self) -> int:
        return self.sizes["options"] + 2

    def error_size(self) -> float:
        doubt = max(self.outputs[len(self.policy) + 1], self.least_doubt * self.mean_error)
        return float(doubt if self.doubt_rate > 0.0 else self.mean_error)

    def discounted(self, value: float) -> float:
        least, most = self.horizon * self.least_reward, self.horizon * self.most_reward
        return float(self.discount * (min(max(value, least), most) if self.bounded else value))

    @sf.kernel
    def criticise(self) -> None:
        """3b: train the last context's value towards this one's."""
        if self.age > 1:
            then, column = self.slot(1), len(self.policy)
            indices, values = self.past_contexts[then]
            before = 0.0
            for k in sf.lanes(len(values)):
                before += values[k] * self.weights[indices[k], column]
            reward = self.reward + self.curiosity
            future = 0.0 if self.terminated else self.discounted(self.value)
            self.dopamine = reward + future - sf.total(before)
            if self.learning:
                self.least_reward = min(self.least_reward, reward)
                self.most_reward = max(self.most_reward, reward)
                self.change[column] = self.pace() * self.critic_rate * self.dopamine
                nudge_columns(
                    self.past_contexts[then],
                    self.active,
                    self.weights,
                    self.change,
                    column,
                    column + 1,
                )
                self.note(self.dopamine)

    @sf.learns
    @sf.kernel
    def learn(self) -> None:
        """Learn from the replayed rows, newest first."""
        future, continuing = 0.0, False
        for after in range(self.sizes["replay_rows"] - 1, 0, -1):
            if self.replay_follows[after]:
                if self.replay_terminal[after]:
                    future = 0.0
                elif not continuing:
                    future = self.evaluate(self.replay_contexts[after])
                reward = self.replay_rewards[after] + self.replay_curiosity[after]
                future = self.update(after, reward + self.discounted(future))
            continuing = self.replay_follows[after]

    def boldness(self, context: sf.Sparse) -> float:
        """From 0 to 1. A context that is a single entry disturbs no other, so it can learn fast."""
        if self.table_rate == 0.0:
            return 0.0
        alone = context.values[0] * context.values[0] * reach(context.values, 0, self.active)
        rate = self.table_rate / (1.0 + float(self.ticks) / self.table_halflife)
        return float(rate * alone * alone * alone * alone)

    def update(self, after: int, target: float) -> float:
        """Learn the step that led to a row. Return the new value of its start, plus the carry."""
        context = self.replay_contexts[after - 1]
        chosen, acted = self.replay_choices[after]
        value = self.evaluate(context)
        advantage, chance, column = 0.0, 1.0, len(self.policy)
        for k in range(len(chosen)):
            if acted[k] != 0.0:
                head, lead = self.head_of[chosen[k]], 0.0
                for option in range(self.first_option[head], self.first_option[head + 1]):
                    gap = self.share(option, chosen[k], acted[k]) - self.policy[option]
                    lead += gap * self.outputs[option]
                advantage += lead
                chance *= decay(lead / self.heat()) if self.graded[head] else self.policy[chosen[k]]
        error = target - value - self.anchor * advantage

        step = self.pace() * self.replay_weights[after] * error
        boldness = self.boldness(context)
        actor_rate = self.actor_rate + boldness / (2.0 * max(self.anchor, 0.1))
        self.lean(self.policy, self.replay_choices[after], actor_rate * step)
        moved = self.critic_rate * (1.0 + boldness) * step
        self.change[column] = moved
        self.change[column + 1] = self.doubt_rate * (abs(error) - self.outputs[column + 1])
        nudge(context, self.active, self.weights, self.change)
        self.replay_errors[after] = error
        self.note(error)
        trace = self.trace * chance if self.cuts_traces else self.trace
        return float(value + moved + trace * (error - moved))
