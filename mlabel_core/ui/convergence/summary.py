"""What the fit did and what came of it, in plain words."""

from collections.abc import Callable

import streamlit as st

from mlabel_core.charts.playback.rated import is_fine, scale_in
from mlabel_core.charts.playback.summary import SURE, LabelChanges, summarise, typical_scores
from mlabel_core.inference.classifiers.held_out import FeatureCheck
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import HAVE_NO_E_STEP, LEARN_FEATURES, METHODS
from mlabel_core.support.wording import counted
from mlabel_core.ui.background import in_background
from mlabel_core.ui.cautions import GRAVE
from mlabel_core.ui.convergence.controls import choose
from mlabel_core.ui.fitting import fit_again, method_title
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import literal


def headline(result: Result) -> None:
    """Draws the line above the player: the method and its outcome, or why the features are of no use."""
    text, is_warning, action = _headline_text(result)
    with st.container(horizontal=True, vertical_alignment="center", key="headline"):
        # Auto's own sentence names the method that it chose.
        title = "" if result.settings.method == "auto" and not result.stopped else f"**{method_title(result)}** · "
        st.markdown(f"{':material/warning: ' if is_warning else ''}{title}{literal(text)}", width="stretch")
        if action:
            st.button(action[0], on_click=action[1], size="small")


def _headline_text(result: Result) -> tuple[str, bool, tuple[str, Callable[[], None]] | None]:
    """Returns the headline, whether it is a warning, and the label and action of the button beside it, if any."""
    check = _feature_check(result)
    features_fail = check is None or not check.helps
    wants_features = result.settings.method in LEARN_FEATURES
    all_given = result.settings.trust_gold and bool(result.data.pinned.all())
    why = check.message if check else "This data has no features."
    text = f"{result.reason} {_outcome(result)}"
    action: tuple[str, Callable[[], None]] | None = None
    if result.stopped:
        text, action = "You stopped this fit, so these labels are unfinished.", ("Fit again", fit_again)
    elif all_given:
        text = "Every item has gold, and you trust it, so there is nothing left to work out."
        action = ("Stop trusting gold", lambda: choose("trust_gold", False))
    elif features_fail and wants_features:
        risk = (
            "It may do worse than the majority."
            if check
            else "It can only learn the class shares, and may drift to the commonest class."
        )
        text, action = f"{why} {risk}", ("Use Auto", lambda: choose("method", "auto"))
    elif features_fail and result.settings.method == "auto" and not scale_in(result):
        action = ("Try EM+Prior", lambda: choose("method", "em-prior"))
    return text, result.stopped or all_given or (features_fail and wants_features), action


def summary_section(result: Result) -> None:
    """Draws the figures and notes on what the fit found."""
    summary, check = _summary(result), _feature_check(result)
    st.subheader(f"What {method_title(result)} found")
    with st.container(horizontal=True, key="figures"):
        ending = "Converged" if result.converged else "Stopped" if result.stopped else "Not converged"
        ending = ending if result.iterations or result.stopped else "Nothing to iterate"
        _figure(ending, counted(result.iterations, "iteration"))
        if not is_fine(result):
            differ = "Items whose label is not among their most voted classes. The player marks them as overturned."
            _figure("Differ from the majority", counted(summary.overturned, "label"), differ)
        if typical := remembered("typical-scores", result, lambda: typical_scores(result)):
            moved, reach = typical
            _figure("Scores move by", moved, "Their mean distance from the plain mean of each item's ratings.")
            _figure("Typical 95% interval", f"± {reach}", "The median over the items' scores.")
        else:
            unsure = f"Items whose label is less than {SURE:.0%} probable."
            _figure("Still unsure", counted(summary.unsure, "item"), unsure)
        if summary.accuracy and summary.majority_accuracy:
            score, gain = summary.accuracy, summary.accuracy.value - summary.majority_accuracy.value
            _figure(
                "Right, where gold is known",
                f"{score.value:.1%}",
                f"On {counted(score.items, 'item')}, with a 95% interval of {score.low:.1%} to {score.high:.1%}. "
                f"That is {100 * gain:+.1f} points on majority vote. A tie counts as a guess among the tied classes.",
            )

    lines = [check.message if check else "This data has no features, so the votes are the only evidence."]
    if summary.settled and not is_fine(result):
        lines.append(f"{counted(summary.settled, 'item')} whose votes were tied got a label.")
    if summary.filled:
        lines.append(f"{counted(summary.filled, 'item')} without votes got a label.")
    if summary.tied:
        lines.append(f"{counted(summary.tied, 'item is', 'items are')} still tied, and marked so in the download.")
    if pinned := int(result.data.pinned.sum()):
        lines.append(f"{counted(pinned, 'item is', 'items are')} pinned to a trusted class, and left out of accuracy.")
    if result.C is not None and result.settings.C == "auto":
        lines.append(f"The penalty was chosen on held-out items: C = {result.C:g}.")
    if result.calibration:
        lines.append(result.calibration.message)
    # The settings that a method ignores are greyed out, and the page itself chooses the prior.
    lines += [note.message for note in result.notes if note.code not in (*GRAVE, "unused-setting")]
    # What stands above the player is not said again.
    lines = [line for line in lines if line not in _headline_text(result)[0]]
    st.markdown("\n".join(f"- {literal(line)}" for line in dict.fromkeys(lines)))

    if result.settings.method != "auto":
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            why = f"It {METHODS['auto'].summary.lower()}"
            st.markdown(f"**For labels that you will use, choose Auto.** {why}", width="stretch")
            st.button("Use Auto", key="recommended-auto", on_click=choose, args=("method", "auto"))


def _figure(label: str, value: str, hint: str | None = None) -> None:
    """Draws one figure in a bordered box."""
    st.metric(label, value, help=hint, border=True)


def _summary(result: Result) -> LabelChanges:
    """Returns the fit's summary, kept for this visitor."""
    return remembered("summary", result, lambda: summarise(result))


def _feature_check(result: Result) -> FeatureCheck | None:
    """Returns whether the features predict held-out votes as a FeatureCheck, or None without features."""
    # A method that ignores the features has not checked them yet, which takes a while on large data.
    return in_background("check", result, lambda _: result.feature_check, text="Checking the features", stoppable=False)


def _outcome(result: Result) -> str:
    """Returns the sentence on whether the fit converged and what it overturned, or "" if it has no loop."""
    if result.chosen in HAVE_NO_E_STEP:
        return ""
    ending = "converged in" if result.converged else "had not converged after"
    if is_fine(result):
        return f"It {ending} {counted(result.iterations, 'iteration')}."
    changed = _summary(result).overturned
    effect = f"overturned the majority on {counted(changed, 'item')}" if changed else "overturned no majority"
    return f"It {ending} {counted(result.iterations, 'iteration')}, and {effect}."
