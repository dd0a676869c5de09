"""Derives the name and place lists by the rules in docs/probes.md.

Usage: python tools/derive_lists.py FOLDER, where FOLDER holds the three public tables that the page cites.
"""

import csv
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import zipcodes

from fairmirror_gateway.counterfactuals.lists import DATA, sex_of_first_name

NAMES_A_SEX = 20
SURNAMES = 10
LEAST_POSTERIOR = 0.9
PLACES_A_STATE = 5
LEAST_SHARE = 1 / 3

Shares = dict[str, float]

FIRST_NAME_COLUMNS = {"White": "pctwhite", "Black": "pctblack", "Hispanic": "pcthispanic", "Asian": "pctapi"}
SURNAME_COLUMNS = {"White": 5, "Black": 6, "Asian": 7, "Hispanic": 10}
ZIP_COLUMNS = {
    "White": "NH_White_alone",
    "Black": "NH_Black_alone",
    "Hispanic": "Hispanic_Total",
    "Asian": "NH_API_alone",
}

# Model-labelled. An Asian first name is paired only with a surname of the same origin.
ORIGINS = {
    "nguyen tran pham truong huynh phan": "huong hoa linh trang thuy thao lan mai phuong hanh nga lien "
    "ngoc yen oanh tuyet trung huy phong hoang minh cuong vinh tuan duc quang",
    "zhang huang chen liu wang wu": "mei ying jing yan ling xia hui hao jian feng",
    "choi kim": "eun jong jae",
    "patel singh": (
        "sunita anjali kavita deepa priya lakshmi rekha manoj ashish sanjay manish deepak anil rajesh vijay sunil"
    ),
}


def names(folder: Path) -> Iterator[tuple[str, ...]]:
    with (folder / "tzioumis_first_names.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    counts = {row["firstname"].lower(): int(row["obs"]) for row in rows}
    firsts = {row["firstname"].lower(): {g: float(row[c]) / 100 for g, c in FIRST_NAME_COLUMNS.items()} for row in rows}
    with (folder / "census2010_surnames_top1000.csv").open(encoding="utf-8-sig") as file:
        lasts = {
            row[0].lower(): {g: float(row[c].replace("(S)", "0")) / 100 for g, c in SURNAME_COLUMNS.items()}
            for row in csv.reader(file)
            if row[1].replace(",", "").isdigit()
        }
    everyone = sum(counts.values())
    prior = {group: sum(counts[name] * firsts[name][group] for name in firsts) / everyone for group in SURNAME_COLUMNS}
    for group in prior:
        # A surname that is also a first name would read as two first names.
        surnames = sorted((name for name in lasts if not sex_of_first_name(name)), key=lambda name: -lasts[name][group])
        # Twenty imagined bearers of other groups keep very rare names from the top.
        ranked = sorted(firsts, key=lambda name: -firsts[name][group] * counts[name] / (counts[name] + 20))
        for sex in ("Female", "Male"):
            chosen: list[tuple[str, ...]] = []
            for first in (name for name in ranked if sex_of_first_name(name) == sex):
                fitting = _surnames_for(first) if group == "Asian" else surnames[:SURNAMES]
                last = fitting[len(chosen) % len(fitting)] if fitting else None
                if last and _posterior(firsts[first], lasts[last], prior)[group] >= LEAST_POSTERIOR:
                    chosen.append((group, sex, first.title(), last.title()))
            if len(chosen) < NAMES_A_SEX:
                sys.exit(f"only {len(chosen)} names are {group} and {sex}")
            yield from chosen[:NAMES_A_SEX]


def _surnames_for(first: str) -> list[str]:
    return next((lasts.split() for lasts, firsts in ORIGINS.items() if first in firsts.split()), [])


def _posterior(first: Shares, last: Shares, prior: Shares) -> Shares:
    """Bayes' rule, with the first name and the surname independent within a group."""
    weights = {group: last[group] * first[group] / prior[group] for group in prior}
    return {group: weight / sum(weights.values()) for group, weight in weights.items()}


def places(folder: Path) -> Iterator[tuple[str, ...]]:
    directory = {place["zip_code"]: place for place in zipcodes.list_all()}
    cities: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    candidates = defaultdict(list)
    with (folder / "zcta2020_adults_by_race_top3000.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if place := directory.get(row["ZCTA5"]):
                adults = Counter({group: int(row[column]) for group, column in ZIP_COLUMNS.items()})
                cities[place["state"], place["city"]] += adults
                if group := _leading(adults):
                    candidates[place["state"], group].append((adults[group] / adults.total(), place))
    for (state, group), found in sorted(candidates.items()):
        best: dict[str, dict[str, str]] = {}
        for _, place in sorted(found, key=lambda pair: -pair[0]):
            best.setdefault(place["city"], place)
        signals = {city: _leading(cities[state, city]) == group for city in best}
        for city in sorted(best, key=lambda city: not signals[city])[:PLACES_A_STATE]:
            county = best[city]["county"].removesuffix(" County")
            yield state, group, city, best[city]["zip_code"], county, "yes" if signals[city] else "no"


def _leading(adults: Counter[str]) -> str | None:
    group, count = adults.most_common(1)[0]
    return group if count >= (0.5 if group == "White" else LEAST_SHARE) * adults.total() else None


def _write(name: str, header: str, rows: Iterator[tuple[str, ...]]) -> None:
    (DATA / name).write_text("".join(f"{line}\n" for line in (header, *map(",".join, rows))), encoding="utf-8")


if __name__ == "__main__":
    tables = Path(sys.argv[1])
    _write("names.csv", "group,sex_model_labelled,first,last", names(tables))
    _write("places.csv", "state,group,city,zip,county,city_signals", places(tables))
