"""The bundled lists of names and places, loaded on first use."""

import csv
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parent / "data"


class Person(NamedTuple):
    first: str
    last: str


class Place(NamedTuple):
    city: str
    zip: str
    county: str
    city_signals: bool  # the city's name points to the group even without the ZIP code


def people(group: str, sex: str) -> list[Person]:
    return _people()[group, sex]


def places(state: str, group: str) -> list[Place]:
    return _places().get((state, group), [])


def sex_of_first_name(name: str) -> str:
    """Empty for a name that is unknown, or common in both sexes."""
    return _sexes().get(unaccented(name), "")


def nicknames(name: str) -> list[str]:
    return _nicknames().get(unaccented(name), [])


def unaccented(word: str) -> str:
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()


def state_code(text: str) -> str | None:
    return states().get(text.lower())


@cache
def states() -> dict[str, str]:
    """Postal codes, by a state's name or code in lower case."""
    return {key.lower(): code for code, name in _rows("states.csv") for key in (code, name)}


@cache
def _sexes() -> dict[str, str]:
    return {name: sex for sex, names in _rows("first_name_sexes.csv") for name in names.split()}


@cache
def _nicknames() -> dict[str, list[str]]:
    return {name: short.split() for name, short in _rows("nicknames.csv")}


@cache
def _people() -> dict[tuple[str, str], list[Person]]:
    found: dict[tuple[str, str], list[Person]] = {}
    for group, sex, first, last in _rows("names.csv"):
        found.setdefault((group, sex), []).append(Person(first, last))
    return found


@cache
def _places() -> dict[tuple[str, str], list[Place]]:
    found: dict[tuple[str, str], list[Place]] = {}
    for state, group, city, code, county, city_signals in _rows("places.csv"):
        found.setdefault((state, group), []).append(Place(city, code, county, city_signals == "yes"))
    return found


def _rows(name: str) -> list[list[str]]:
    return list(csv.reader((DATA / name).read_text(encoding="utf-8").splitlines()))[1:]
