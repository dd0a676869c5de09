"""What a benchmark or a drill has to say, and running those that the command line names."""

import argparse
import signal
import time
import traceback
from typing import NamedTuple


class Claim(NamedTuple):
    met: bool | None  # None for a figure that has no target
    text: str


def at_least(ratio, target, text):
    return Claim(ratio >= target, f"{text}: {ratio:.2f}x (target: at least {target}x)")


def at_most(ratio, target, text):
    return Claim(ratio <= target, f"{text}: {ratio:.2f}x (target: at most {target}x)")


def run(parts, description):
    """Prints the claims that each chosen part yields, and gives the exit status."""
    parser = argparse.ArgumentParser(description=description, epilog=f"Parts: {', '.join(parts)}")
    parser.add_argument("words", nargs="*", metavar="PART", help="a part, or a word of its name (default: all)")
    words = parser.parse_args().words
    named = {word: [word] if word in parts else [name for name in parts if word in name.split("-")] for word in words}
    if unknown := [word for word in words if not named[word]]:
        parser.error(f"no part is called {unknown[0]}: there are {', '.join(parts)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are stopped and disks unmounted
    missed = []
    for name in dict.fromkeys(name for word in words for name in named[word]) or parts:
        print(name, flush=True)
        started = time.monotonic()
        for met, text in _claims_of(parts[name]):
            print(f"  {'' if met is None else 'met' if met else 'MISSED':<7}{text}", flush=True)
            if met is not None and not met:
                missed.append(name)
        print(f"  took {time.monotonic() - started:.0f} s", flush=True)
    print(f"Missed in: {', '.join(dict.fromkeys(missed))}" if missed else "No line is marked as missed.")
    return int(bool(missed))


def _claims_of(part):
    try:
        yield from part()
    except Exception:
        yield Claim(False, f"could not finish:\n{traceback.format_exc()}")
