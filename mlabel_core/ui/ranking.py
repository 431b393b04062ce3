"""What the pages show of comparisons: the leaderboard, the causes of disagreement and the judges' rankings."""

import streamlit as st

from mlabel_core.analysis.ranking import findings
from mlabel_core.analysis.ranking.leaderboard import Ranking, rank
from mlabel_core.charts import ranking as charts
from mlabel_core.ui.player import play
from mlabel_core.ui.state import current_data, remembered
from mlabel_core.ui.widgets import chart, literal, showing_errors
from mlabel_core.work.export import table_bytes


def current_ranking() -> Ranking:
    """Returns a `Ranking`, which holds the options' scores as fitted to the shown question's comparisons. If the data
    cannot be ranked, it shows the reason and ends the page.
    """
    data = current_data()
    with showing_errors(ends_page=True), st.spinner("Ranking…"):
        return remembered("ranking", data, lambda: rank(data))


def show_ranking() -> None:
    """Shows the scores settling, then the leaderboard and the matrix of wins."""
    ranking = current_ranking()
    st.markdown(f"**{literal(findings.headline(ranking))}** {literal(' '.join(findings.notes(ranking)))}")
    play(charts.settling_player(ranking).to_json(str(id(ranking))), key="player", has_plotly=True)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader(findings.titled("Leaderboard", ranking, charts.MOST_ON_LEADERBOARD))
        st.caption(findings.SCORES_EXPLAINED)
        chart(charts.leaderboard_figure(ranking), key="leaderboard")
    with right:
        st.subheader(findings.titled("Who beats whom", ranking, charts.MOST_IN_MATRIX))
        st.caption(findings.WINS_EXPLAINED)
        chart(charts.wins_figure(ranking), key="wins")
        st.subheader("Every option")
        formats = {"Score": st.column_config.NumberColumn(format="%.2f")}
        st.dataframe(findings.leaderboard_table(ranking), hide_index=True, column_config=formats)
        download_ranking()


def download_ranking() -> None:
    """Shows the button that downloads every option's score and rank."""
    table = table_bytes(current_ranking().to_frame(), "csv")
    st.download_button("Download the ranking", table, "ranking.csv", icon=":material/download:", on_click="ignore")


def show_causes() -> None:
    """Shows a card for each cause of disagreement, and each assessor's reliability and lean."""
    ranking = current_ranking()
    found = findings.findings(ranking)
    for column, (headline, detail) in zip(st.columns(len(found)), found, strict=True):
        with column.container(border=True, height="stretch"):
            st.markdown(f"**{literal(headline)}**  \n:small[{literal(detail)}]")
    if len(ranking.assessors):
        with st.expander("Each assessor's reliability and lean to one side"):
            st.caption(findings.RELIABILITY_EXPLAINED)
            st.dataframe(findings.assessors_table(ranking), hide_index=True)


def show_judge_ranking(judge: str) -> None:
    """Shows whether the judges, of whom this is one, rank the options as the people do."""
    if judge in (ranking := current_ranking()).judges:
        st.markdown(f"**Does a judge rank the options as the people do?** :small[{findings.TAU_EXPLAINED}]")
        st.dataframe(findings.judges_table(ranking), hide_index=True)
