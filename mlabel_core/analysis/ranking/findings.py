"""A ranking in plain sentences and display tables, which the pages, the command and the report share."""

from collections.abc import Iterator

import pandas as pd

from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.ranking.leaderboard import Ranking
from mlabel_core.support.wording import counted, listed

SCORES_EXPLAINED = "Scores with 95% intervals. A lead of 1 wins 73% of the votes that are not ties."
WINS_EXPLAINED = "How often the row beat the option with that number. A tie is half a win, and a gap was not compared."
RELIABILITY_EXPLAINED = "Reliability is how sharply the votes follow the scores: 1 is usual, and 0 is guessing."
TAU_EXPLAINED = "Tau is 1 for the same order and 0 for an unrelated one. Noise in either ranking lowers it."


def headline(ranking: Ranking) -> str:
    """Returns a sentence that says which option is first, or which could be."""
    names = ranking.leaders["option"][ranking.leaders["rank_low"] == 1].tolist()
    first = "first in the largest group" if ranking.options["group"].nunique() > 1 else "first"
    if len(names) == 1:
        return f"{listed(names)} is {first}, by more than chance."
    return f"Any of {counted(len(names), 'option')} could be {first}: {listed(names, most=3)}."


def titled(title: str, ranking: Ranking, most: int) -> str:
    """Returns `title` for a chart of at most `most` options, with a suffix such as ": the first 20 of 45" if any option
    with a score is left out.
    """
    drawn, scored = min(len(ranking.leaders), most), ranking.options["score"].count()
    return title if drawn == scored else f"{title}: the first {drawn} of {scored:,}"


def notes(ranking: Ranking) -> Iterator[str]:
    """Yields sentences on what the leaderboard rests on, and on what it cannot say."""
    table = ranking.options
    unseen = table[table["comparisons"] == 0]
    if (groups := table["group"].nunique()) > 1:
        yield f"No chain of comparisons joins the {groups:,} groups of options, so each is ranked on its own."
    if predicted := unseen["option"][unseen["score"].notna()].tolist():
        yield f"Nobody compared {listed(predicted)}, so the features alone give the score."
    if unscored := unseen["option"][unseen["score"].isna()].tolist():
        yield f"Nobody compared {listed(unscored)}, so there is no score."
    if ranking.judges:
        yield f"Only people's votes count, and not those of the judges ({listed(list(ranking.judges))})."
    if ranking.model.alike:
        yield "Many assessors consistently oppose the rest, so all count alike and the intervals allow for taste."
    elif (clusters := ranking.clusters) is not None:
        unit = "screen" if clusters is ranking.data.votes.screen else "prompt"
        yield f"The intervals allow for options that suit some of the {counted(len(pd.unique(clusters)), unit)}."
    if (tau := ranking.gold_tau) is not None:
        yield f"Kendall's tau with the gold is {tau:.2f}."


def findings(ranking: Ranking) -> list[tuple[str, str]]:
    """Returns a list of pairs of a headline and its detail, as text. They cover agreement and position bias and, where
    the data allow, length bias, flagged assessors and circular preferences.
    """
    same, alpha = ranking.agreement.values()
    title = f"Two votes on a pair agree {same.value or 0:.0%} of the time"
    found = [("No pair has two votes", same.reason) if same.reason else (title, f"Alpha is {alpha.spelled()}.")]
    left, right, _ = ranking.model.answers.sum(axis=0)
    detail = f"Ties aside, the left wins {left / max(left + right, 1):.0%} of the votes. Between equal options, {{}}."
    found.append(_bias(ranking.position_bias, "position", ("the left", "the right"), detail))
    if ranking.length_bias.value is not None:
        detail = "The longer text wins {} of the votes that are not ties. It may also be the better one."
        found.append(_bias(ranking.length_bias, "length", ("longer texts", "shorter texts"), detail))
    if len(assessors := ranking.assessors) > 1:
        flagged = assessors[assessors["flag"] != ""].groupby("flag")["assessor"]
        detail = " ".join(f"{str(flag).capitalize()}: {listed(names.tolist(), most=3)}." for flag, names in flagged)
        title = f"Assessors who do not follow the scores: {flagged.size().sum():,} of {len(assessors):,}"
        found.append((title, detail or "Nobody clearly votes at random or always picks one side."))
    if (cycles := ranking.cycles).observed or cycles.expected >= 1:
        title = "Preferences go round in circles" if cycles.beyond_chance else "No clear sign of true cycles"
        detail = f"A beats B, B beats C and C beats A in {counted(cycles.observed, 'triple')}"
        found.append((title, f"{detail}. Noise alone would give about {cycles.expected:,.0f}."))
    return found


def leaderboard_table(ranking: Ranking) -> pd.DataFrame:
    """Returns a table for display, with each scored option's rank, score, intervals and number of comparisons, best
    first.
    """
    table = ranking.to_frame().dropna(subset="score")
    shown = {
        "Option": table["option"],
        **({"Group": table["group"]} if "group" in table else {}),
        "Rank": table["rank"].astype(int),
        "Plausible ranks": _range(table, "rank", "{}"),
        "Score": table["score"].round(2) + 0,
        "95% interval": _range(table, "score", "{:z.2f}"),
        "Comparisons": table["comparisons"],
    }
    return pd.DataFrame(shown)


def assessors_table(ranking: Ranking) -> pd.DataFrame:
    """Returns a table for display, with each assessor's flag, number of comparisons, reliability, ties and lean to the
    left. A column that would be empty is left out.
    """
    table = ranking.assessors
    lean = table["position_bias"].map("{:.0%} (".format).astype(str) + _range(table, "position_bias", "{:.0%}") + ")"
    shown = {
        "Assessor": table["assessor"],
        "Flag": table["flag"],
        "Comparisons": table["comparisons"],
        "Reliability": table["reliability"].round(2),
        "Ties": table["ties"].map("{:.0%}".format),
        "Left wins between equals": lean.where(table["position_bias"].notna(), ""),
    }
    return pd.DataFrame({name: column for name, column in shown.items() if (column != "").any()})


def judges_table(ranking: Ranking) -> pd.DataFrame:
    """Returns a table of text with a row for the people's ranking and for each judge's: its Kendall's tau with the
    people's, its first option, and its position and length biases.
    """
    rows = [
        {
            "Ranked by": str(name),
            "Kendall's tau": "" if own is ranking else Coefficient(ranking.tau(own)).spelled(),
            "First": own.leaders["option"].iloc[0],
            "Left wins between equals": own.position_bias.spelled(percent=True),
            "Longer text wins": own.length_bias.spelled(percent=True),
        }
        for name, own in [("The people", ranking), *ranking.judges.items()]
    ]
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "undefined").any()]


def _range(table: pd.DataFrame, name: str, form: str) -> "pd.Series[str]":
    """Returns a Series of text that joins the columns `name`_low and `name`_high as "low to high", or gives one figure
    where they are alike.
    """
    low, high = (table[f"{name}_{end}"].map(form.format).astype(str) for end in ("low", "high"))
    return low.where(low == high, low + " to " + high)


def _bias(found: Coefficient, name: str, ends: tuple[str, str], detail: str) -> tuple[str, str]:
    """Returns a pair of texts, a headline and its detail, on whether the votes have a position or length bias. `ends`
    names what is favoured above and below one half.
    """
    if found.low is None or found.high is None:
        return f"A {name} bias cannot be measured", found.reason or ""
    title = f"No clear {name} bias" if found.low <= 0.5 <= found.high else f"The votes favour {ends[found.high < 0.5]}"
    return title, detail.format(found.spelled(percent=True))
