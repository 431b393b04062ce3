"""One item on show: its content, and who said what about it."""

import math
import re
from collections.abc import Collection
from pathlib import Path

import streamlit as st

from mlabel_core.charts.ledger import ledger_figure
from mlabel_core.charts.theme import colours_along
from mlabel_core.data.comparisons import OUTCOMES, TEXTS
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.explain import ledger
from mlabel_core.inference.result import Result
from mlabel_core.inference.scores import scale_of
from mlabel_core.inference.settings import Settings
from mlabel_core.support.memo import kept_with
from mlabel_core.support.wording import abridged, counted, shortened, told_apart
from mlabel_core.ui.fitting import method_title
from mlabel_core.ui.pictures.showing import large_picture
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.widgets import chart, literal
from mlabel_core.work.review.evidence import Support, content_of

_MOST_CHARACTERS = 20_000
_MOST_CELLS = 200
_MOST_VOTERS = 12
_SHORT_CELL = 24

_LEDGER_HEIGHT = 330
_LINE_CHARACTERS = 65

STYLE = Path(__file__).with_name("style.css")


def item_card(data: Dataset, item: int, *, hidden: Collection[str] = ()) -> None:
    """Draws the item's id, picture and cells, except for the `hidden` columns."""
    if data.comparisons is not None:
        _comparison_card(data, item)
        return
    cells = {name: text for name, text in content_of(data, item).items() if name not in hidden}
    with st.container(border=True, gap="xsmall"):
        st.html(rendered("review/title.html", name=abridged(str(data.items[item]), 300)))
        large_picture(data, item)
        if not cells:
            if not data.pictures:
                st.caption("The files hold no text or other content for this item, so look it up by its id.")
            return
        long_first = sorted(cells.items(), key=lambda cell: len(cell[1]) <= _SHORT_CELL)[:_MOST_CELLS]
        shown = [
            (abridged(name, 80), shortened(text, _MOST_CHARACTERS), len(text) > _SHORT_CELL)
            for name, text in long_first
        ]
        st.html(rendered("review/cells.html", cells=shown, least_height=_usual_height(data)))
        if len(cells) > _MOST_CELLS:
            st.caption(f"And {counted(len(cells) - _MOST_CELLS, 'more column')}.")
        # A link to click, never a picture: the page fetches nothing by itself.
        for name, text in long_first:
            if re.fullmatch(r"https?://\S+", text):
                st.link_button(f"Open {literal(shortened(name, 30))}", text, size="small", icon=":material/link:")


def _comparison_card(data: Dataset, item: int) -> None:
    """Shows the prompt, and each option's name and text under the class that chooses it."""
    cells = data.content.iloc[item]
    if prompt := cells.get("prompt"):
        st.text(f"Prompt: {shortened(prompt, _MOST_CHARACTERS)}")
    for column, outcome, text in zip(st.columns(2, gap="xsmall"), OUTCOMES, TEXTS, strict=False):
        with column.container(border=True, gap="xxsmall", height=260 if text in cells else "stretch"):
            st.caption(outcome)
            st.text(shortened(f"{cells[outcome]}\n\n{cells.get(text, '')}".strip(), _MOST_CHARACTERS))


def _usual_height(data: Dataset) -> float:
    """Returns the height in rem that holds nine in ten items' texts, so that the buttons beneath stay in place."""

    def measure() -> float:
        content = data.content.iloc[:500].drop(columns=data.picture_columns, errors="ignore")
        texts = content.select_dtypes(exclude="number").iloc[:, :_MOST_CELLS]
        lengths = [cells.astype("str").str.len().fillna(0).quantile(0.9) for _, cells in texts.items()]
        lines = [math.ceil(length / _LINE_CHARACTERS) for length in lengths if length > _SHORT_CELL]
        short_row = 2.9 if content.shape[1] > len(lines) else 0
        return min(sum(1.8 + 1.76 * count for count in lines) + short_row - 0.5, 11) if lines else 0

    return kept_with(data, "card-height", measure)


def colours_of(data: Dataset, settings: Settings) -> list[str]:
    """Returns each class's colour, the same as in the player."""
    scale = scale_of(data, settings)
    return colours_along(list(data.classes), scale.classes.tolist() if scale else [], data.origin.later_classes)


def evidence(result: Result, item: int, support: list[Support]) -> None:
    """Draws who voted for what, the posterior, and the ledger of why the fit prefers its label."""
    data = result.data
    colours = colours_of(data, result.settings)
    names = told_apart(data.classes, 60)
    if (scores := result.scores) is not None and scores.iloc[item].notna().all():
        span = scores["score_high"].max() - scores["score_low"].min()
        decimals = max(0, 2 - math.floor(math.log10(span))) if span > 0 else 1
        score, low, high = (f"{value:,.{decimals}f}" for value in scores.iloc[item])
        st.markdown(
            f"**Score {score}** (95% interval {low} to {high})",
            help="The item's place on the scale. Classes that are words count from 1, the lowest.",
        )
    rows = [_support_row(names[each.position], colours[each.position], each) for each in support]
    st.html(rendered("review/support.html", rows=rows))
    if len(data.classes) < 2:
        return
    reasons = ledger(result, item)
    favoured, rival = told_apart(data.classes[[reasons.favoured, reasons.rival]], 30)
    verdict = "is torn between" if result.is_tied[item] else "prefers"
    st.caption(
        f"Why {method_title(result)} {verdict} **{literal(favoured)}** "
        f"{'and' if result.is_tied[item] else 'to'} **{literal(rival)}**",
        help="Each line multiplies or divides the odds between these two classes. The last line is their product.",
    )
    sides = colours[reasons.favoured], colours[reasons.rival]
    figure = ledger_figure(reasons.lines, favoured=favoured, rival=rival, colours=sides)
    chart(figure.update_layout(height=min(figure.layout.height, _LEDGER_HEIGHT)), key="review-ledger")


def _support_row(name: str, colour: str, support: Support) -> dict[str, object]:
    """Returns the template's values for one class: its name, colour, posterior, votes and voters."""
    voters = ", ".join(told_apart(support.voters[:_MOST_VOTERS], 40))
    if len(support.voters) > _MOST_VOTERS:
        voters += f" and {len(support.voters) - _MOST_VOTERS:,} more"
    votes = f"{support.votes:,.10g} vote{'' if support.votes == 1 else 's'}" if support.votes else "nobody"
    return {"name": name, "colour": colour, "share": support.probability, "votes": votes, "voters": voters}
