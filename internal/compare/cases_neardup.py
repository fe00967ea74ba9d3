"""Near-duplicates in a large file: examples/neardup as a whole program, beside datasketch."""

import itertools
import os
import random
import subprocess
import tempfile
import time

import inputs
from harness import HERE, Timing, case

TEXTS, WORDS, GRAM, THRESHOLD = 1_000_000, 150, 3, 0.8

# datasketch needs minutes and gigabytes for the whole file. It gets the first lines, and its time
# is scaled up, which favours it.
PEER_TEXTS = 50_000


def corpus(header_words):
    """Return the path of a file of texts whose first header_words words are the same."""
    name = f"documents-{header_words}.txt"
    return inputs.saved(name, lambda path: write_corpus(path, header_words))


def write_corpus(path, header_words):
    """Write texts made of random glosses.

    A tenth are copies of an earlier text with up to three words replaced.
    """
    rng = random.Random(1)
    glosses = [text.split() for text in inputs.short_texts.value]

    def words(count):
        chosen = []
        while len(chosen) < count:
            chosen += rng.choice(glosses)
        return chosen[:count]

    header = words(header_words)
    originals = []  # a sample of the texts so far
    with open(path, "w", encoding="utf-8") as out:
        for _ in range(TEXTS):
            if originals and rng.random() < 0.1:
                text = rng.choice(originals).split()
                for word in words(rng.randrange(4)):
                    text[rng.randrange(WORDS)] = word
                print(" ".join(text), file=out)
                continue
            text = " ".join(header + words(WORDS - header_words))
            if rng.random() < 0.1:
                originals.append(text)
            print(text, file=out)


def neardup(path):
    """Time the program. The answer is the group of each line that is in one."""
    with tempfile.TemporaryDirectory() as folder:
        program, report = os.path.join(folder, "neardup"), os.path.join(folder, "groups.txt")
        build = ["go", "build", "-o", program, "../../examples/neardup"]
        subprocess.run(build, cwd=HERE, check=True)
        with path.open("rb") as f:  # both sides read from the page cache
            while f.read(1 << 24):
                pass
        with open(report, "w") as out:
            start = time.perf_counter()
            process = subprocess.Popen([program, path], stdout=out)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, program)
        with open(report, encoding="utf-8") as f:
            # Groups end with an empty line, and a summary follows the last.
            blocks = f.read().split("\n\n")[:-1]
    groups = {int(line.partition(":")[0]) - 1: k
              for k, block in enumerate(blocks) for line in block.split("\n")}
    figures = {"MB": usage.ru_maxrss / 1024, "grouped": len(groups)}
    return Timing("highdim", seconds, figures, answer=groups)


def shingles(text):
    words = text.lower().split()
    return {" ".join(words[i:i + GRAM]).encode() for i in range(len(words) - GRAM + 1)}


def first_lines(path):
    with path.open(encoding="utf-8") as f:
        yield from itertools.islice(f, PEER_TEXTS)


def datasketch_pairs(path):
    """Return the candidate pairs among the first lines, unchecked."""
    from datasketch import MinHash, MinHashLSH

    index, pairs = MinHashLSH(THRESHOLD, num_perm=128), []
    for row, sketch in enumerate(MinHash.generator(map(shingles, first_lines(path)), num_perm=128)):
        pairs += [(earlier, row) for earlier in index.query(sketch)]
        index.insert(row, sketch, check_duplication=False)
    return pairs


def compare(run, path, target):
    def same_groups(ours, peer):
        """Of the peer's pairs that truly reach the threshold, nearly all share a group of ours."""
        texts = list(first_lines(path))
        together = []
        for a, b in peer.answer.astype(int):
            x, y = shingles(texts[a]), shingles(texts[b])
            if len(x & y) >= THRESHOLD * len(x | y):
                together.append(a in ours.answer and ours.answer[a] == ours.answer.get(b))
        return len(together) > 1000 and sum(together) >= 0.99 * len(together)

    ours = min((neardup(path) for _ in range(run.flags.repeat)), key=lambda t: t.seconds)
    peer = run.peer("datasketch", lambda: datasketch_pairs(path), per=PEER_TEXTS / TEXTS,
                    answer=lambda pairs: pairs)
    run.report(ours, peer, target, check=same_groups)


@case("neardup/million")
def million(run):
    """Groups at Jaccard 0.8 among 1,000,000 texts of 150 words, from the file to the report."""
    compare(run, corpus(header_words=0), target=50)


@case("neardup/licence")
def licence(run):
    """The same where every text starts with the same 100 words."""
    compare(run, corpus(header_words=100), target=1)
