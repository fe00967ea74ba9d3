"""What a case uses to time each side, compare their answers and print a row of the table."""

import dataclasses
import functools
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time
import urllib.parse

import numpy as np

import inputs

CASES = {}
HERE = pathlib.Path(__file__).resolve().parent
ROW = "{:44} {:>9}  {:30} {:>10} {:>8} {:>7} {:9} {}"

# A peer's call must take this long, so that Python's own overhead does not count.
LEAST_PEER_SECONDS = 1e-3


def case(name):
    """Register a function of a Run under a name of the form area/what."""

    def register(f):
        CASES[name] = f
        return f

    return register


@dataclasses.dataclass
class Timing:
    """One side's best time, with its answer and any extra figures, such as recall."""

    name: str
    seconds: float
    figures: dict
    remembered: bool = False  # taken from an earlier run
    answer: np.ndarray | None = None


def named(timing, name):
    """Return the timing under another name, for when one of our calls is the peer of another."""
    return dataclasses.replace(timing, name=name)


def close(tolerance=1e-9):
    """Return a check that two answers differ by at most this share of the largest value."""

    def check(ours, peer):
        if ours.answer is None or peer.answer is None or ours.answer.size != peer.answer.size:
            return False
        error = np.abs(ours.answer.ravel() - peer.answer.ravel()).max(initial=0)
        return error <= tolerance * np.abs(peer.answer).max(initial=0)

    return check


def no_worse(figure, slack=0.0):
    """Return a check, for approximate work, that our figure is at least the peer's less slack."""
    return lambda ours, peer: ours.figures[figure] >= peer.figures[figure] - slack


@functools.cache
def go_program():
    """Build the Go half. Each checkout has its own copy."""
    path = inputs.CACHE / "programs" / urllib.parse.quote_plus(str(HERE))
    subprocess.run(["go", "build", "-o", path, "."], cwd=HERE, check=True)
    return path


class Run:
    """One case in progress."""

    quiet_at = 0  # when a peer's idle BLAS and OpenMP threads have stopped spinning
    differences = 0  # the rows so far whose check failed

    def __init__(self, name, flags):
        self.name = name
        self.flags = flags
        self.workers = flags.workers

    def ours(self, trial, **args):
        """Time the Go trial of that name. An Input or a Path arrives as a file name."""
        command = [go_program(), f"-repeat={self.flags.repeat}", f"-seconds={self.flags.seconds}"]
        if self.flags.profile:
            command.append("-profile=" + os.path.abspath(self.flags.profile))
        time.sleep(max(0, Run.quiet_at - time.perf_counter()))
        with tempfile.TemporaryDirectory() as folder:
            file = pathlib.Path(folder, "answer.npy")
            command += [f"-answer={file}", trial]
            command += [f"{key}={value}" for key, value in args.items()]
            out = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, check=True).stdout
            answer = np.load(file) if file.exists() else None
        return Timing("highdim", **json.loads(out), answer=answer)

    def peer(self, name, work, setup=None, figures=None, per=1, answer=None):
        """Time work(), or work(setup()) with setup run once and not timed.

        After the timing, answer maps work's result to an array like the Go side's, and figures
        maps it to a dict of numbers. Without answer, a result that is an array is the answer.
        The time is divided by per. Names must differ within a case.
        """
        key = f"{self.name} {name} workers={self.workers} avx2={self.flags.avx2}"
        memo = inputs.CACHE / "peers" / urllib.parse.quote_plus(key)
        answer_memo = memo.with_name(memo.name + ".npy")
        if self.flags.ours and memo.exists():
            kept = np.load(answer_memo) if answer_memo.exists() else None
            return Timing(name, *json.loads(memo.read_text()), remembered=True, answer=kept)

        seconds, result = self.best_time(work, [setup()] if setup else [])
        if seconds < LEAST_PEER_SECONDS:
            sys.exit(f"{self.name}: {name} is too quick to time from Python; give it more work")
        timing = Timing(name, seconds / per, {})
        if figures:
            timing.figures = {key: float(value) for key, value in figures(result).items()}
        if answer or isinstance(result, np.ndarray):
            timing.answer = np.asarray(answer(result) if answer else result, dtype=float)

        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(json.dumps([timing.seconds, timing.figures]))
        if timing.answer is not None:
            np.save(answer_memo, timing.answer)
        Run.quiet_at = time.perf_counter() + 0.2
        return timing

    def best_time(self, work, args):
        """Return the least time of work(*args), and its last result."""
        times = []
        while not times or len(times) < self.flags.repeat and sum(times) < self.flags.seconds:
            result = None  # the Go side also frees its last result first
            start = time.perf_counter()
            result = work(*args)
            times.append(time.perf_counter() - start)
        return min(times), result

    def report(self, ours, peer, target=1, label="", check=close()):
        """Print a row, whose ratio is peer's time over ours. Either may be any Timing.

        check(ours, peer) says whether the two did the same job. If not, the row is marked and
        the program will fail.
        """
        ratio = peer.seconds / ours.seconds
        verdict = "met" if ratio >= target else "MISSED"
        if not check(ours, peer):
            verdict = "DIFFERENT"
            Run.differences += 1
        notes = [
            f"{t.name} {key} {value:.4g}" for t in (ours, peer) for key, value in t.figures.items()
        ]
        print(ROW.format(
            f"{self.name} {label}", duration(ours.seconds),
            peer.name, duration(peer.seconds) + ("*" if peer.remembered else " "),
            f"{ratio:.2f}×", f"{target:.3g}×", verdict, ", ".join(notes),
        ).rstrip(), flush=True)


def duration(seconds):
    """Write a time to three digits, in the largest unit that it reaches."""
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9):
        if seconds >= size or unit == "ns":
            return f"{seconds / size:.3g} {unit}"


def run_cases(names, flags):
    """Print the table for the named cases, and fail at its end if any answers differed."""
    print(f"workers: {flags.workers}; instructions: {'AVX2' if flags.avx2 else 'best available'}"
          + ("; * is a time from an earlier run" if flags.ours else ""))
    print(ROW.format("case", "highdim", "peer", "time ", "ratio", "target", "", "").rstrip())
    for name in names:
        try:
            CASES[name](Run(name, flags))
        except inputs.Missing as reason:
            print(f"{name:44} skipped: {reason}", flush=True)
        except subprocess.CalledProcessError:
            sys.exit(f"{name}: the Go side failed")
    if Run.differences:
        sys.exit(f"in {Run.differences} rows the two sides gave different answers")
