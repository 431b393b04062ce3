"""The one tokeniser, for text in any script. The features and the lesson's filter both use it."""

import unicodedata
from collections import Counter

import regex

_UNSPACED = r"\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = rf"[[\p{{L}}\p{{M}}]&&[{_UNSPACED}]]+"
_TOKEN = regex.compile(
    rf"""
    [a-z0-9]++(?![^\x00-\x7f])  # Most words: this spares them the slower tests below.
    | [!?\p{{Han}}\p{{Extended_Pictographic}}]
    | {_UNSPACED_RUN}
    | [[\p{{L}}\p{{N}}]--[\p{{Han}}{_UNSPACED}]] [[\p{{L}}\p{{M}}\p{{N}}]--[\p{{Han}}{_UNSPACED}]]*
    """,
    regex.VERBOSE | regex.VERSION1,
)
_is_unspaced = regex.compile(_UNSPACED_RUN, regex.VERSION1).fullmatch


def tokens(text: str) -> list[str]:
    """Returns a list of a text's words in lower case, in which "!" and "?" count as words.

    A Chinese character or an emoji is a word. Other scripts that put no space between words give pairs of letters.
    """
    found: list[str] = _TOKEN.findall(unicodedata.normalize("NFKC", text).lower())
    if text.isascii():
        return found
    return [word for token in found for word in (_pairs(token) if _is_unspaced(token) else (token,))]


def _pairs(run: str) -> list[str]:
    """Returns a list of the overlapping two-letter strings in a text without spaces. A lone letter is kept as it is."""
    letters = regex.findall(r"\X", run)
    return ["".join(letters[start : start + 2]) for start in range(max(len(letters) - 1, 1))]


def bag_of_words(text: str) -> Counter[str]:
    """Returns a `Counter` of how often each of a text's words occurs, in order of first appearance."""
    return Counter(token for token in tokens(text) if token not in ("!", "?"))
