import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import sapience_flow as sf
from sapience_flow.authoring.types import PortType, measure
from sapience_flow.authoring.values import from_parts, to_parts


@pytest.mark.parametrize(
    "text", ["bool[]", "float32[16]", "int32[rows, 2 * n + 1]", "float32[3, k of n]"]
)
def test_a_type_reads_back_as_written(text):
    assert str(PortType.parse(text)) == text


def test_an_axis_is_arithmetic_on_sizes():
    assert measure("2 * (n + 1) - m // 2", {"n": 4, "m": 7}) == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("float32", "not a port type"),
        ("flaot32[3]", "Did you mean 'float32'"),
        ("float32[1.5]", "not a size"),
        ("float32[-1]", "not a size"),
        ("float32[3,]", "not a size"),
        ("float32[2 ** 99]", "not a size"),
        ("float32[open('f')]", "not a size"),
        ("float32[k of n, 3]", "not a size"),
    ],
)
def test_a_malformed_type_is_refused(text, message):
    with pytest.raises(sf.FlowError, match=message):
        sf.Input(text)


@given(
    arrays(np.float32, array_shapes(), elements=st.sampled_from([0.0, 1.0, -2.5])),
    st.integers(0, 9),
)
def test_sparse_storage_keeps_every_value(dense, spare):
    room = int(np.count_nonzero(dense, axis=-1).max()) + spare
    type = PortType("float32", (*dense.shape, room), sparse=True)
    np.testing.assert_array_equal(from_parts(to_parts(dense, type), type), dense)
