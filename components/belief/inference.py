"""Steps 1a to 1d of section 3.3, and the motor commands of section 4.8."""

import math

import sapience_flow as sf

from ..segments import NONE, owners, positions, take
from ..vectors import copy, decay, fill, next_active, normalise, surprise
from .ascent import LEAST_CHANCE, Ascent
from .tree import AWAKE


class Inference(Ascent):
    doubt: sf.Fraction = 0.05
    """The share of each prior that is uniform, so that evidence can always overturn it."""
    dissent: sf.Fraction = 1e-4
    """The virtual evidence for a kernel that was neither recalled nor chosen."""

    reading = sf.Input("float32[n]", gaps=True)
    likelihood = sf.Output("float32[kept of kernels]")
    """Each node's posterior from the readings alone, or zeros if it has seen none."""
    rarity = sf.Output("float32[]", initial=1)
    """The radius of the root's best kernel, to `rarity_power`: large where readings are rare."""
    recalled = sf.Input("float32[memories of kernels]", neutral=0, within=(0, 1))
    choices = sf.Input("float32[picks of choosable]", join=True, neutral=0)
    prediction = sf.Input("float32[kernels]", neutral=0, within=(0, 1))
    """A prior for any of the nodes, and zeros for the rest."""
    prior = sf.Output("float32[kernels]")
    forecast = sf.Output("float32[n]")
    """The readings that were expected, before they came."""
    belief = sf.Output("float32[kept of kernels]")
    inferred = sf.Output("float32[n]")
    """The readings, with the missing ones filled in."""
    command = sf.Output("float32[m]")
    offered = sf.Table("float32[options]")

    node_of = sf.Table("int32[kernels]")
    option_of = sf.Table("int32[choosable]")
    intent = sf.State("float32[groups of options]")
    sensed = sf.State("float32[links]", gaps=True)
    sensed_best = sf.State("int32[kept]", within=(0, "widest - 1"))
    sensed_chances = sf.State("float32[kept]")
    """`point`, `best` and `chances` as the readings left them, for learning."""
    virtual = sf.State("float32[kernels]")
    """Virtual evidence, as a cost."""
    swayed = sf.State("bool[nodes]")
    downward = sf.State("float32[links]")
    support = sf.State("float32[kernels]")
    totals = sf.State("float32[nodes, widest]")
    scratch = sf.State("float32[nodes, widest]")

    @property
    def options(self) -> sf.Size:
        leaves = self.kernels.segments[: self.groups]
        return sf.Size.of(sf.Segment(leaf.name, leaf.shape, "choice") for leaf in leaves)

    @property
    def siblings(self) -> bool:
        """Whether a node's evidence travels down to its siblings."""
        return self.messages != "thesis"

    def setup(self) -> None:
        super().setup()
        self.offered, self.node_of = 1, owners(self.kernels)
        self.option_of = positions(self.sizes["choosable"], self.options)

    @sf.kernel
    def sense(self) -> None:
        """1a: pass likelihoods up."""
        self.rarity = self.ascend(AWAKE, self.reading, self.pose)
        self.publish(AWAKE, self.likelihood, True)
        copy(self.point, self.sensed)
        copy(self.best, self.sensed_best)
        copy(self.chances, self.sensed_chances)

    @sf.kernel
    def weigh(self) -> None:
        """1b: take in virtual evidence. A recall travels up the tree; a decision stays in its leaf.

        A motor leaf keeps its last decision until the next.
        """
        fill(self.virtual, 0.0)
        for node in sf.lanes(self.nodes):
            self.swayed[node] = False
        k = next_active(self.recalled.values, 0)
        if k < len(self.recalled.values):
            self.recollect(k)
        take(self.choices, self.option_of, self.node_of, self.intent)
        against = -math.log(max(self.dissent, LEAST_CHANCE))
        for option in sf.lanes(len(self.offered)):
            leaf = self.node_of[option]
            if self.intent.values[leaf] != 0.0 and self.intent.indices[leaf] != option:
                self.virtual[option] += against

    @sf.kernel
    def expect(self) -> None:
        """1c: pass priors down, with nothing of this tick's evidence, as far as a forecast."""
        for tier in range(self.tiers - 1, -1, -1):
            first, last = self.tier(tier)
            for node in sf.teams(first, last):
                self.inherit(node, self.prior)
                if node <= self.root:
                    self.mix_prior(node)
        for link in sf.lanes(self.first_link[self.root + 1]):
            source = self.link_input[link]
            if 0 <= source < len(self.forecast):
                self.forecast[source] = self.downward[link] / self.focus[AWAKE, source]

    @sf.kernel
    def believe(self) -> None:
        """1d: posteriors, from the root down."""
        copy(self.prior, self.support)
        for tier in range(self.tiers - 1, -1, -1):
            first, last = self.tier(tier)
            for node in sf.teams(first, last):
                self.conclude(node)
        self.publish(AWAKE, self.belief, False)
        for i in sf.lanes(len(self.reading)):
            self.inferred[i] = self.guesses[i] if math.isnan(self.reading[i]) else self.reading[i]

    @sf.kernel
    def drive(self) -> None:
        """command = normalise(prior virtual) . centres, which leaves out what is sensed."""
        for leaf in sf.lanes(self.groups):
            at, kernels, link, last = self.place(leaf)
            first, entry = self.first_kernel[leaf], self.link_input[link] - len(self.forecast)
            least = math.inf
            for i in range(kernels):
                least = min(least, self.virtual[first + i])
            mass, mean, winner, most = 1e-30, 0.0, 0, 0.0
            for i in range(kernels):
                weight = max(self.prior[first + i], 1e-12) * decay(least - self.virtual[first + i])
                mass, mean = mass + weight, mean + weight * self.centres[AWAKE, at + i]
                if weight > most:
                    winner, most = i, weight
            for i in range(last - link):
                self.command[entry + i] = float(i == winner) if self.tabular[leaf] else mean / mass

    def recollect(self, k: int) -> None:
        """Favour what is recalled from slot `k` on, and pass that up the tree."""
        while k < len(self.recalled.values):
            self.favour(self.recalled.indices[k], self.recalled.values[k])
            k = next_active(self.recalled.values, k + 1)
        for tier in range(self.tiers):
            first, last = self.tier(tier)
            for node in sf.teams(first, min(last, self.root + 1)):
                self.pass_up(node)

    def favour(self, kernel: int, chance: float) -> None:
        node, floor = self.node_of[kernel], max(self.dissent, LEAST_CHANCE)
        if not self.swayed[node]:
            for other in sf.lanes(self.first_kernel[node], self.first_kernel[node + 1]):
                self.virtual[other] = -math.log(floor)
        self.virtual[kernel], self.swayed[node] = -math.log(min(max(chance, floor), 1.0)), True

    def pass_up(self, node: int) -> None:
        """Work a node out again, if it or one below it has virtual evidence."""
        below, totals = 0, self.totals[node]
        for k in sf.lanes(self.first_child[node], self.first_child[node + 1]):
            below += int(self.swayed[self.children[k]])
        if sf.total(below) == 0 and not self.swayed[node]:
            return
        if self.first_child[node] < self.first_child[node + 1]:
            self.appraise(AWAKE, node, self.scratch[node])
        if node < self.root:
            for i in sf.lanes(self.size(node)):
                totals[i] = self.costs[node, i] + self.virtual[self.first_kernel[node] + i]
            self.decide(node, totals)
            self.blank[node], self.swayed[node] = False, True
            self.tell_parent(node)

    def inherit(self, node: int, prior: sf.Array) -> None:
        """A node's prior: its parent's message, its prediction, or the geometric mean of both."""
        first, last, link = self.first_kernel[node], self.first_kernel[node + 1], self.uplink[node]
        predicted = 0.0
        for i in sf.lanes(first, last):
            predicted += self.prediction[i]
        predicted = sf.total(predicted)
        for i in sf.lanes(first, last):
            own = self.prediction[i] if predicted > 0.0 else 1.0
            given = own if link == NONE else max(self.downward[link + i - first], 0.0)
            prior[i] = (math.sqrt(own * given) if predicted > 0.0 else given) + LEAST_CHANCE
        normalise(prior, first, last, 1.0 - self.doubt)
        for i in sf.lanes(first, last):
            prior[i] += self.doubt / float(last - first)

    def mix_prior(self, node: int) -> None:
        """downward = prior . means"""
        first, last = self.first_link[node], self.first_link[node + 1]
        offset, greatest, mass = self.first_kernel[node], 0.0, 0.0
        for i in sf.lanes(self.size(node)):
            greatest = max(greatest, self.prior[offset + i])
        least, means = self.faint * sf.largest(greatest), self.means[AWAKE]
        for link in sf.lanes(first, last):
            self.downward[link] = 0.0
        for i in range(self.size(node)):
            chance, row = self.prior[offset + i], self.row(node, i)
            if chance >= least:
                mass += chance
                for link in sf.lanes(first, last):
                    self.downward[link] += chance * means[row + link]
        for link in sf.lanes(first, last):
            self.downward[link] /= max(mass, LEAST_CHANCE)

    def conclude(self, node: int) -> None:
        if self.siblings and node < self.root:
            self.tell_child(self.parent[node], node)
            self.inherit(node, self.support)
        costs, totals, first = self.costs[node], self.totals[node], self.first_kernel[node]
        for i in sf.lanes(self.size(node)):
            totals[i] = costs[i] + self.virtual[first + i] + surprise(self.support[first + i])
        self.decide(node, totals)
        if self.gappy and node <= self.root:
            self.guess(AWAKE, node)

    def tell_child(self, node: int, child: int) -> None:
        """Pearl's message: the means for a child, weighted by the belief without its own part."""
        first, last = self.first_kept[node], self.first_kept[node + 1]
        least, weights = math.inf, self.scratch[child]
        for k in sf.lanes(first, last):
            own = self.child_cost(AWAKE, node, self.best[k], child)
            weights[k - first] = self.totals[node, self.best[k]] - own
            least = min(least, weights[k - first])
        least, link = sf.smallest(least), self.uplink[child]
        for k in sf.lanes(last - first):
            weights[k] = decay(least - weights[k])
        end, means = link + self.size(child), self.means[AWAKE]
        for y in sf.lanes(link, end):
            self.downward[y] = 0.0
        for k in range(first, last):
            weight, row = weights[k - first], self.row(node, self.best[k])
            for y in sf.lanes(link, end):
                self.downward[y] += weight * means[row + y]
