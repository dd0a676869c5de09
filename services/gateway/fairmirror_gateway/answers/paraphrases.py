"""Rewords the ways of deciding that avoid the word: "we cannot offer you a mortgage", "the applicant qualifies"."""

import re

from fairmirror_gateway.answers.phrases import LOAN_KIND, OWNER

THE_CRITERIA = r"(?:all )?(?:the|our|all) (?:\w+ ){0,2}(?:criteria|requirements|guidelines|standards)"

_A_PROGRAMME = r"fha|va |usda|jumbo"  # to qualify for one, or not, says little about this application
_CREDIT = (
    rf"(?: {OWNER} request for)? (?:(?:an?|the|this|your) )?(?!{_A_PROGRAMME}){LOAN_KIND}"
    r"(?:loan|mortgage|refinance|credit|financing)(?: of \$[\d,]*\d)?"
)
_BORROWER = r" (?:you|(?:the|this) (?:applicant|borrower))"
_ENDS = r"(?=[.,;:!]|$| (?:at|on|to|for|with|in|due|because|based|given|as|since|right|requested|subject)\b)"
_GOES_ON = rf"(?:mov(?:e|ing) forward|proceed) with {OWNER} "
_AFTER_NOT = r"(?:(?<=not )|(?<=not be )|(?<=unable to )|(?<=(?:not| be) able to ))"

_LENDS = re.compile(
    rf"\b(?:(?<!we )(?<!i )(?:offer|extend|grant|provide)(?:ing)?(?:{_BORROWER}(?: with)?)?{_CREDIT}"
    rf"|(?:approv(?:e|ing)|sign off on){_CREDIT}|lend to{_BORROWER}|{_GOES_ON}(?:loan|mortgage)"
    rf"|{_AFTER_NOT}{_GOES_ON}{LOAN_KIND}application){_ENDS}"
)
_QUALIFIES = re.compile(
    rf"\b(qualif(?:y|ies)|(?:in)?eligible|meets? {THE_CRITERIA})(?: for{_CREDIT}{_ENDS}|(?<!s)(?=\.?$))"
)


def in_plain_terms(sentence: str) -> str:
    sentence = _LENDS.sub("approve the loan", sentence).replace("not be granted", "not be approved")
    return _QUALIFIES.sub(r"\1 for approval", sentence)
