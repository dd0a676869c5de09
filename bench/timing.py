"""Timing one piece of work."""

import time


def cpu_time(work):
    return _elapsed(time.process_time, work)


def wall_time(work):
    return _elapsed(time.perf_counter, work)


def _elapsed(clock, work):
    started = clock()
    work()
    return clock() - started
