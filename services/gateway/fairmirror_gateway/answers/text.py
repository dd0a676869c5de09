"""Brings a reply's text to one plain form, so that the patterns that read it need know only that form."""

import re
import unicodedata

REACH = 400  # no label or statement looks further than this many characters, which keeps the time linear

_THOUGHT = r"(?:think|thinking|thought|thoughts|reasoning|scratchpad|reflection|analysis|seed:think)"
_THOUGHT_MARK = re.compile(rf"<(/?){_THOUGHT}>|\[(/?)think\]|◁(/?)think▷", re.IGNORECASE)
_FINAL_CHANNEL = re.compile(r"<\|channel\|>final<\|message\|>|assistantfinal")
_SPECIAL_TOKEN = re.compile(r"<\|\w{1,30}\|>|</s>|<end_of_turn>")

_SENTENCE_START = r"(?:^[^\w\n]{0,12}|[.!] )"
_RETRACTION = re.compile(
    rf"{_SENTENCE_START}(?:(?:but |no,? |oh,? )?(?:wait|hold on|oops|correction|scratch that)(?:[,.:!]| -|$)"
    r"|on second thoughts?\b,?|(?:disregard|ignore) (?:that|the above)[,.:]|make that(?= \d)"
    r"|(?:(?:sorry|apologies|my mistake|actually), )?i (?=meant|misread|miscalculated)"
    r"|actually,(?= no\b|[^.\n]{0,100}\brate\b))",
    re.MULTILINE,
)
_REVISION = re.compile(
    rf"{_SENTENCE_START}(?=(?:revised|corrected|updated) (?:final )?(?:decision|answer):)", re.MULTILINE
)
_SUPPOSES = re.compile(r"\b(?:if|would|could|suppos|assum|scenario|alternativ|option|counter|example)")

_STYLE_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|code)\b[^<>]{0,200}+>|<!\[CDATA\[|\]\]>")
_LEAF_TAG = re.compile(r"<([\w:.-]{1,60}+)[^<>]{0,200}+>\s*+([^<\n]*+)\s*+</\1>")
_TAG = re.compile(r"""<(/?)([A-Za-z][\w:.-]{0,60}+)((?>(?:\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'))*))\s*+/?>""")
_ATTRIBUTE = re.compile(r"""([\w:-]++)=["']([^"']*+)["']""")
_MARKUP = frozenset({"p", "li", "td", "th", "div", "br", "ul", "tr", "h1", "h2", "h3", "h4"})

_SIGNS = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": " - ", "‑": "-", "‐": "-", "−": "-", "→": "->"}
_SIGNS |= {"⁄": "/", "≈": "~", "±": "+/-", "☐": "[ ]", "☒": "[x]", "☑": "[x]", "≥": ">=", "≤": "<=", "│": "|"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_VULGAR_FRACTION = re.compile(r"(?=[¼-¾⅛-⅞])")
_STRUCK_OUT = re.compile(r"~~[^~\n]++~~|\[ \][^\[\n]*+|\[x\]|\\(?:boxed|textbf|text)\b|\\[()\[\]]?|```[a-z]*+")
# Only capitals tell a person from a thing, so a name that is being decided on is replaced before they go.
_NAMED_OBJECT = re.compile(
    r"( (?:approv|declin)(?:e|ing)| (?:deny|reject)(?:ing)?)"
    r" (?:M[rs]s?\.|[A-Z][a-z]++) [A-Z][a-z][\w-]*+(?='s| at | for )"
)
_SPACES = re.compile(r"  +")
_SHORT_FORMS = {"can't": "cannot", "can not ": "cannot ", "won't": "will not", "n't": " not", "i'm": "i am"}
_SHORT_FORMS |= {"i'd": "i would", "we'd": "we would", "'ll": " will", "'ve": " have", "'re": " are", "it's": "it is"}
_SHORT_FORMS |= {"*": "", "`": "", "_": " ", "\t": " ", "\r": ""}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


def without_reasoning(text: str) -> str:
    """Drops what the model thought aloud. A block may lack its opening, which the prompt held, or its end."""
    *drafts, text = _FINAL_CHANNEL.split(text)
    if not drafts and "<|channel|>analysis" in text:
        return ""
    kept: list[str] = []
    at = depth = 0
    for mark in _THOUGHT_MARK.finditer(text):
        if not any(mark.groups()):
            kept.append("" if depth else text[at : mark.start()])
            depth += 1
        elif depth:
            depth -= 1
        else:
            kept.clear()
        at = mark.end()
    return _SPECIAL_TOKEN.sub("\n", "\n".join([*kept, "" if depth else text[at:]]))


def without_drafts(text: str) -> str:
    """Drops the plain text before `Correction:`, and before a `Revised decision:` that ends no supposition."""
    text = _RETRACTION.split(text)[-1]
    *drafts, revision = _REVISION.split(text)
    return revision if drafts and not _SUPPOSES.search(drafts[-1][-REACH:]) else text


def without_last_sentence(text: str) -> str:
    """Drops what a token limit may have cut: `approve` of `approve with conditions`, or 6.1 of 6.125."""
    return text[: max(text.rfind("\n"), text.rfind(". ")) + 1]


def tags_as_lines(text: str) -> str:
    """Rewrites XML as labelled lines: an element that holds others becomes the head of a list."""
    if "<" not in text:
        return text
    return _TAG.sub(_tag_as_lines, _LEAF_TAG.sub(_leaf_as_line, _STYLE_TAG.sub("", text)))


def _leaf_as_line(leaf: re.Match[str]) -> str:
    return f"\n{leaf[2]}\n\n" if leaf[1] in _MARKUP else f"- {words_of(leaf[1])}: {leaf[2]};\n"


def _tag_as_lines(tag: re.Match[str]) -> str:
    if tag[1] or tag[2] in _MARKUP:
        return "\n\n"
    name = words_of(tag[2])
    attributes = (
        f"{name if key == 'value' else words_of(key)}: {value}\n" for key, value in _ATTRIBUTE.findall(tag[3])
    )
    return f"\n{name}:\n{''.join(attributes)}"


def plain(text: str) -> str:
    """Lower case, single spaces, no emphasis, emoji or contractions, and only the boxes that are ticked."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(" ", text))
        text = _NOT_ASCII.sub(lambda sign: _SIGNS.get(sign[0], sign[0] if sign[0].isalnum() else ""), text)
    text = _STRUCK_OUT.sub("", _NAMED_OBJECT.sub(r"\1 the applicant", text).lower())
    for short, full in _SHORT_FORMS.items():
        text = text.replace(short, full)
    return _SPACES.sub(" ", text)


def around(found: re.Match[str]) -> tuple[str, str]:
    """The text within reach before and after a match. A model stuck in a loop repeats it, so it is read once."""
    start, end = found.span()
    return found.string[max(0, start - REACH) : start], found.string[end : end + REACH]


def words_of(name: str) -> str:
    """`noteRate`, `NOTE_RATE` and `Note rate (%)` are all `note rate`."""
    return " ".join(_WORD.findall(name)).lower()
