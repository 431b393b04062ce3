import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlabel_core.charts.ledger import MOST_LINES, ledger_figure
from mlabel_core.support.ledger import LedgerLine


def drawn(*lines):
    return ledger_figure(lines, favoured="<b>yes", rival="no", colours=("#0072B2", "#E69F00"))


def figures(figure):
    return [text.strip() for text in figure.data[2].text[::-1]]


def test_each_bar_starts_where_the_last_ended():
    figure = drawn(
        LedgerLine("Prior", -math.log(499)), LedgerLine("Test", math.log(24.25)), LedgerLine("Test", -math.log(2))
    )
    assert figures(figure) == ["1 : 499", "× 24", "÷ 2", "<b>1 : 41</b>"]
    assert np.exp(figure.data[0].base[::-1]) == pytest.approx([1, 1 / 499, 24.25 / 499, 1])
    assert len(set(figure.data[0].y)) == 4


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from([math.inf, -math.inf, math.nan]), max_size=40))
def test_any_ledger_fits_its_axis(moves):
    figure = drawn(*(LedgerLine("word", move) for move in moves))
    low, high = figure.layout.xaxis.range
    assert len(figure.data) == 3
    assert len(figure.data[0].y) <= MOST_LINES + 1
    assert all(low < end < high for end in figure.data[1].x)
    assert not any("nan" in text or "inf" in text for text in figures(figure))


def test_folding_keeps_the_total_and_the_strongest():
    figure = drawn(*(LedgerLine(f"word {n}", 5.0 if n == 70 else 0.01) for n in range(100)))
    assert figure.data[1].x[0] == pytest.approx(5.99)
    assert any(row.startswith("word 70") for row in figure.data[0].y)


def test_names_stay_text():
    figure = drawn(LedgerLine("<a href=x>", 0.0), LedgerLine("zero", -math.inf))
    assert figures(figure)[1] == "not &lt;b&gt;yes"
    assert figure.data[0].y[-1].startswith("&lt;a")
