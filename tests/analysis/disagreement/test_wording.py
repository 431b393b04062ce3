from hypothesis import given, settings
from hypothesis import strategies as st

from mlabel_core.support.wording import listed, told_apart

LONG = "https://example.org/a/very/long/folder/of/pictures/that/all/share/a/beginning"


def test_names_that_differ_only_at_the_end_or_in_the_middle_stay_short_and_differ():
    names = [f"{LONG}/{batch}/{LONG}/{n}.png" for batch in ("first", "second") for n in (1, 2)] + ["cat"]
    short = told_apart(names, 22)
    assert len(set(short)) == 5 and max(map(len, short)) <= 30 and short[-1] == "cat"
    assert "first" in short[0] and "second" in short[2]
    assert len(set(listed(names[:2]).split(" and "))) == 2


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(["x" * 30, "y" * 9, "a", "b"]), max_size=7).map("".join)), st.integers(8, 40))
def test_different_names_never_look_the_same(names, length):
    short = told_apart(names, length)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
