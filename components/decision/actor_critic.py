import sapience_flow as sf

from ..linear import nudge, nudge_columns
from .decider import Decider


class ActorCritic(Decider):
    """A Serial Decision Maker with a temporal-difference critic (2020 preface).

    Awake, its dopamine is reward + discount V(now) - V(before). It also learns replayed stretches,
    backwards, starting with carry = 0:

        error   = reward + discount (V(next) + carry) - V - anchor (h[done] - E h)
        V      += critic_rate error
        h[b]   += actor_rate error ([b was done] - policy[b])
        carry   = trace policy[done] error

    This is the tree-backup lambda-return. The anchor makes h tend to advantage / anchor, so that
    old choices are safe to replay; at 0 it is the textbook actor.
    """

    discount: sf.Fraction = 0.993
    critic_rate: sf.Fraction = 0.25
    anchor: sf.NonNegative = 0.3
    cuts_traces: bool = True
    """Without it the carry has no factor policy[done], so credit reaches further back."""

    @property
    def units(self) -> int:
        return self.sizes["options"] + 1

    @sf.kernel
    def criticise(self) -> None:
        """3b: train the last context's value towards this one's."""
        if self.age > 1:
            then, column = self.slot(1), len(self.policy)
            indices, values = self.past_contexts[then]
            before = 0.0
            for k in sf.lanes(len(values)):
                before += values[k] * self.weights[indices[k], column]
            future = 0.0 if self.terminated else self.discount * self.value
            self.dopamine = self.reward + self.curiosity + future - sf.total(before)
            if self.learning:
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
                future = self.update(after, reward + self.discount * future)
            continuing = self.replay_follows[after]

    def update(self, after: int, target: float) -> float:
        """Learn the step that led to a row. Return the new value of its start, plus the carry."""
        context = self.replay_contexts[after - 1]
        chosen, acted = self.replay_choices[after]
        value = self.evaluate(context)
        advantage, chance = 0.0, 1.0
        for k in range(len(chosen)):
            if acted[k] != 0.0:
                head = self.head_of[chosen[k]]
                advantage += self.outputs[chosen[k]]
                for option in range(self.first_option[head], self.first_option[head + 1]):
                    advantage -= self.policy[option] * self.outputs[option]
                chance *= self.policy[chosen[k]] if self.cuts_traces else 1.0
        error = target - value - self.anchor * advantage

        step = self.pace() * self.replay_weights[after] * error
        self.lean(self.policy, self.replay_choices[after], self.actor_rate * step)
        self.change[len(self.policy)] = self.critic_rate * step
        nudge(context, self.active, self.weights, self.change)
        self.replay_errors[after] = error
        self.note(error)
        return float(value + self.critic_rate * step + self.trace * chance * error)
