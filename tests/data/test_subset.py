import operator
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fst import Subset
from fst._data.subset import changes, toggled

pytestmark = pytest.mark.kernel

sets = st.sets(st.integers(0, 299)) | st.sets(st.integers(0, 299)).map(set(range(300)).difference)


@given(sets, sets, st.integers(0, 299))
def test_behaves_as_a_set(a, b, feature):
    A, B = Subset(300, a), Subset(300, b)
    assert (list(A), len(A), feature in A) == (sorted(a), len(a), feature in a)
    for operation in (operator.or_, operator.and_, operator.sub, operator.xor):
        assert list(operation(A, B)) == sorted(operation(a, b))
    for comparison in (operator.le, operator.lt, operator.ge, operator.eq):
        assert comparison(A, B) == comparison(a, b)
        assert comparison(A & B, B) == comparison(a & b, b)
    assert set(~A) == set(range(300)) - a
    assert list(toggled(A, feature)) == sorted(a ^ {feature})
    assert changes(A, B) == sorted(a ^ b)


def test_indexes_arrays_hashes_and_pickles():
    subset = Subset(5, [3, 1, 3])
    assert np.arange(10, 15)[subset].tolist() == [11, 13]
    assert {subset: 1}[pickle.loads(pickle.dumps(subset))] == 1


@pytest.mark.parametrize("features", [[5], [-1], [2**40], [0.5], [True, False], [[1]], "ab", 3])
def test_refuses_what_is_no_index(features):
    with pytest.raises(ValueError, match="feature"):
        Subset(5, features)


def test_refuses_to_mix_universes():
    with pytest.raises(ValueError, match="of 6 features, not of 5"):
        Subset(5) | Subset(6)
