"""What stands above the player: the title with its few words of jargon explained, and the fit's outcome in a line."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlabel_core.analysis.outcome.items import has_fine_scale, scale_in
from mlabel_core.inference.classifiers.held_out import FeatureCheck
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import HAVE_NO_E_STEP, LEARN_FEATURES
from mlabel_core.support.wording import counted
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.background import in_background
from mlabel_core.ui.banner import banner_line
from mlabel_core.ui.convergence.controls import choose
from mlabel_core.ui.fitting import fit_again, method_title
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_project, current_visit, current_work
from mlabel_core.ui.widgets import literal

_WORDS = """\
Several assessors voted on each item, and they did not always agree. EM works out which class each item really has.

- The **prior** π is what an item's votes say. As plain shares, two votes against one give 2/3 and 1/3.
- The **prediction** is what a classifier says from the item's features.
- The **posterior** is both together: prior × prediction, rescaled. Its top class is the item's **label**.
- EM takes turns. The **M-step** fits the classifier to the posteriors, and the **E-step** updates the posteriors \
from the classifier, until they stop moving.
- An item is **overturned** if its label is not its most voted class.
- On a scale, an item's **score** is its estimated rating, and an assessor's **leniency** is how much higher than the \
others they rate.
- **Gold** is a known true class. It only keeps score, unless you choose to trust it.

Click an item to follow it. ← and →, or a presenter's clicker, step through the run.
"""


def title_row() -> None:
    """Draws the page's title, the data's name and links to other pages. Only a sample's name fits in their row."""
    project = current_project()
    data, is_sample = project.as_read, project.sample is not None and not current_work().needs_saving
    change = "votes become labels" if data.comparisons is None else "votes become a ranking"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(f"Watch {change}" if data.marks is None else f"Watch {data.marks.plural} merge", width="content")
        if is_short := is_sample and not project.has_several and not current_visit().earlier:
            banner_line()
        else:
            st.space("stretch")
        if data.comparisons is None and data.marks is None:
            _reading_guide()
        if is_sample:
            st.page_link(page("data"), label="Use your own data", icon=":material/upload:")
        st.page_link(page("vote"), label="Class vote", icon=":material/groups:", query_params={"exercise": "digits"})
    with st.container():
        if not is_short:
            banner_line()


def _reading_guide() -> None:
    """Draws the popover that explains the page's words."""
    with st.popover("How to read this", icon=":material/help:", type="tertiary"), st.container(width=560):
        if sample := SAMPLES.get(current_project().sample or ""):
            st.markdown(f"**{sample.title}.** {sample.description}")
        st.markdown(_WORDS)
        lesson = "New to priors and posteriors? Take the Bayes lesson"
        st.page_link(page("bayes"), label=lesson, icon=":material/school:")


def headline(result: Result) -> str:
    """Draws the line above the player, with the fit's outcome or what is amiss and a remedy, and returns its text."""
    check = checked_features(result)
    method = result.method
    features_fail = check is None or not check.helps
    buttons: dict[str, Callable[[], None]] = {}
    icon = ":material/warning: "
    if result.stopped:
        text = "You stopped this fit, so these labels are unfinished."
        buttons["Fit again"] = fit_again
    elif result.settings.trust_gold and result.data.pinned.all():
        text = "Every item has gold, and you trust it, so there is nothing left to work out."
        buttons["Stop trusting gold"] = partial(choose, "trust_gold", False)
    elif features_fail and method in LEARN_FEATURES:
        text = "This data has no features. It can only learn the class shares, and may drift to the commonest class."
        text = f"{check.message} It may do worse than the majority." if check else text
        buttons["Use Auto"] = partial(choose, "method", "auto")
    else:
        icon = ""
        text = f"{result.reason} {_ending(result)}"
        if features_fail and method == "auto" and not scale_in(result):
            buttons["Try EM+Prior"] = partial(choose, "method", "em-prior")
    # Auto's own sentence names the method that it chose.
    title = "" if method == "auto" and not result.stopped else f"**{method_title(result)}** · "
    with st.container(horizontal=True, vertical_alignment="center", key="headline"):
        st.markdown(f"{icon}{title}{literal(text)}", width="stretch")
        for label, action in buttons.items():
            st.button(label, on_click=action, size="small")
    return text


def checked_features(result: Result) -> FeatureCheck | None:
    """Returns the check of whether the features predict held-out votes, or None without features."""
    # A method that ignores the features has not checked them yet, which takes a while on large data.
    return in_background("check", result, lambda _: result.feature_check, text="Checking the features", stoppable=False)


def _ending(result: Result) -> str:
    """Returns the sentence on whether the fit converged and what it overturned, or "" if it has no loop."""
    if result.chosen in HAVE_NO_E_STEP:
        return ""
    verb = "converged in" if result.converged else "had not converged after"
    ending = f"{verb} {counted(result.iterations, 'iteration')}"
    changed = result.overturned.sum()
    effect = f"the majority on {counted(changed, 'item')}" if changed else "no majority"
    return f"It {ending}." if has_fine_scale(result) else f"It {ending}, and overturned {effect}."
