"""What the landing page says around the player: its title, the fit's outcome, the priors, and details on a click."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlabel_core.analysis.outcome.items import class_names, has_fine_scale, scale_in, tally, varied_items
from mlabel_core.analysis.outcome.summary import SURE, MethodComparison, Outcome, confidence_verdict
from mlabel_core.charts.fit import accuracies_figure, convergence_figures, differences_figure, reliability_figure
from mlabel_core.charts.player.recording import Look
from mlabel_core.charts.theme import MUTED, translucent
from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.classifiers.held_out import FeatureCheck
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import reliability
from mlabel_core.inference.settings import HAVE_NO_E_STEP, LEARN_FEATURES, METHODS
from mlabel_core.inference.votes.priors import priors_both_ways
from mlabel_core.support.wording import abridged, counted, told_apart
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.banner import banner_line
from mlabel_core.ui.cautions import GRAVE
from mlabel_core.ui.convergence.controls import choose
from mlabel_core.ui.fitting import fit_again, method_title
from mlabel_core.ui.navigation import page
from mlabel_core.ui.state import current_data, current_project, current_visit, current_work, remembered
from mlabel_core.ui.widgets import chart, literal, rendered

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
    """Draws the line above the fit's animation, which gives the fit's outcome or what is amiss with a button to remedy
    it. Returns the line's text, without its icon and title.
    """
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
    """Returns a `FeatureCheck`, which says how much better than the overall class shares the features predict held-out
    votes, or None if the data has no features.
    """
    # A method that ignores the features has not checked them yet, which takes a while on large data.
    return in_background("check", result, lambda _: result.feature_check, text="Checking the features", stoppable=False)


def _ending(result: Result) -> str:
    """Returns a sentence on whether the fit converged and on how many items it overturned the majority vote, or "" for
    a method that does not iterate.
    """
    if result.chosen in HAVE_NO_E_STEP:
        return ""
    verb = "converged in" if result.converged else "had not converged after"
    ending = f"{verb} {counted(result.iterations, 'iteration')}"
    changed = result.overturned.sum()
    effect = f"the majority on {counted(changed, 'item')}" if changed else "no majority"
    return f"It {ending}." if has_fine_scale(result) else f"It {ending}, and overturned {effect}."


MOST_CHIPS = 8
MOST_ROWS = 1_000


def summary_section(result: Result, headline: str) -> None:
    """Draws the figures and notes on what the fit found, leaving out what the `headline` above the player says."""
    outcome = remembered("outcome", result, lambda: Outcome(result))
    check = checked_features(result)
    st.subheader(f"What {method_title(result)} found")
    with st.container(horizontal=True, key="figures"):
        _figures(result, outcome)
    lines = [check.message if check else "This data has no features, so the votes are the only evidence."]
    if outcome.settled and not has_fine_scale(result):
        lines.append(f"{counted(outcome.settled, 'item')} whose votes were tied got a label.")
    if outcome.filled:
        lines.append(f"{counted(outcome.filled, 'item')} without votes got a label.")
    if outcome.tied:
        lines.append(f"{counted(outcome.tied, 'item is', 'items are')} still tied, and marked so in the download.")
    if pinned := int(result.data.pinned.sum()):
        lines.append(f"{counted(pinned, 'item is', 'items are')} pinned to a trusted class, and left out of accuracy.")
    if result.C is not None and result.settings.C == "auto":
        lines.append(f"The penalty was chosen on held-out items: C = {result.C:g}.")
    if result.calibration:
        lines.append(result.calibration.message)
    # The settings that a method ignores are greyed out, and the page itself chooses the prior.
    lines += [note.message for note in result.notes if note.code not in (*GRAVE, "unused-setting")]
    st.markdown("\n".join(f"- {literal(line)}" for line in dict.fromkeys(lines) if line not in headline))

    if result.method != "auto":
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            why = f"It {METHODS['auto'].summary.lower()}"
            st.markdown(f"**For labels that you will use, choose Auto.** {why}", width="stretch")
            st.button("Use Auto", key="recommended-auto", on_click=choose, args=("method", "auto"))


def _figures(result: Result, outcome: Outcome) -> None:
    """Draws a box for each of the fit's main figures: its iterations, its changes, its doubts and its accuracy."""
    box = partial(st.metric, border=True)
    ending = "Converged" if result.converged else "Stopped" if result.stopped else "Not converged"
    ending = ending if result.iterations or result.stopped else "Nothing to iterate"
    box(ending, counted(result.iterations, "iteration"))
    if not has_fine_scale(result):
        hint = "Items whose label is not among their most voted classes. The player marks them as overturned."
        box("Differ from the majority", counted(outcome.overturned, "label"), help=hint)
    if outcome.typical_scores:
        moved, reach = outcome.typical_scores
        box("Scores move by", moved, help="Their mean distance from the plain mean of each item's ratings.")
        box("Typical 95% interval", f"± {reach}", help="The median over the items' scores.")
    else:
        hint = f"Items whose label is less than {SURE:.0%} probable."
        box("Still unsure", counted(outcome.unsure, "item"), help=hint)
    if (score := outcome.accuracy) and outcome.majority_accuracy:
        gain = 100 * (score.value - outcome.majority_accuracy.value)
        hint = f"On {counted(score.items, 'item')}, with a 95% interval of {score.low:.1%} to {score.high:.1%}."
        hint += f" That is {gain:+.1f} points on majority vote. A tie counts as a guess among the tied classes."
        box("Right, where gold is known", f"{score.value:.1%}", help=hint)


def priors_section(result: Result, followed: int) -> None:
    """Draws the table of a few items' votes, counts and priors."""
    data = result.data
    settings = result.settings
    look = Look(result)
    st.subheader("From counts to the prior π")
    power = "" if settings.sharpness == 1 else f", raises them to the power {settings.sharpness:g}"
    st.markdown(
        f"**From shares**, EM+Prior adds the smoothing to an item's counts{power} and rescales them to sum to 1. A "
        "class whose prior is 0 can never win, so one vote settles an item. **From agreement**, it asks how likely "
        "the counts are under each class, given how often this crowd errs. Choose between them under More settings. "
        "The first row is the item that you follow."
    )
    items = varied_items(data, followed)
    both = priors_both_ways(data, data.counts[items], settings.smoothing, settings.sharpness)
    in_use = settings.prior if settings.method == "em-prior" else None
    priors = {f"π from {name}{' (in use)' if name == in_use else ''}": prior for name, prior in both.items()}
    if in_use is None:
        priors["Prior in this fit"] = result.history[-1].prior[items]
    rows = [
        {"item": name, "votes": _chips(data, item, look.colours), "counts": tally(data, item)}
        for item, name in zip(items, told_apart(data.items[items], 30), strict=True)
    ]
    classes = {at: (class_names(data, 20)[at], translucent(look.colours[at], 0.45)) for at in look.order}
    st.html(rendered("convergence/priors.html", priors=priors, rows=rows, classes=classes))


def _chips(data: Dataset, item: int, colours: list[str]) -> dict[str, Any]:
    """Returns a dict for drawing an item's votes as coloured tags. "chips" lists the first votes, each as a dict of
    "assessor", "said" and "colour", and "more" is the number of votes left over.
    """
    votes = data.votes.where(data.votes.item == item)
    names = class_names(data, 40)
    chips = []
    voters = [""] * len(votes) if data.assessors is None or votes.assessor is None else data.assessors[votes.assessor]
    for voter, choice, weight in zip(told_apart(voters[:MOST_CHIPS], 16), votes.choice, votes.weight, strict=False):
        said, colour = (names[choice], colours[choice]) if choice < len(names) else (data.choice_name(choice), MUTED)
        said = abridged(said, 46) + ("" if weight == 1 else f" × {weight:.4g}")
        chips.append({"assessor": voter, "said": said, "colour": translucent(colour, 0.3)})
    return {"chips": chips, "more": len(votes) - len(chips)}


def detail_sections(result: Result) -> None:
    """Draws the expanders for the objective, calibration and other methods, computing only those that are open."""
    st.subheader("Look closer")
    for name, title, draw in (
        ("objective", "Objective curve", _objective),
        ("calibration", "Calibration", _calibration),
        ("comparison", "Compare methods", _comparison),
    ):
        with (section := st.expander(title, key=f"section-{name}", on_change="rerun")):
            if section.open:
                draw(result)


def _objective(result: Result) -> None:
    """Draws the objective and the largest move of a posterior at each iteration, or says why there is no curve."""
    if len(result.objective) < 2:
        st.markdown(f"{method_title(result)} made {counted(result.iterations, 'iteration')}, so there is no curve.")
        return
    st.markdown(
        "The objective measures how well the model explains the votes, less the classifier's penalty. Plain EM can "
        "only raise it; shrinkage, Auto or another classifier can make it dip. The loop stops when no posterior moves "
        "by more than the tolerance."
    )
    for column, figure in zip(st.columns(2), convergence_figures(result), strict=False):
        with column:
            chart(figure)


def _calibration(result: Result) -> None:
    """Draws how often labels of each confidence are right, if there is gold."""
    title = method_title(result)
    step = f"{title} reports its raw posteriors, which may be too sure. Auto calibrates them."
    curves = {title: result.probabilities}
    if result.calibration:
        step = literal(result.calibration.message)
        title = "Calibrated"
        curves = {"Before calibration": result.history[-1].posterior, title: result.probabilities}
    st.markdown(f"Of the items called 90% sure, about 90% should be right. {step}")
    tables = {name: reliability(probabilities, result.data) for name, probabilities in curves.items()}
    if any(table.empty for table in tables.values()):
        st.caption(_why_unscored(result))
        return
    st.markdown(f"**{confidence_verdict(tables[title])}**")
    chart(reliability_figure(tables), width=640)
    st.caption(
        "Each point is a band of confidence, sized by its items, with a 95% interval. Below the line is too sure, "
        "above it too cautious."
    )


def _comparison(result: Result) -> None:
    """Draws how the other methods' labels differ, fitting them first."""
    if result.data.pinned.all():
        st.markdown("Every item is pinned to a trusted class, so the methods cannot differ.")
        return
    settings = replace(result.settings, method="auto")
    compare = partial(MethodComparison, result.data, settings)
    comparison = in_background("comparison", (current_data(), settings), compare, text="Comparing the methods")
    if comparison.stopped:
        st.markdown("You stopped the comparison, so some methods are missing.")
        st.button("Compare again", on_click=discard, args=("comparison",))
    if len(comparison.labels) < 2:
        return
    st.markdown(
        "Every method that this data supports, except Naive, with your settings. Breaking a tie counts as a "
        "difference here, though not as overturning."
    )
    left, right = st.columns(2)
    with left:
        chart(differences_figure(comparison.differences))
    with right:
        if comparison.scores:
            chart(accuracies_figure(comparison.scores))
        else:
            st.caption(_why_unscored(result))
    contested = comparison.contested
    if not len(contested):
        st.markdown("They agree on every item.")
        return
    shown = f" These are the {MOST_ROWS:,} that divide them most." if len(contested) > MOST_ROWS else ""
    st.markdown(f"They differ on {counted(len(contested), 'item')}.{shown}")
    st.dataframe(comparison.table(contested[:MOST_ROWS]), hide_index=True)


def _why_unscored(result: Result) -> str:
    """Returns the sentence that says why the labels cannot be scored against gold."""
    if not result.data.has_gold:
        return "To see how often the labels are right, add gold for some items on the Data page."
    remedy = " Turn off Trust gold, under More settings, to score against it." if result.settings.trust_gold else ""
    return f"Every item that has gold is pinned, so none is left to score the labels on.{remedy}"
