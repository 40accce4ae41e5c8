import pytest

from api_contract_validator.contracts.values import is_deeper_than


@pytest.mark.parametrize(
    ("value", "depth"), [("[[", 0), ([], 1), ({"a": 1}, 1), ([{}], 2), ([1, {"a": [], "b": 2}], 3)]
)
def test_depth_counts_objects_and_arrays(value, depth):
    assert [is_deeper_than(value, limit) for limit in range(5)] == [n < depth for n in range(5)]


def test_depth_is_not_bound_by_the_recursion_limit():
    value = []
    for _ in range(5000):
        value = [value]
    assert is_deeper_than(value, 5000)
    assert not is_deeper_than(value, 5001)
