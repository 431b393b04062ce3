import importlib.util
import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import DictVectorizer
from sklearn.naive_bayes import MultinomialNB

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.support.words import bag_of_words
from mlabel_core.teaching.bayes import own_texts
from mlabel_core.teaching.bayes.own_texts import OwnTexts, read_texts, typed_table
from mlabel_core.teaching.bayes.spam import FILTER_FILE, REAL, SMOOTHINGS, SPAM, spam_filter, train

bags = st.dictionaries(st.sampled_from("abcdefgh"), st.integers(1, 30), min_size=1)


def judge(message, smoothing=1.0):
    return spam_filter()[0].judge(bag_of_words(message), smoothing)


@given(st.lists(st.tuples(bags, st.sampled_from("xyz")), min_size=2), bags, st.sampled_from(SMOOTHINGS[1:]))
def test_training_matches_scikit_learn(examples, message, smoothing):
    texts, labels = zip(*examples, strict=True)
    vectors = DictVectorizer().fit(texts)
    oracle = MultinomialNB(alpha=smoothing).fit(vectors.transform(texts), labels)
    expected = oracle.predict_proba(vectors.transform(message))[0]
    np.testing.assert_allclose(train(texts, labels).judge(message, smoothing).posterior, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("smoothing", SMOOTHINGS[1:])
def test_the_shipped_filter_matches_scikit_learn(smoothing):
    stored = json.loads(FILTER_FILE.read_text())
    words, messages = list(stored["counts"]), np.array(stored["messages"])
    oracle = MultinomialNB(alpha=smoothing, class_prior=messages / messages.sum())
    oracle.fit(np.array(list(stored["counts"].values())).T, [REAL, SPAM])
    rng = np.random.default_rng(0)
    for length in (1, 3, 10, 40, 300):
        drawn = rng.integers(len(words), size=length)
        expected = oracle.predict_proba([np.bincount(drawn, minlength=len(words))])[0]
        verdict = judge(" ".join(words[word] for word in drawn), smoothing)
        np.testing.assert_allclose(verdict.posterior, expected, rtol=0, atol=1e-9)
        assert sum(line.log_odds for line in verdict.lines(SPAM, REAL)) == pytest.approx(verdict.log_odds_of(SPAM))


def test_it_is_96_percent_right_on_held_out_mail():
    held_out = spam_filter()[1][1.0]
    assert len(held_out.real) + len(held_out.spam) > 1000
    assert held_out.accuracy(0.5) >= 0.96


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_a_higher_threshold_trades_false_positives_for_missed_spam(smoothing):
    held_out = spam_filter()[1][smoothing]
    blocked, missed = zip(*map(held_out.mistakes, (0.001, 0.5, 0.999999, 1.0)), strict=True)
    assert blocked[0] > blocked[1] >= blocked[2] >= blocked[3] == 0
    assert missed[0] < missed[1] < missed[2] < missed[3] == len(held_out.spam)


def test_it_is_98_percent_right_on_text_messages(shared):
    (path,) = (shared / "data" / "sms_spam").glob("*.csv")
    table, columns = read_texts(Upload(path.name, path.read_bytes()))
    own = OwnTexts(table, *columns, path.name)
    assert len(own.labels) + own.skipped == 5574
    assert own.accuracy(1.0) >= 0.98


def test_cross_validation_cannot_memorise():
    assert unrelated_texts(10).accuracy(1.0) == 0.5


def test_two_texts_in_a_class_are_too_few_for_an_accuracy():
    assert unrelated_texts(2).accuracy(1.0) is None


def test_no_verdict_counts_as_wrong():
    # Each held-out text has a word that only the other class used, and one that only its own did.
    table = pd.DataFrame(
        {"text": [f"only{kind} {word}" for kind in "ab" for word in "vwxyz"], "class": [*"aaaaabbbbb"]}
    )
    table.loc[5:, "text"] = [f"onlyb {word}" for word in "wxyzv"]
    own = OwnTexts(table, "text", "class", "yours")
    assert (own.accuracy(0.0), own.accuracy(1.0)) == (0, 1)


def unrelated_texts(each):
    table = pd.DataFrame({"text": [f"word{'x' * n}" for n in range(2 * each)], "class": ["a", "b"] * each})
    return OwnTexts(table, "text", "class", "yours")


@pytest.mark.parametrize("message", ["", " \n!?", "zxqj vvkkq"])
def test_without_a_known_word_the_answer_is_the_prior(message):
    assert judge(message).posterior == pytest.approx(spam_filter()[0].prior)


def test_a_very_long_message_does_not_underflow():
    verdict = judge("free money " * 50_000)
    per_pair = judge("free money").log_odds(SPAM, REAL) - judge("").log_odds(SPAM, REAL)
    assert verdict.posterior.tolist() == [0, 1]
    assert verdict.log_odds(SPAM, REAL) == pytest.approx(50_000 * per_pair, rel=1e-4)


def test_one_zero_count_outweighs_everything_and_two_leave_no_verdict():
    trained = train([{"cash": 50, "prize": 1}, {"cash": 1, "agenda": 1}], ["spam", "ham"])
    verdict = trained.judge({"cash": 99, "agenda": 1}, 0.0)
    assert (verdict.posterior.tolist(), verdict.ruling_out(1)) == ([1, 0], ["agenda"])
    assert trained.judge({"cash": 99, "agenda": 1}, 1.0).ranking == [1, 0]
    torn = trained.judge({"prize": 1, "agenda": 1}, 0.0)
    assert torn.posterior is None
    assert math.isnan(torn.log_odds(0, 1))


@pytest.mark.parametrize(
    ("text", "bag"),
    [
        ("Free, FREE ｆｒｅｅ!", {"free": 3}),
        ("Été e\u0301te\u0301", {"été": 2}),
        ("Привет, мир", {"привет": 1, "мир": 1}),
        ("नमस्ते दुनिया", {"नमस्ते": 1, "दुनिया": 1}),
        ("مرحبا، عالم", {"مرحبا": 1, "عالم": 1}),
        ("免费iPhone🎉", {"免": 1, "费": 1, "iphone": 1, "🎉": 1}),
        ("カメラ", {"カメ": 1, "メラ": 1}),
        ("ดีมาก", {"ดีม": 1, "มา": 1, "าก": 1}),
    ],
)
def test_words_in_any_script(text, bag):
    assert bag_of_words(text) == bag


ROWS = [("1", "Win cash now", "spam"), ("2", "Lunch at noon", "ham"), ("3", "Cash prize", "Spam")]
ROWS += [("4", "See you at lunch", "ham"), ("5", "Win a prize", "spam")]


@pytest.mark.parametrize(
    "content",
    [
        "id,message,kind\n" + "\n".join(",".join(row) for row in ROWS),
        "My messages\n\nID;Text;Label\n" + "\n\n".join(";".join(row) for row in ROWS),
        "\n".join(f"{kind}\t{text}" for _, text, kind in ROWS),
        "\n".join(json.dumps({"label": kind, "text": text}) for _, text, kind in ROWS),
    ],
    ids=["csv", "title and semicolons", "no header", "json lines"],
)
def test_own_texts_read_the_same_however_they_are_saved(content):
    table, columns = read_texts(Upload("texts.jsonl" if content[0] == "{" else "texts.txt", content.encode()))
    trained = OwnTexts(table, *columns, "texts").trained
    assert (trained.classes, trained.texts.tolist()) == (("ham", "spam"), [2, 3])
    assert trained.counts[trained.vocabulary["cash"]].tolist() == [0, 2]


TEXTS = [
    ("Win cash, now", "spam"),
    ("Lunch at noon", "ham"),
    ("Note: cash prize", "spam"),
    ("Yes, see you, Sam", "ham"),
]


@pytest.mark.parametrize("is_typed", [True, False], ids=["typed", "file"])
@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("message,spam\n", '"{0}",{1}'),
        ("label,text\n", '{1},"{0}"'),
        ("message,spam\n", "{0},{1}"),
        ("", "{0},{1}"),
        ("", "{1}, {0}"),
        ("", "{0}\t{1}"),
        ("", "{1};{0}"),
    ],
)
def test_a_header_a_comma_or_the_text_first_invents_no_class(header, line, is_typed):
    lines = header + "".join(line.format(*row) + "\n" for row in TEXTS)
    table, columns = (
        (typed_table(lines), ("text", "class")) if is_typed else read_texts(Upload("t.csv", lines.encode()))
    )
    own = OwnTexts(table, *columns, "yours")
    assert (own.tally, own.doubt) == ("ham ×2, spam ×2", "")
    assert own.bags == [bag_of_words(text) for text, _ in TEXTS]


def test_a_line_without_its_class_is_refused_or_left_out_aloud():
    lines = "".join(f"{kind}, {text}\n" for text, kind in TEXTS)
    with pytest.raises(InputError, match=r"Line 5 .* no comma"):
        typed_table(lines + "Reminder: pay the rent")
    own = OwnTexts(typed_table(lines + "Hello there, friend"), "text", "class", "yours")
    assert (own.trained.classes, own.skipped) == (("ham", "spam"), 1)
    assert '"Hello there"' in own.doubt
    with pytest.raises(InputError, match="single text"):
        OwnTexts(typed_table("\n".join(f"one {n}, two {n}" for n in "abcde")), "text", "class", "yours")


def test_typed_examples_may_hold_commas_in_any_script():
    own = OwnTexts(typed_table("天气，今天下雨\n\n食物, 米饭, 面条\nempty, !"), "text", "class", "yours")
    assert (own.trained.classes, own.skipped) == (("天气", "食物"), 1)
    assert own.trained.judge(bag_of_words("面条"), 1.0).ranking == [1, 0]


@pytest.mark.parametrize(
    ("lines", "cause"), [("", "has none"), ("a, one\na, two", 'only "a"'), ("a, one\nb two", "Line 2 .* no comma")]
)
def test_unusable_examples_name_the_cause(lines, cause):
    with pytest.raises(InputError, match=cause):
        OwnTexts(typed_table(lines), "text", "class", "yours")


def test_unusable_tables_name_the_cause(monkeypatch):
    with pytest.raises(InputError, match=r"one\.csv has one column"):
        read_texts(Upload("one.csv", b"text\nhello\nworld\n"))
    table = pd.DataFrame(ROWS, columns=["id", "text", "kind"])
    with pytest.raises(InputError, match="same column"):
        OwnTexts(table, "text", "text", "texts")
    monkeypatch.setattr(own_texts, "MOST_COUNTS", 30)
    with pytest.raises(InputError, match="5 classes, too many"):
        OwnTexts(table, "text", "id", "texts")


def test_the_shipped_file_holds_only_common_words_and_scores():
    stored = json.loads(FILTER_FILE.read_text())
    assert FILTER_FILE.stat().st_size < 3_000_000
    assert set(stored) == {"version", "classes", "messages", "counts", "held_out"}
    assert all(word.isalpha() and sum(uses) >= 10 for word, uses in stored["counts"].items())
    assert list(stored["counts"]) == sorted(stored["counts"])


def test_the_build_keeps_no_address_name_signature_or_rare_word():
    spec = importlib.util.spec_from_file_location("build", APP_ROOT / "scripts" / "build_spam_filter.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    real = "From: Quillon <q@example.org>\nSubject: lunch {0}\n\nQuillon says ask hidden@example.org {1}\n-- \nmotto"
    spam = "Content-Type: text/html\n\n<style>font</style><b>cash</b> http://example.org/secret {0}"
    corpus = [script.read_mail(real.format(n, "rare" * (n < 9)).encode(), "real mail") for n in range(40)]
    corpus += [script.read_mail(spam.format(n).encode(), "spam") for n in range(40)]
    built = script.build(corpus * 2)
    assert list(built["counts"]) == ["ask", "cash", "lunch", "says"]
    assert sum(built["messages"]) + sum(map(len, built["held_out"]["1"])) == 80


def test_texts_swallowed_by_a_stray_quotation_mark_are_not_lost_silently():
    rows = [f"{'ham' if n % 2 else 'spam'},message number {n}" for n in range(30)]
    rows[20:24] = ['ham,"Yes, see you"'] * 4
    rows[4], rows[12] = 'spam,"Win cash', 'spam,a 12 inch pizza"'
    table, columns = read_texts(Upload("t.csv", "\n".join(["label,text", *rows]).encode()))
    assert "quotation mark" in OwnTexts(table, *columns, "t.csv").doubt
