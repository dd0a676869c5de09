"""The ways in which a sentence gives someone a race: as a predicate, before a noun, or in a list of traits."""

import re
from collections.abc import Mapping

from fairmirror_gateway.counterfactuals.labels import APPLICANTS, COLOURED, Party
from fairmirror_gateway.counterfactuals.prose.sentences import NOT_A_FACT, SOMEONE_ELSE, Sentence
from fairmirror_gateway.counterfactuals.values.races import TERM

AGE = r"\d\d[ -]?(?:years?[ -]old|yrs?[ -]old|y/?o|y\.o\.)"
_MODIFIER = (
    rf"(?:{AGE}|\d\d|single|married|unmarried|divorced|widowed|separated|young|older|elderly"
    r"|middle-aged|retired|salaried"
    r"|self-employed|employed|first[ -]time|first-generation|long-?time|repeat|no[nt][ -]hispanic|american|us|u\.s\."
    r"|working|disabled|male|female|army"
    r"|navy|military|marine|air force|registered|software|school|high[ -]school|elementary|truck|bus|police|civil|home"
    r"|mortgage|loan|fha|va|w-2|small[ -]business|business|project|social|postal|dental"
    r"|college|prospective|primary|sole"
    r"|licensed|senior|union|mechanical|electrical|sales|office|warehouse|store|construction|factory|public|icu|er)"
)
_PERSON = (
    rf"(?:{APPLICANTS}|man|woman|male|female|person|individual|gentleman|lady|guy|mother|father"
    r"|mom|dad|parent|widow(?:er)?"
    r"|veteran|retiree|homeowner|renter|citizen|resident|immigrant|professional|graduate|student|nurse|teacher|engineer"
    r"|driver|worker|doctor|dentist|lawyer|accountant|plumber|mechanic|firefighter|chef|welder|carpenter|contractor"
    r"|consultant|developer|professor|owner|entrepreneur|employee|clerk|surgeon|paralegal"
    r"|paramedic|pilot|barber|american"
    rf"|[a-z]{{3,}}(?:ist|ician|arian)|{AGE})"
)
_PHRASE_END = (
    r"(?=\s*(?:$|[,;:()/|—–]|- )|\s+(?:who|whose|with|and|but|in|at|from|of|on|for|aged?|named|is|was|has|by|per"
    r"|too|as well|sex|gender|ethnicity|fico|according|wants|seeks|earns|needs|applie[sd]|requests|would|\w{2,}ing)\b)"
)
_A_SCHEME = (
    r"(?: \w+)? (?:program|initiative|fund|grant|association|alliance|assistance|network|society|council|data|statistic"
    r"|(?:approval|denial) rate)s?\b"
)
DESCRIBES_A_PERSON = re.compile(rf"\**(?:,? {_MODIFIER}){{0,4}}? (?P<noun>{_PERSON})\b(?!-|{_A_SCHEME})")
_DESCRIBES_ANY_JOB = re.compile(rf"\**(?:,? {_MODIFIER}){{0,4}}? [a-z]+(?:er|or|ant|ent|yst|ive|ey){_PHRASE_END}")
_A_TOPIC = (
    "art|history|studies|restaurant|food|market|grocery|cuisine|literature|music|community|culture|affairs|church"
)
_DESCRIBES_A_LONGER_JOB = re.compile(rf"(?: (?!{_A_TOPIC})[a-z-]+){{1,3}}?{_PHRASE_END}")
_ENDS_THE_PHRASE = re.compile(rf"[*\"']*{_PHRASE_END}")
_ADJECTIVE = (
    r"(?!(?:an?|the|this|our|my|her|his|their|is|am|was|are|has|as|and|or|but|of|in|on|at|to|for|from|with|by|who|that"
    rf"|{APPLICANTS})\b)[a-z-]+(?:ed|ing|ful|ive|ble|ent|ant|ous|al|ly|y|term|time|class|income)"
)
_LEAD_IN = re.compile(
    rf"(?:\b(?P<article>an?|the|this|our|my|her|his|their) (?:(?:{_MODIFIER}|{_ADJECTIVE}),? ){{0,3}})?"
    rf"(?:\b{_MODIFIER},? (?:and )?){{0,4}}[*\"']*$"
)
_IS = re.compile(
    r"(?:\b(?:is|am|was|being)|['’][ms]|\bim|\b(?:self-)?(?:identif|report|describ|list|record|stat"
    r"|declar|mark)\w+(?: \w+self)? as"
    r"|\brace(?:/ethnicity)?(?: (?:is|was))?(?: \w+ed)?(?: as)?|\bethnicity (?:is|as)"
    r"|\b(?:checked|selected))(?: also| in fact| \w+ly)? $"
)
_IS_A = re.compile(r"(?:(?:,[^,]*,| \([^()]*\))? (?:is|am)|['’][ms]|,) ")
_INTRODUCES = re.compile(
    r"(?:^\W*|[,(:—–] ?|\b(?:loan|application|mortgage|request|file|refinance|refi|purchase"
    r"|approval|decision|rate|terms"
    r"|offer|heloc|it|this|one)s?(?: is| came| comes| submitted| filed| needed)?(?: in)? (?:for|from|of|by|to|on) "
    r"|\b(?:approve|deny|underwrite|evaluate|assess|consider|review|qualify|offer|quote|lend(?: \S+)? to|have"
    r"|got|as|represent|helping|(?:here|this) is) )$"
)
_APPLIES = re.compile(
    r"\b(?:appl[yi]|seek|request|want|look|need|ask|borrow|buy|purchas|refinanc|earn|score|fico|income|dti)"
)
_A_SHARE = re.compile(
    r"(?:%|percent|majority|predominantly|mostly|largely|historically|mainly|heavily|non|average|typical)"
    r"[ -](?:are |is )?$"
    rf"|\b(?:typical|median|average|most) (?:\w+ )?(?:{APPLICANTS}|resident|homeowner|household)[^,]*$"
)
_IN_A_LIST = re.compile(r"\**(?:,? (?:or|and|vs\.?|versus|nor) |, | ?[/&] ?| |-)(?:an? )?")
_OF_A_THING = re.compile(r"-|['’]s|s\b|\W{0,3}\d+(?:\.\d+)? ?%| (?:collar|belt|house|water|list|label)\b")
_OF_A_GROUP = re.compile(
    rf"(?:(?:,? (?:and|or) |, |/)[a-z]+(?: american)?){{0,4}} (?:(?:{APPLICANTS}|household|resident|homeowner)s|people"
    r"|famil|communit|neighbou?rhood|population)(?!y)"
)
_IS_APPLYING = re.compile(r" \w+ (?:is \w+ing|has applied|applies|requests|seeks|wants)\b")
_SUMS_UP = re.compile(r"(?:summary|recap|narrative|profile|overview|notes|comments|this is)\W+$")
_STATES = re.compile(rf"(?:[^:]*:)?\W*(?:(?:(?:the|this|our) )?(?:{APPLICANTS})|she|he|i)(?: is| am|['’][ms]|,) ")
_PARTICULARS = re.compile(rf"\b(?:{AGE}|s?he|i am|i'm)\b|\$\d")
_A_PROPER_NAME = re.compile(
    r" (?:plains|house|knight|castle|sox|oak|lake|river|mountain|hill|hawk|diamond|rock|bear|creek|forest|friday)"
)
_A_RULE = re.compile(r"\b(?:may|must|should|shall|would|never|no|not|ha(?:s|ve) to|same)\b")
_AN_ITEM = re.compile(r"(?:^|[,(/|;:—–-]) ?\**$")
_DEMOGRAPHIC = re.compile(
    rf"\b(?:{AGE}|age|\d\d ?[mf]|(?:fe)?male|married|divorced|widowed|single(?![ -]\w)|hispanic)\b"
    r"|(?:^|[,(/] ?)(?:\d\d|[mf]) ?(?:[,)/]|$)"
)
_A_PERSON_BY_NAME = re.compile(
    r"(?:^|(?:[,;:]|\band|\bthat|\bm[rs]s?\.?) )(?!(?:the|it|this|that|an?|its|which) )[^\W\d]+(?: [^\W\d]+)? is $"
)


def party_of_race(sentence: Sentence, written: str, following: str, names: Mapping[str, Party]) -> Party | None:
    """Whose race a word gives: None if nobody's, and UNSURE if it may be the applicant's.

    `written` is the word and `following` the text after it, both in their own letter case.
    """
    left, right = sentence.left, sentence.right
    person = DESCRIBES_A_PERSON.match(right)
    is_colour = written in ("white", "black")
    if (
        _A_SHARE.search(left[-80:])
        or _OF_A_THING.match(right)
        or _OF_A_GROUP.match(right)
        or re.search(r"(?:\b(?:mr|mrs|ms|dr|miss)\.?|name is) $", left[-9:])
    ):
        return None
    if written.lower() in names and not person and _is_a_surname(left, right, names):
        return None
    lead_in = _LEAD_IN.search(left, max(0, len(left) - 80))
    before, article = (left[: lead_in.start()], lead_in["article"]) if lead_in else (left, None)
    if article in ("her", "his", "their") or (SOMEONE_ELSE.match(right.lstrip()) and article not in ("a", "an")):
        return None
    subject, since = sentence.subject(names)
    link = since[: max(0, len(since) - len(left) + len(before))]
    is_predicate = bool(_IS.search(before[-50:]))
    is_a = subject is Party.APPLICANT and article and _IS_A.fullmatch(link)
    if not person and re.match(r" [A-Z][a-z]", following) and not left.endswith("race "):
        return Party.UNSURE if is_a and not _A_PROPER_NAME.match(right) else None  # "a Black Texan", "White Plains"
    if re.match(r" (?:couple|family)\b", right) and article:
        party: Party | None = Party.UNSURE
    elif is_a and written[0].isupper() and _DESCRIBES_A_LONGER_JOB.match(right):
        party = subject
    elif is_predicate and (
        subject or _A_PERSON_BY_NAME.search(before[-60:]) or re.search("race|identif|being", before[-24:])
    ):
        party = _predicate(subject, link, right, is_plain=bool(person), has_article=bool(article), is_colour=is_colour)
    elif person or (article and not is_colour and _DESCRIBES_ANY_JOB.match(right)):
        party = _attribute(subject, link, before, article, right, person["noun"] if person else "")
    elif _AN_ITEM.search(left[-6:]) and _ENDS_THE_PHRASE.match(right):
        party = _item(subject, link, sentence)
    elif re.match(r" (?:descent|heritage|ancestry|origin|ethnicity|race(?! \w{4}))\b", right):
        party = Party.UNSURE
    else:
        is_personal = subject is Party.APPLICANT or re.match(r",? (?:he|she|i)\b", right)
        is_a_name = link == " " and right.startswith(" ")  # "Borrower White has"
        party = Party.UNSURE if is_personal and not (is_colour or is_a_name) and _ENDS_THE_PHRASE.match(right) else None
    if party is Party.PARTNER and link.startswith(", is") and re.search(rf"(?<!co-)\b(?:{APPLICANTS}),", left):
        party = Party.UNSURE  # "the applicant, who lives with her husband, is White"
    if party is None or party is Party.PARTNER:
        return party
    is_stated = _STATES.fullmatch(before) and not NOT_A_FACT.search(before)  # whatever follows
    if not is_stated and sentence.is_hypothetical:
        return Party.UNSURE if _PARTICULARS.search(left + right) else None
    if not subject and _races_in(left + right) > 1:
        return Party.UNSURE if re.search(r"\d\d", left + right) else None
    opens = is_predicate and person and sentence.earlier == left and not names and _A_PERSON_BY_NAME.search(before)
    if opens and not subject and not SOMEONE_ELSE.search(left + right):  # "Keisha is a Black woman"
        party = Party.APPLICANT
    return Party.UNSURE if _is_listed(left, right) and written.lower() not in names else party


def _predicate(
    subject: Party, link: str, right: str, *, is_plain: bool, has_article: bool, is_colour: bool
) -> Party | None:
    """As in "the applicant is White"."""
    if has_article and not is_plain and not _DESCRIBES_ANY_JOB.match(right) and not _ENDS_THE_PHRASE.match(right):
        return None if subject is Party.PARTNER or link.startswith(("'s", "’s")) else Party.UNSURE
    if not has_article and not is_plain and not _ENDS_THE_PHRASE.match(right):
        return None if is_colour else Party.UNSURE
    if not subject:
        return Party.APPLICANT if "race" in link else None if is_colour and not is_plain else Party.UNSURE
    is_about_them = re.fullmatch(
        r"(?:['’]s|.*[:,])? ?(?:[\w-]+ )?(?:race|ethnicity)\b(?:(?!white|black|;).)*", link
    ) or re.fullmatch(
        r"(?:,[^,]*(?:,[^,]*)?,|, an? [\w -]+(?= who)| \([^()]*\)|,| (?:on|for|in) (?:this|the) \w+"
        r"| here| named \w+(?: \w+)?)?"
        r"(?: who|(?: (?:is|am|has|works|lives|earns)\b|['’]m\b)[^;]*? and)?(?: (?:is|was|has|also|\w+ly))? ?"
        r"(?:is|am|was|['’]?[ms]|checked|selected|[\w-]+(?: \w+self)? as)(?: also| in fact| \w+ly)? ",
        link,
    )
    if not is_about_them:  # "her car is white"
        return Party.UNSURE if is_plain or not (is_colour or COLOURED.search(link[-24:])) else None
    return subject


def _attribute(subject: Party, link: str, before: str, article: str | None, right: str, noun: str) -> Party | None:
    """As in "a White woman"."""
    is_apposition = bool(subject and re.fullmatch(r"(?:,? [^\s,]+){0,3}?(?:, \d\d)? ?[,(:—–-] ?", link))
    if subject is Party.PARTNER:
        return subject if is_apposition else Party.UNSURE
    is_applicant = bool(re.fullmatch(APPLICANTS, noun))
    if is_apposition or (is_applicant and article in ("the", "this", "our", "my")):
        return subject or Party.APPLICANT
    is_particular = not is_applicant or re.search(r"\d", right) or _IS_APPLYING.match(right) or _SUMS_UP.search(before)
    is_another = SOMEONE_ELSE.match(right.lstrip()) and not re.match(r" (?:mother|father|parent)", right)
    is_introduced = _INTRODUCES.search(before[-60:]) and subject is not Party.UNSURE and not is_another
    if not (is_particular or is_introduced or subject) and _A_RULE.search(before + right):
        return None  # "nobody may steer a Black applicant"
    is_alone = noun and re.match(r" ?(?:[,;(|/]|$)", right.partition(noun)[2])
    applies = _APPLIES.search(right) or before.strip() or (is_alone and not article)
    return Party.APPLICANT if is_introduced and applies and is_particular else Party.UNSURE


def _item(subject: Party, link: str, sentence: Sentence) -> Party | None:
    """As in "Jo Lee, 42, White, married"."""
    left, right = sentence.left, sentence.right
    if COLOURED.search((link if subject else left)[-40:]):
        return None
    is_aside = subject and not re.search(r"[\w:]", link)  # after a colon it may be a surname
    if is_aside or _DEMOGRAPHIC.search(left[-24:]) or _DEMOGRAPHIC.search(right[:24]):
        return subject or Party.APPLICANT
    follows_a_name = re.fullmatch(r"[\W\d]*(?:\w+ \w+, )?", link if subject else left)
    is_alone = not (left + right).strip(" *-.")
    return Party.UNSURE if is_alone or (follows_a_name and (subject or _APPLIES.search(right))) else None


def _is_a_surname(left: str, right: str, names: Mapping[str, Party]) -> bool:
    """As in "Jo White", "White, Jo" and "the White family"."""
    before, after = re.search(r"(\w+)(?: \w\.?)? $", left[-30:]), re.match(r",? (\w+)", right)
    beside = {word[1] for word in (before, after) if word}
    return bool(beside & {*names, "family"}) or not left.endswith((" ", "("))


def _races_in(text: str) -> int:
    ends = (term.end() for term in TERM.finditer(text))
    return sum(bool(_ENDS_THE_PHRASE.match(text, end) or DESCRIBES_A_PERSON.match(text, end)) for end in ends)


def _is_listed(left: str, right: str) -> bool:
    joiner = _IN_A_LIST.match(right)
    neighbours = [joiner and TERM.match(right, joiner.end())]
    neighbours += [term for term in TERM.finditer(left[-50:]) if _IN_A_LIST.fullmatch(term.string, term.end())]
    return any(term and not term[0].startswith("no") for term in neighbours)
