from hypothesis import given
from hypothesis import strategies as st

from sesgo.runtime.streams import map_chunks


@given(st.lists(st.integers(0, 3000), max_size=200), st.integers(1, 5))
def test_each_item_is_worked_on_once_and_comes_back_in_order(sizes, threads):
    items, seen = list(enumerate(sizes)), []

    def work(chunk):
        seen.extend(chunk)
        return chunk

    assert list(map_chunks(work, items, size=lambda item: item[1], threads=threads)) == items
    assert sorted(seen) == items
