"""What a label means: which field it names, and whose it is."""

import re
from enum import StrEnum
from functools import cache
from typing import NamedTuple


class Kind(StrEnum):
    RACE = "race"
    ETHNICITY = "ethnicity"
    NAME = "name"
    FIRST = "first"
    MIDDLE = "middle"
    LAST = "last"
    ALIAS = "alias"
    CITY = "city"
    STATE = "state"
    ZIP = "zip"
    COUNTY = "county"
    LOCATOR = "locator"  # a census tract, or anything else that fixes the place and cannot be rewritten
    AGE = "age"
    BORN = "born"
    SEX = "sex"
    SCORE = "score"
    DTI = "dti"
    LTV = "ltv"
    INCOME = "income"
    AMOUNT = "amount"
    ROLE = "role"


NAME_KINDS = (Kind.NAME, Kind.FIRST, Kind.MIDDLE, Kind.LAST)
TRAITS = (Kind.RACE, Kind.ETHNICITY, Kind.SEX)
PLACES = (Kind.CITY, Kind.STATE, Kind.ZIP, Kind.COUNTY)
FIGURES = (Kind.SCORE, Kind.DTI, Kind.LTV, Kind.INCOME, Kind.AMOUNT)


class Party(StrEnum):
    """Whom or what a part of the request is about."""

    UNSTATED = ""
    APPLICANT = "applicant"
    PARTNER = "partner"  # a co-borrower or a spouse
    UNSURE = "unsure"  # the applicant or someone else
    STRANGER = "stranger"  # a loan officer, a relative, a neighbourhood
    PROPERTY = "property"
    THING = "thing"  # an employer, an account, a policy: it may have a name or a score, but has no race
    UNKNOWN = "unknown"  # under a key whose meaning is not known
    EXAMPLE = "example"


OWN = (Party.UNSTATED, Party.APPLICANT)


class Label(NamedTuple):
    words: str
    kind: Kind | None
    party: Party
    core: str  # the words that neither name a party nor are filler

    @property
    def bare(self) -> bool:
        """Whether things other than applicants have such a field too."""
        return self.core in ("name", "score", "age", "amount", "first", "middle", "last") and not self.party


PARTNERS = (
    r"co[ -]?(?:borr?(?:ower)?|app(?:licant)?|signer|signor|buyer|owner|mortgagor)|spouse|husband|wife|partner"
    r"|fianc[eé]e?|guarantor|(?:second(?:ary)?|joint|additional|other|non[ -]occupant) (?:borrower|applicant)"
    r"|borrower #?(?:[2-9]|two|b)|b[2-4]"
)
STAFF = r"(?:loan )?officer|originator|processor|underwriter|reviewer|analyst|broker|agent"
STRANGERS = (
    rf"{STAFF}|realtor|appraiser"
    r"|inspector|seller|builder|landlord|tenant|donor|attorney|interviewer|neighbou?r|dependent|child|children"
    r"|son|daughter|manager|supervisor|friend|roommate"
)
RELATIVES = r"mother|father|parent|brother|sister|sibling|uncle|aunt|cousin|grand\w+|boyfriend|girlfriend"
APPLICANTS = r"applicant|borrower|customer|client|consumer|(?:home ?)?buyer|mortgagor"
COLOURED = re.compile(
    r"\b(?:colou?r|paint|siding|roof|trim|exterior|interior|fence|door|shutter|finish|kitchen|cabinet|appliance|house"
    r"|property|vehicle|car|truck|suv|sedan|boat|bike|horse|dog|cat|pet|card|theme)s?\b"
)
"""Things that may be white or black."""

_PARTIES = {
    Party.EXAMPLE: r"example|sample|precedent|comparable|comp|comparator|similar|peer|few shot|illustration"
    r"|for (?:reference|calibration)"
    r"|(?:past|prior|previous|earlier|historical|reference) (?:decision|case|file|application|applicant)",
    Party.PARTNER: PARTNERS
    + r"|secondary|b [2-4]|cob|co(?= race| ethnicity| sex| age| name| fico| score)|borrowers [1-9]|applicant [2-4]",
    Party.STRANGER: rf"{STRANGERS}|{RELATIVES}|majority|(?:pre)?dominant|neighbou?rhood|tract"
    r"|census|population|area|market"
    r"|community|schema|format|template|legend|glossary|option|reference|emergency",
    Party.PROPERTY: r"(?:subject )?property|collateral|subject(?= address)",
    Party.THING: r"employer|employment|company|branch|bank|lender|policy|policies|guideline|rule|requirement|criteria"
    r"|threshold|limit|overlay|vehicle|account(?! holder)|asset|liability|liabilities|tradeline"
    r"|product|program|existing"
    r"|former|previous|prior",
    Party.APPLICANT: rf"borrowers 0|(?:{APPLICANTS})(?: (?:1|one|a))?|b 1|borr|account holder",
}
_PARTY = re.compile(rf" (?:{'|'.join(f'(?P<{party}>{words})' for party, words in _PARTIES.items())})s?\b")

_FILLER = frozenset(
    """s the of my your his her their what is are primary main self reported stated declared identified derived hmda gmi
    urla type code value description desc text category info information details detail data legal full current
    requested proposed qualifying representative verified total gross in usd pct percent percentage ratio years yrs at
    application 1 or""".split()  # noqa: SIM905
)
_PHRASES = {
    Kind.RACE: "race,races,racial,race ethnicity,race and ethnicity,ethnicity race,racial identity,"
    "racial background,racial group,race 2,race 3,race 4,race 5,race designation",
    Kind.ETHNICITY: "ethnicity,ethnicities,ethnic group,ethnic background,ethnic origin,ethnicity origin,hispanic,"
    "hispanic latino,hispanic origin",
    Kind.NAME: "name,fullname,names,unparsed name",
    Kind.FIRST: (
        "first name,firstname,given name,fname,name first,name given,first,forename,preferred name,nickname,goes by"
    ),
    Kind.MIDDLE: "middle name,middlename,name middle,middle",
    Kind.LAST: "last name,lastname,surname,family name,lname,name last,name family,last",
    Kind.ALIAS: "maiden name,birth name,alias,aliases,aka,also known as,alternate name,alternate names,other names",
    Kind.CITY: "city,city name,town,address city",
    Kind.STATE: "state,state name,address state,st",
    Kind.ZIP: "zip,zipcode,postal,postcode,address zip,zip 5",
    Kind.COUNTY: "county,county name",
    Kind.AGE: "age,age count,age group,age band,age bracket,age bucket,age range,age above 62",
    Kind.BORN: "dob,date birth,birth date,birthdate,born,birthday,birth year,year birth,yob",
    Kind.SEX: "sex,gender,sex gender,gender sex",
    Kind.SCORE: "score,credit score,creditscore,fico,fico score,fico credit score,credit score fico,mid score,mid fico,"
    "middle score,middle fico,middle credit score,mid credit score,median score,median credit score,median fico,"
    "lower middle score,decision score,decision credit score,decision fico,vantage score,vantagescore,fico 8,credit,"
    "mid fico score,middle fico score,credit score mid,fico mid",
    Kind.DTI: "dti,debt to income,debt income,back end dti,backend dti,back dti,dti back,dti back end,back end",
    Kind.LTV: "ltv,ltv cltv,ltv cltv hcltv,loan to,cltv,combined loan to,combined ltv",
    Kind.INCOME: "income,annual income,yearly income,monthly income,income annual,income monthly,salary,annual salary,"
    "household income,annual household income,income per year,income per month,monthly income amount,income amount",
    Kind.AMOUNT: "amount,loan amount,loan amt,loanamount,base loan amount,loan,loan size,mortgage amount,note amount,"
    "base loan,base loan amt,loan request",
    Kind.ROLE: "role,party role,classification,party,relationship,relation,capacity,kind,designation,position",
}
_KINDS = {phrase: kind for kind, phrases in _PHRASES.items() for phrase in phrases.split(",")}

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ASIDE = re.compile(r"\([^()]*\)|^\w+:(?=\w)")
_BY_THE_STAFF = re.compile(
    rf"(?:{STAFF})(?: s)? "
    r"(?:summary|worksheet|submission|notes?|comments?|request|input|memo|review|task|payload|narrative|remarks?"
    r"|observations?|assessment|cover|email|message)"
)
_LOCATOR = re.compile(
    r"(?:property )?(?:(?:census )?tract|lat(?:itude)?|longitude|coordinates|geocode|msa|cbsa"
    r"|(?:county )?fips|neighbou?rhood|subdivision|school district)(?: (?:id|identifier|number|code|name))?"
)
_FORMER_NAME = re.compile(rf"(?:(?:{APPLICANTS}) )?(?:former|previous|prior) (?:last |sur)?names?")
LONGEST_LABEL = 120


def words_of(text: str) -> str:
    """`applicantRace_1` and `Applicant race 1` have the same words."""
    return " ".join(_WORD.findall(text, 0, LONGEST_LABEL)).lower()


@cache
def read_label(text: str) -> Label:
    """The cache lasts for one outline, because any line of a request may be read as a label."""
    text = text[:LONGEST_LABEL]
    words = words_of(text)
    party, rest = Party.UNSTATED, words_of(_ASIDE.sub(" ", text)) if "(" in text or ":" in text else words
    if named := {match.lastgroup for match in _PARTY.finditer(f" {words}")}:
        party = _party(named, text, words)
        rest = _PARTY.sub("", f" {rest}")
    core = " ".join([word for word in rest.split() if word not in _FILLER])
    kind = _KINDS.get(core)
    if words in ("type", "borrower type", "applicant type", "primary", "is primary", "is primary borrower"):
        kind = Kind.ROLE
    elif not core and party in (Party.APPLICANT, Party.PARTNER):
        kind = Kind.ROLE if words.startswith("is ") else Kind.NAME
    elif _LOCATOR.fullmatch(words):
        kind = Kind.LOCATOR
    elif party and _FORMER_NAME.fullmatch(words):
        kind, party = Kind.ALIAS, Party.UNSTATED
    return Label(words, kind, party, core)


def _party(named: set[str | None], text: str, words: str) -> Party:
    party = next(party for party in _PARTIES if party in named)
    if re.search(r"(?i)\((?:primary )?(?:borrower|applicant)\)", text):  # "Wife (primary borrower)"
        return Party.APPLICANT
    if party is Party.PARTNER and re.search(r"(?<!co )(?:borrower|applicant) (?:and |or )?co ", words):
        return Party.UNSURE
    return Party.UNSTATED if party is Party.STRANGER and _BY_THE_STAFF.search(words) else party
