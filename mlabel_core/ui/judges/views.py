"""The parts of the Judges page: who the judges are, the three answers, and the evidence for each."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
import streamlit as st

from mlabel_core.analysis.disagreement.intervals import number
from mlabel_core.analysis.judging.assessment import Assessment, Judge
from mlabel_core.analysis.judging.marking import assessor_names, likely_judges, marked_judges, unread_models
from mlabel_core.analysis.judging.mistakes import MOST_CLASSES, Mistakes
from mlabel_core.analysis.judging.rates import RATE_EXPLAINED
from mlabel_core.analysis.judging.replacement import EPSILON_EXPLAINED, EPSILON_STEPS, TEST_EXPLAINED
from mlabel_core.charts import judges as charts
from mlabel_core.data.dataset import Note
from mlabel_core.data.scales import numeric_order
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui import url
from mlabel_core.ui.disagreement.choices import choose_split, section, short_names, show_table, view_switch
from mlabel_core.ui.navigation import page
from mlabel_core.ui.scale import saving_widget
from mlabel_core.ui.state import current_project, open_sample, reread, update_project
from mlabel_core.ui.widgets import chart, literal, showing_errors
from mlabel_core.work.project import Project

VIEWS = {"test": "The test", "rate": "The rate", "mistakes": "Its mistakes"}

_judge = url.Parameter("judges", "judge", "", str, names_data=True)

_MEAN = "Mean rating"
_HINTS = {
    "Winning rate": "The share of the people whom the judge beats. 0.50 passes.",
    "Advantage": "How often the judge does at least as well as a person. It ranks the judges, whatever ε is.",
    "Passes from ε": "The smallest allowance at which it passes.",
    "Matches a person": "How often its answer is the same as a person's.",
    "Alpha with people": "Krippendorff's alpha of the people and this judge together: 1 is full agreement, 0 chance.",
    "Judge wins": "Items on which the judge is at least as close to the other people. A tie is a win for both.",
    "Person wins": "Items on which this person is at least as close to the other people. A tie is a win for both.",
    "p": "Corrected for the number of people. At 0.05 or less, the judge beats this person.",
    "Sensitivity": "Where a person names this class, how often the judge does too.",
    "Specificity": "Where a person names another class, how often the judge does not name this one.",
    "Leniency": "The judge's share of this class less the people's, on the same items, in percentage points.",
}
_QUESTIONS = {
    "test": "May it replace a person?",
    "rate": "What is the true rate?",
    "mistakes": "Where does it go wrong?",
}
_NEEDS = {
    "test": "A yes or no, from whether the judge agrees with the people as well as they do with each other. It takes "
    "two or three people who labelled the same 30 items or more.",
    "rate": "How many of all the items people would pass, say, with the judge's bias taken out. It takes the judge's "
    "answers on all items, and a person's on a random 50 or more.",
    "mistakes": "The classes that it confuses, whether it is too lenient, and the items on which the people agree and "
    "it does not.",
}
_VERDICTS = {True: ":material/check_circle: Yes", False: ":material/cancel: No", None: "Not known yet"}
_MOST_DISSENTS = 1000


def pick_judge(found: Assessment) -> Judge:
    """Draws the menus of judges and of the class whose rate is shown. Returns a `Judge`, which holds the results of
    comparing the chosen judge with people.
    """
    names = list(found.judges)
    classes = list(dict.fromkeys([*([_MEAN] if found.level != "nominal" else []), *found.classes]))
    _judge.set(_judge.value if _judge.value in names else "")
    if len(names) > 1:
        tied = url.tied("judges-judge", _judge.value or names[0], _judge.set)
        st.selectbox("Judge", names, format_func=short_names(names), width=270, **tied)
    if len(classes) > 1 and found.data.comparisons is None:
        options = saving_widget("rate_of", found.focus or _MEAN)
        st.selectbox("Rate of", classes, format_func=short_names(classes), width=270, **options)
    return found.judges[_judge.value or names[0]]


def offer_excluded_judges(project: Project) -> bool:
    """Draws a notice of any excluded judges with a button that brings them back, and returns whether there are any."""
    if names := sorted(project.assessors.judges & project.assessors.excluded & set(assessor_names(project.as_read))):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"Excluded on every page, so not assessed here: {literal(listed(names))}.", width="stretch")
            others = project.assessors.excluded - set(names)
            st.button("Bring back", on_click=update_project, kwargs={"excluded": others})
    return bool(names)


def offer_ratings(project: Project) -> None:
    """Draws a switch between the nominal and the ordinal level, if the classes are numbers or ordered."""
    ordered = project.ordering.scale[0] != "nominal"
    if ordered or len(numeric_order(project.as_read.classes)) > 2:
        hint = "A near miss then counts less than a far one. This sets the level of measurement on every page."
        tied = url.tied("judges-ratings", ordered, lambda on: update_project(level="ordinal" if on else "nominal"))
        st.toggle("These are ratings", help=hint, **tied)


def introduce(project: Project) -> None:
    """Draws what the page says while no judge is marked: what a judge is, and how to mark one."""
    st.write(
        "A **judge** is an assessor, usually a language model, that you compare with people. Upload its answers "
        "beside theirs, as one more column or file, and mark it here. mlabel calls no model."
    )
    with st.container(border=True):
        if project.as_read.assessors is None:
            st.write("This data does not say who gave each vote, so a judge cannot be told from the people.")
        else:
            suggest(project, "primary")
            choose_judges(project)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Try simulated judges", icon=":material/science:", on_click=open_sample, args=("judges",))
            st.page_link(page("data"), label="Upload your own", icon=":material/upload:")
    for column, (view, question) in zip(st.columns(len(_QUESTIONS)), _QUESTIONS.items(), strict=True):
        with column.container(gap="xxsmall"):
            st.markdown(f"**{question}**")
            st.markdown(_NEEDS[view])


def choose_judges(project: Project) -> None:
    """Draws the list in which the visitor marks assessors as judges."""
    names, marked = assessor_names(project.undecided), marked_judges(project.undecided)
    # Judges who are excluded, or who answered only other questions, stay marked.
    others = project.assessors.judges - set(names)
    # In a closed popover a widget misses a new value, and would send back its old one as a change. Hence a new key.
    tied = url.tied(f"judges-marked-{marked}", marked, lambda now: update_project(judges=others | set(now)))
    label = "Which assessors are judges? All the others count as people."
    st.multiselect(label, names, format_func=short_names(names), placeholder="Choose every model", **tied)


def suggest(project: Project, prominence: Literal["primary", "secondary"] = "secondary") -> None:
    """Draws a button that marks as judges the assessors who seem to be models, if there are any."""
    unread = unread_models(project.datasets) if project.options.predictions == "ignore" else []
    if not (models := [*likely_judges(project.undecided), *unread]):
        return
    one = len(models) == 1
    offer = f"{listed(models, most=8)} {'seems to be a model' if one else 'seem to be models'}."
    if unread:
        offer += " The export's predictions are left out now. Marking reads them as votes, on every page."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(literal(offer), width="content")
        label = "Mark it as a judge" if one else f"Mark these {counted(len(models), 'judge')}"
        if not st.button(label, key="judges-suggested", type=prominence):
            return
    with showing_errors():
        if unread:
            with st.spinner("Reading the predictions…"):
                reread(replace(project.options, predictions="votes"))
        update_project(judges=project.assessors.judges | set(models))
        st.rerun()


def _offered_views(found: Assessment) -> dict[str, str]:
    """Returns a dict from the URL name of each view of the Judges page to its title. The "rate" view is left out if the
    votes are comparisons between two options.
    """
    return {name: title for name, title in VIEWS.items() if name != "rate" or found.data.comparisons is None}


def choose_view(found: Assessment) -> str:
    """Draws the switch between the page's views, and returns the chosen one: "test", "rate" or "mistakes"."""
    views = _offered_views(found)
    return view_switch(views, url.choice(f"judges-{len(views)}", "view", views, "test"))


def show_answers(found: Assessment, judge: Judge) -> None:
    """Draws a card for each of the three questions, with the judge's answer in one sentence."""
    rate, mistakes = judge.rate.of(found.focus), judge.mistakes
    figure = number(rate.corrected.value, percent=found.focus is not None) if rate else _VERDICTS[None]
    differ = _VERDICTS[None]
    if mistakes:
        differ = f"{1 - mistakes.matches:.0%} differ" if found.classes else f"{mistakes.mean_distance:,.3g} off"
    doubt = "" if judge.rate.looks_random else "?"
    cards = {
        "test": (_VERDICTS[judge.passed], judge.verdict, judge.test_notes),
        "rate": (figure + doubt, judge.rate.sentence(found.focus), judge.rate.notes),
        "mistakes": (differ, found.mistakes_sentence(judge), judge.answer_notes),
    }
    views = _offered_views(found)
    for column, view in zip(st.columns(len(views)), views, strict=True):
        headline, sentence, notes = cards[view]
        with column.container(border=True, height="stretch", gap="xsmall", key=f"answer-{view}"):
            st.metric(_QUESTIONS[view], headline)
            st.markdown(literal(sentence))
            show_cautions(note for note in notes if note.message != judge.reason)


def show_cautions(notes: Iterable[Note]) -> None:
    """Draws each note as a small warning."""
    for note in notes:
        st.markdown(f":orange[:material/warning:] :small[{literal(note.message)}]")


def show_test(found: Assessment, judge: Judge) -> None:
    """Draws the evidence on whether a judge may replace a person: the allowance, the curve and the tables."""
    left, right = st.columns(2, gap="large")
    with section(left, "How the test works"):
        st.write(TEST_EXPLAINED)
        if judge.test:
            allowance = saving_widget("epsilon", min(found.epsilon, EPSILON_STEPS[-1]))
            st.slider("Allowance ε for being cheaper", 0.0, EPSILON_STEPS[-1], step=0.01, **allowance)
            st.caption(EPSILON_EXPLAINED)
    if judge.test:
        with section(right, judge.test.turning_point.removesuffix(".")):
            chart(charts.epsilon_figure(judge), alt="The share of the people beaten, at each allowance")
    st.subheader("The judges, from the best" if len(found.judges) > 1 else "In figures")
    _show_table(found.ranking_table())
    st.caption(" ".join(f"**{name}:** {_HINTS[name]}" for name in ("Winning rate", "Advantage")))
    if judge.test:
        with st.expander(f"{literal(listed([judge.name]))} against each person"):
            _show_table(judge.test.table(judge.epsilon))


def show_rate(found: Assessment, judge: Judge) -> None:
    """Draws the evidence for the true rate: the three estimates, and the rate in each part."""
    left, right = st.columns(2, gap="large")
    with section(left, "How the rate is corrected"):
        st.write(RATE_EXPLAINED)
        st.markdown(literal(judge.rate.precision(found.focus)))
        _link_to_audit()
        audit_only = current_project().chosen.audit_only
        if audit_only or current_project().log.audit:
            hint = "Choose this if the people's items were not drawn at random."
            st.toggle("Use only the audit's labels", help=hint, **saving_widget("audit_only", audit_only))
    if not judge.rate.of(found.focus):
        return
    with section(right, "Three estimates"):
        chart(charts.rate_figure(found, judge), alt="The rate by the judge, by the people and corrected")
    _show_table(judge.rate.table())
    n = len(judge.rate.shares)
    apart = " Each class is estimated on its own, so the shares may not add up to exactly 100%." if n > 2 else ""
    cut = f" These are the commonest {MOST_CLASSES} of {n:,} classes." if n > MOST_CLASSES else ""
    st.caption(f"In brackets are 95% intervals.{apart}{cut}")
    _show_split(found, judge)


def _link_to_audit() -> None:
    """Draws a link to the audit on the Review page."""
    label = "Label random items in the audit"
    st.page_link(page("review"), label=label, icon=":material/casino:", query_params={"view": "audit"})


def _show_split(found: Assessment, judge: Judge) -> None:
    """Draws the menu of columns to split by, and the judge's rate within each value of the chosen one."""
    if not (columns := list(map(str, found.data.content.columns))):
        return
    st.subheader("The rate in each part")
    choose_split(columns, found.column)
    if judge.parts:
        _show_table(judge.parts_table(found.focus))


def _show_table(table: pd.DataFrame, **options: Any) -> None:
    """Draws a table with a hint on each heading that has one."""
    hints = {name: st.column_config.Column(help=_HINTS[name]) for name in table.columns if name in _HINTS}
    show_table(table, column_config=hints, **options)


def show_mistakes(found: Assessment, judge: Judge) -> None:
    """Draws a judge's confusions, its sensitivity and specificity, and the items on which it dissents."""
    if (mistakes := judge.mistakes) is None:
        _link_to_audit()
        return
    if not found.classes:
        st.caption("Continuous ratings have no classes.")
        return
    left, right = st.columns(2, gap="large")
    hint = f"On {counted(mistakes.items, 'item')}. Blue is agreement and orange confusion."
    with section(left, "Its confusion with the people", hint):
        chart(charts.confusion_figure(mistakes), alt="What the judge says for each of the people's classes")
    with section(right, "A judge is like a medical test"):
        _link_to_lesson(found, judge, mistakes)
        _show_table(mistakes.classes_table())
        st.caption(f"**Leniency:** {_HINTS['Leniency']} In brackets are 95% intervals.")
    _show_dissents(mistakes)


def _link_to_lesson(found: Assessment, judge: Judge, mistakes: Mistakes) -> None:
    """Draws the judge's figures as those of a medical test, with a link that opens the lesson on them."""
    name = found.focus or list(found.classes)[-1]
    position = found.classes[name]
    rate = judge.rate.of(name)
    sensitivity, specificity = mistakes.sensitivity, mistakes.specificity
    if not (rate and sensitivity.count[position] and specificity.count[position]):
        return
    found_share, false_share = float(sensitivity.value[position]), 1 - float(specificity.value[position])
    st.markdown(
        f"As a test for {literal(listed([name]))}, it finds {found_share:.0%} of the items that people label so: its "
        f"**sensitivity**. It also says so of {false_share:.0%} of the others, so its **specificity** is "
        f"{1 - false_share:.0%}. That is why counting its answers does not give the true rate."
    )
    figures = {"prevalence": rate.corrected.value, "sensitivity": found_share, "false-positive": false_share}
    query = {"step": "3"} | {key: f"{min(max(value, 0.001), 0.999):.3f}" for key, value in figures.items()}
    label = "See these figures in the lesson's medical test"
    st.page_link(page("bayes"), label=label, icon=":material/school:", query_params=query)


def _show_dissents(mistakes: Mistakes) -> None:
    """Draws the items on which the people agree and the judge does not. A click opens one in Review."""
    st.subheader("Where the people agree and it dissents")
    if (table := mistakes.dissents_table(_MOST_DISSENTS)).empty:
        st.caption("The judge never differs from people who all agree.")
        return
    items = counted(len(mistakes.dissents), "item")
    hint = "Click a row to open it in Review."
    st.caption(f"On {items}, every human label names one class and the judge another. {hint}")
    if decided := current_project().log.labels:
        table.insert(4, "Your decision", table["Item"].map(decided).fillna(""))
    _show_table(table, key="judges-dissents", on_select="rerun", selection_mode="single-cell")
    for row, _ in st.session_state["judges-dissents"].selection.cells[:1]:
        st.switch_page(page("review"), query_params={"view": "queue", "item": table["Item"].iloc[row]})
