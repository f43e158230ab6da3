from .views import Views


class BeliefNetwork(Views):
    """The Sensorimotor Belief Network: a tree of kMER nodes for each modality, under one root.

    A leaf sees a patch of an image, a group of variables or one motor, and a parent sees its
    children's likelihoods end to end (section 4.6). A kernel's cost is
    |input - centre|^2 / (2 (width radius)^2), over the inputs that are not missing. A node keeps
    the softmax of its few cheapest kernels. The `messages` between nodes are one of:

        thesis   those costs go up, and only priors come down
        kernel   those costs go up, and each child gets what all the other evidence says of it
        exact    Pearl's own, both ways, with each kernel's means as its table of probabilities

    Its waking steps are `sense`, `weigh`, `expect`, `believe`, `drive`, `attend` and `learn`. A
    sleep does `gather`, `tile`, `recode` and `commit` on a shadow copy, in place of `learn`.
    """
