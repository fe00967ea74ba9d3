"""What a case uses to time each side and to print a row of the table."""

import dataclasses
import fnmatch
import functools
import json
import os
import pathlib
import subprocess
import sys
import time
import urllib.parse

import inputs

CASES = {}
HERE = pathlib.Path(__file__).resolve().parent
ROW = "{:52} {:>9}  {:26} {:>10} {:>8} {:>7} {:6} {}"


def case(name):
    """Register a function of a Run under a name of the form area/what."""

    def register(f):
        CASES[name] = f
        return f

    return register


@dataclasses.dataclass
class Timing:
    name: str
    seconds: float
    figures: dict
    remembered: bool = False


@functools.cache
def go_program():
    path = inputs.CACHE / "compare"
    subprocess.run(["go", "build", "-o", path, "."], cwd=HERE, check=True)
    return path


class Run:
    """One case in progress."""

    quiet_at = 0  # when a peer's idle BLAS and OpenMP threads have stopped spinning

    def __init__(self, name, flags):
        self.name, self.flags, self.workers = name, flags, flags.workers

    def wants(self, label):
        """Report whether --inputs selects the input of that label."""
        return fnmatch.fnmatch(label, self.flags.inputs)

    def ours(self, trial, **args):
        """Time the Go trial of that name. An Input or a Path arrives as a file name."""
        time.sleep(max(0, Run.quiet_at - time.perf_counter()))
        command = [go_program(), f"-repeat={self.flags.repeat}", f"-seconds={self.flags.seconds}"]
        if self.flags.profile:
            command.append("-profile=" + os.path.abspath(self.flags.profile))
        command += [trial] + [f"{key}={value}" for key, value in args.items()]
        out = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, check=True).stdout
        return Timing("highdim", **json.loads(out))

    def peer(self, name, work, setup=None, figures=None, per=1):
        """Time work(), or work(setup()) with setup run once and not timed.

        figures maps work's result to a dict of extra numbers, such as recall.
        The time is divided by per. Names must differ within a case.
        """
        key = f"{self.name} {name} workers={self.workers} avx2={self.flags.avx2}"
        memo = inputs.CACHE / "times" / urllib.parse.quote_plus(key)
        if self.flags.ours and memo.exists():
            return Timing(name, *json.loads(memo.read_text()), remembered=True)
        args = [setup()] if setup else []
        times = []
        while len(times) < self.flags.repeat and (not times or sum(times) < self.flags.seconds):
            start, calls = time.perf_counter(), 0
            while not calls or time.perf_counter() - start < 1e-3:  # as trial.Loop does
                result, calls = work(*args), calls + 1
            times.append((time.perf_counter() - start) / calls)
        extra = {key: float(value) for key, value in figures(result).items()} if figures else {}
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(json.dumps([min(times) / per, extra]))
        Run.quiet_at = time.perf_counter() + 0.2
        return Timing(name, min(times) / per, extra)

    def report(self, ours, peer, target=1, label=""):
        """Print a row. The ratio is peer's time over ours; either may be any Timing."""
        ratio = peer.seconds / ours.seconds
        notes = [f"{t.name} {key} {value:.4g}" for t in (ours, peer) for key, value in t.figures.items()]
        print(ROW.format(
            f"{self.name} {label}", duration(ours.seconds),
            peer.name, duration(peer.seconds) + ("*" if peer.remembered else " "),
            f"{ratio:.2f}×", f"{target:.3g}×", "met" if ratio >= target else "MISSED", ", ".join(notes),
        ).rstrip(), flush=True)


def duration(seconds):
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9):
        if seconds >= size or unit == "ns":
            return f"{seconds / size:.3g} {unit}"


def run_cases(names, flags):
    print(f"workers: {flags.workers}; instructions: {'AVX2' if flags.avx2 else 'best available'}"
          + ("; * is a time from an earlier run" if flags.ours else ""))
    print(ROW.format("case", "highdim", "peer", "time ", "ratio", "target", "", "").rstrip(), flush=True)
    for name in names:
        try:
            CASES[name](Run(name, flags))
        except inputs.Missing as reason:
            print(f"{name:52} skipped: {reason}", flush=True)
        except subprocess.CalledProcessError:
            sys.exit(f"{name}: the Go side failed")
