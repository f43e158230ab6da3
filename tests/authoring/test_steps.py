import sapience_flow as sf
from sapience_flow.authoring.steps import ANYTHING, mentions

from parts import Learner, alone


def hebb(component):
    component.weights += component.x


class Roundabout(Learner):
    @property
    def doubled(self):
        return 2 * self.x

    def step(self):
        self.y = [self.doubled[i] for i in range(1)]

    @sf.step
    def decay(self):
        factor = 0.5
        self.trace *= factor

    @sf.step
    def learn(self):
        hebb(self)


class Child(Roundabout):
    def decay(self):
        self.y = 0
        super().decay()


def test_a_steps_ports_are_found_through_properties_comprehensions_and_parents():
    def used(component, step):
        return mentions(component, step) & {*component._members, ANYTHING}

    assert used(Roundabout, "step") == {"x", "y"}
    assert used(Roundabout, "decay") == {"trace"}
    assert used(Child, "decay") == {"trace", "y"}
    assert used(Roundabout, "learn") == {ANYTHING}
    assert list(Child._steps) == ["step", "decay", "learn"]


def test_freezing_holds_what_a_helper_learns_even_if_the_step_reads_the_flag():
    class Explorer(Roundabout):
        @sf.step
        def learn(self):
            self.y += self.learning
            hebb(self)

    flow = sf.Flow(sf.Graph(extends=alone(Explorer(), x="float32[1]").graph, order=["it.learn"]))
    before = flow["it.weights"]
    flow.learning = False
    flow.tick(x=[1])
    assert flow["it.weights"] == before
