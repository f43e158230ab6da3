import math

import sapience_flow as sf

from ..vectors import COUNT, group_starts
from .linear import nudge, padded, read_out


class ActorCritic(sf.Component):
    """A linear actor and TD critic that learn from replayed experience (2020 preface).

    Each motor group picks an option from the softmax of its preferences h. A replayed stretch is
    learned backwards, starting with carry = 0:

        error   = reward + discount (V(next) + carry) - V - anchor (h[chosen] - E h)
        V      += critic_rate error
        h[b]   += actor_rate error ([b is chosen] - policy[b])
        carry   = trace policy[chosen] error

    This is the tree-backup lambda-return. The anchor makes h tend to advantage / anchor, so that
    old choices are safe to replay; at 0 it is the textbook actor.
    """

    discount: sf.Fraction = 0.993
    trace: sf.Fraction = 0.9
    anchor: sf.NonNegative = 0.3
    critic_rate: sf.Fraction = 0.25
    actor_rate: sf.Fraction = 0.03
    rate_halflife: sf.Positive = 10_000.0
    """Both rates fall as 1 / (1 + ticks / rate_halflife)."""
    temperature: sf.Positive = 0.2
    """Of the softmax, in units of the mean |error|, so that the reward's scale does not matter."""
    error_memory: sf.Count = 10_000
    exploration: sf.Fraction = 0.08
    """The first chance of a uniform choice. It falls as 1 / (1 + ticks / exploration_halflife)."""
    exploration_halflife: sf.Positive = 3_000.0
    last_refit_rate: sf.Fraction = 0.2

    belief = sf.Input("float32[kept of kernels]")
    choice = sf.Output("float32[groups of options]")
    value = sf.Output("float32[]")

    replay_beliefs = sf.Input("float32[replay_rows, kept of kernels]")
    replay_choices = sf.Input("int32[replay_rows, groups]", within=(0, "options - 1"))
    replay_rewards = sf.Input("float32[replay_rows]")
    replay_terminal = sf.Input("bool[replay_rows]")
    replay_follows = sf.Input("bool[replay_rows]")

    old_beliefs = sf.Input("float32[batch_rows, kept of kernels]")
    new_beliefs = sf.Input("float32[batch_rows, kept of kernels]")
    rehearsed = sf.Input("float32[]", within=(0, 1))

    # There is a column of weights for each option, then one for the value, then padding.
    weights = sf.State("float32[kernels, columns]", learned=True)
    new_weights = sf.State("float32[kernels, columns]", learned=True)
    ticks = sf.State("int64[]", learned=True, within=COUNT)
    updates = sf.State("int64[]", learned=True, within=COUNT)
    mean_error = sf.State("float32[]", learned=True)

    starts = sf.Table("int64[groups + 1]")
    outputs = sf.State("float32[columns]")
    change = sf.State("float32[columns]")
    policy = sf.State("float32[options]")

    @property
    def columns(self) -> int:
        return padded(self.sizes["options"] + 1)

    def setup(self) -> None:
        self.starts = group_starts(self.sizes["options"])

    @sf.kernel
    def step(self) -> None:
        """Choose one option in each group."""
        self.value = self.evaluate(self.belief.indices, self.belief.values)
        exploration = self.exploration / (1.0 + float(self.ticks) / self.exploration_halflife)
        for group in sf.lanes(len(self.choice.values)):
            first, last = self.starts[group], self.starts[group + 1]
            option, remaining = first, sf.random() - self.policy[first]
            while remaining >= 0.0 and option + 1 < last:
                option += 1
                remaining -= self.policy[option]
            if self.learning and sf.random() < exploration:
                option = first + sf.random_below(last - first)
            self.choice.indices[group], self.choice.values[group] = option, 1.0
        self.ticks += 1

    @sf.kernel
    def learn(self) -> None:
        """Learn from the replayed rows, newest first."""
        indices, values = self.replay_beliefs.indices, self.replay_beliefs.values
        pace = 1.0 / (1.0 + float(self.ticks) / self.rate_halflife)
        future, continuing = 0.0, False
        for after in range(len(indices) - 1, 0, -1):
            if self.replay_follows[after]:
                if self.replay_terminal[after]:
                    future = 0.0
                elif not continuing:
                    future = self.evaluate(indices[after], values[after])
                target = self.replay_rewards[after] + self.discount * future
                future = self.update(after - 1, target, pace)
            continuing = self.replay_follows[after]

    @sf.kernel
    def refit(self) -> None:
        """Teach the new weights to give, from new beliefs, what the old gave from old ones."""
        rate = 1.0 - (1.0 - self.last_refit_rate) * self.rehearsed
        for row in range(len(self.old_beliefs.values)):
            indices, values = self.new_beliefs.indices[row], self.new_beliefs.values[row]
            read_out(
                self.old_beliefs.indices[row],
                self.old_beliefs.values[row],
                self.weights,
                self.change,
            )
            read_out(indices, values, self.new_weights, self.outputs)
            for column in sf.lanes(len(self.change)):
                self.change[column] = rate * (self.change[column] - self.outputs[column])
            nudge(indices, values, self.new_weights, self.change)

    @sf.kernel
    def commit(self) -> None:
        for row in sf.lanes(len(self.weights)):
            for column in range(len(self.outputs)):
                self.weights[row, column] = self.new_weights[row, column]
                self.new_weights[row, column] = 0.0

    def evaluate(self, indices: sf.Array, values: sf.Array) -> float:
        """Work out the preferences and the policy for a belief, and return its value."""
        read_out(indices, values, self.weights, self.outputs)
        temperature = max(self.temperature * self.mean_error, 1e-30)
        for group in sf.lanes(len(self.starts) - 1):
            first, last = self.starts[group], self.starts[group + 1]
            best, mass = self.outputs[first], 0.0
            for option in range(first + 1, last):
                best = max(best, self.outputs[option])
            for option in range(first, last):
                self.policy[option] = math.exp(
                    max((self.outputs[option] - best) / temperature, -30.0)
                )
                mass += self.policy[option]
            for option in range(first, last):
                self.policy[option] /= mass
        return float(self.outputs[len(self.policy)])

    def update(self, row: int, target: float, pace: float) -> float:
        """Learn one replayed step. Return its new value plus the carry."""
        indices, values = self.replay_beliefs.indices[row], self.replay_beliefs.values[row]
        chosen = self.replay_choices[row]
        value = self.evaluate(indices, values)
        advantage, chance = 0.0, 1.0
        for option in range(len(self.policy)):
            advantage -= self.policy[option] * self.outputs[option]
        for group in range(len(chosen)):
            advantage += self.outputs[chosen[group]]
            chance *= self.policy[chosen[group]]
        error = target - value - self.anchor * advantage

        actor_step = pace * self.actor_rate * error / float(len(chosen))
        critic_step = pace * self.critic_rate * error
        for option in sf.lanes(len(self.policy)):
            self.change[option] = -actor_step * self.policy[option]
        for group in range(len(chosen)):
            self.change[chosen[group]] += actor_step
        self.change[len(self.policy)] = critic_step
        nudge(indices, values, self.weights, self.change)

        self.updates += 1
        self.mean_error += (abs(error) - self.mean_error) / float(
            min(self.updates, self.error_memory)
        )
        return float(value + critic_step + self.trace * chance * error)
