from typing import Literal

import sapience_flow as sf

from ..linear import nudge, reach
from ..vectors import fill
from .decider import Decider

PVI, PVR, LVE, LVI = range(4)
LIVE, REPLAYED = 0, 1
NEUTRAL = 0.5


class Pvlv(Decider):
    """A Serial Decision Maker whose critic is O'Reilly's PVLV model of dopamine (section 6.2).

    PVe = 0.5 + 0.5 clip(reward, -1, 1). Four units, each clip(0.5 + w.x, 0, 1), learn by the delta
    rule. The PV units see the delay line, or the belief if there is none; the LV units the belief.

        PVi   learns PVe, always
        PVr   learns 1 on any reinforcement and else 0.5, falling a hundred times more slowly
        LVe   learns PVe while the gate is open, and LVi does the same slowly

    In the `revised` form the gate opens on reinforcement or if PVr > 0.7. Dopamine is then the
    change in PVe - PVi, and otherwise the change in LVe - max(LVi, 0.1). In the `paper` form it
    opens if PVe or PVi is outside (0.2, 0.8), and dopamine is gate (PVe - PVi), plus LVe - LVi on
    what is new in the belief. Curiosity would hold the gate open, so its change is added instead.
    """

    form: Literal["revised", "paper"] = "revised"
    pvi_rate: sf.Fraction = 0.1
    pvr_rate: sf.Fraction = 0.2
    lve_rate: sf.Fraction = 0.1
    lvi_rate: sf.Fraction = 0.001
    dead_band: sf.Fraction = 0.05
    """A reward nearer to zero than this is no reinforcement."""

    last_levels = sf.State("float32[2, 3]")
    last_belief = sf.State("float32[2, rows]")

    @property
    def units(self) -> int:
        return self.sizes["options"] + 4

    @property
    def revised(self) -> bool:
        return self.form == "revised"

    @sf.kernel
    def criticise(self) -> None:
        """3b: make dopamine, and train the four units."""
        self.dopamine = self.condition(LIVE, self.context, self.reward, self.curiosity)
        if self.learning:
            self.note(self.dopamine)

    @sf.learns
    @sf.kernel
    def learn(self) -> None:
        """Live through the replayed rows again, and then credit their choices, newest first."""
        rows = len(self.replay_follows)
        for row in range(rows):
            follows = self.replay_follows[row]
            if not follows:
                fill(self.last_levels[REPLAYED], 0.0)
                fill(self.last_belief[REPLAYED], 0.0)
            if follows or self.replay_follows[min(row + 1, rows - 1)]:
                self.evaluate(self.replay_contexts[row])
                reward, curiosity = self.replay_rewards[row], self.replay_curiosity[row]
                self.replay_errors[row] = self.condition(
                    REPLAYED, self.replay_contexts[row], reward, curiosity
                )
                self.note(self.replay_errors[row])
        credit = 0.0
        for after in range(rows - 1, 0, -1):
            later = 0.0 if self.replay_terminal[after] else self.trace * credit
            credit = self.replay_errors[after] + later if self.replay_follows[after] else 0.0
            if credit != 0.0:
                self.evaluate(self.replay_contexts[after - 1])
                step = self.pace() * self.actor_rate * self.replay_weights[after] * credit
                self.lean(self.policy, self.replay_choices[after], step)
                nudge(self.replay_contexts[after - 1], self.active, self.weights, self.change)

    def condition(self, life: int, context: sf.Sparse, reward: float, curiosity: float) -> float:
        """One tick of the critic, on a context whose read-out is in `outputs`."""
        pve = NEUTRAL + NEUTRAL * min(max(reward, -1.0), 1.0)
        pvi, pvr, lve, lvi = self.level(PVI), self.level(PVR), self.level(LVE), self.level(LVI)
        reinforced = abs(reward) > self.dead_band
        gate = (
            reinforced or pvr > 0.7
            if self.revised
            else max(abs(pve - NEUTRAL), abs(pvi - NEUTRAL)) > 0.3
        )
        primary, learned, last = pve - pvi, lve - max(lvi, 0.1), self.last_levels[life]
        dopamine = primary - last[0] if gate else learned - last[1]
        last[0], last[1] = (0.0, 0.0) if gate else (primary, learned)
        if not self.revised:
            dopamine = self.onset(life, context) + (primary if gate else 0.0)
        dopamine += curiosity - last[2]
        last[2] = curiosity
        if self.learning:
            kept = self.sizes["kept"]
            timed = kept if self.active > kept else 0
            expectation = (1.0 if reinforced else NEUTRAL) - pvr
            expectation *= 1.0 if expectation > 0.0 else 0.01
            self.teach(PVI, context, timed, self.active, self.pvi_rate * primary)
            self.teach(PVR, context, timed, self.active, self.pvr_rate * expectation)
            if gate:
                self.teach(LVE, context, 0, kept, self.lve_rate * (pve - lve))
                self.teach(LVI, context, 0, kept, self.lvi_rate * (pve - lvi))
        return float(dopamine)

    def level(self, unit: int) -> float:
        return float(min(max(NEUTRAL + self.outputs[len(self.policy) + unit], 0.0), 1.0))

    def onset(self, life: int, context: sf.Sparse) -> float:
        """LVe - LVi through depressing synapses, which pass only a rise in their input."""
        indices, values = context
        before, first, burst = self.last_belief[life], len(self.policy), 0.0
        for k in sf.lanes(self.sizes["kept"]):
            weights, rise = self.weights[indices[k]], max(values[k] - before[indices[k]], 0.0)
            burst += rise * (weights[first + LVE] - weights[first + LVI])
        fill(before, 0.0)
        for k in range(self.sizes["kept"]):
            before[indices[k]] += values[k]
        return sf.total(burst)

    def teach(self, unit: int, context: sf.Sparse, first: int, last: int, change: float) -> None:
        """Move one unit by `change`, through the weights of some of the context's slots."""
        indices, values = context
        step = change * reach(values, first, last)
        for k in sf.lanes(first, last):
            if values[k] != 0.0:
                self.weights[indices[k], len(self.policy) + unit] += step * values[k]
