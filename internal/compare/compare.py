"""Time this library beside its Python peers, on the same data, in one run.

Each cases_*.py file in this folder declares cases; README.md shows how.
"""

import argparse
import fnmatch
import importlib
import os
import pathlib
import sys


def parse_flags():
    p = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = p.add_argument
    add("cases", nargs="*", help="names, areas or patterns such as 'nn/graph-*' (default: all)")
    add("--list", action="store_true", help="list the cases and stop")
    add("--workers", type=int, default=os.cpu_count(), help="threads on both sides (default: all)")
    add("--repeat", type=int, default=7, help="keep the best of this many runs (default: 7)")
    add("--seconds", type=float, default=2, help="start no run after this long (default: 2)")
    add("--avx2", action="store_true", help="hold both sides to AVX2")
    add("--ours", action="store_true", help="reuse each peer's last time and answer, marked *")
    add("--profile", metavar="FILE", help="write a CPU profile of the last Go timing")
    return p.parse_args()


def configure(flags):
    """Set the variables that NumPy, OpenBLAS and Go read when they start."""
    env = os.environ
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        env.pop(name, None)  # let OpenBLAS pick its best kernels
    for name in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "GOMAXPROCS":
        env[name] = str(flags.workers)
    if flags.avx2:
        env["OPENBLAS_CORETYPE"] = "Haswell"
        env["OPENBLAS_L2_SIZE"] = "512"  # without it, these kernels crash on newer processors
        env["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
        env["FAISS_OPT_LEVEL"] = "avx2"
        env["GODEBUG"] = "cpu.avx512f=off"


def select(names, patterns):
    """Return the names that match each pattern or lie in the area that it names, once each."""
    chosen = []
    for pattern in patterns or ["*"]:
        found = fnmatch.filter(names, pattern) or fnmatch.filter(names, pattern + "/*")
        if not found:
            sys.exit(f"no case matches {pattern!r}; --list shows them")
        chosen += found
    return list(dict.fromkeys(chosen))


def main():
    flags = parse_flags()
    configure(flags)
    import harness  # loads NumPy, so only now

    for path in sorted(pathlib.Path(__file__).parent.glob("cases_*.py")):
        importlib.import_module(path.stem)
    names = select(harness.CASES, flags.cases)
    if flags.list:
        for name in names:
            print(f"{name:40} {harness.CASES[name].__doc__ or ''}")
    else:
        harness.run_cases(names, flags)


if __name__ == "__main__":
    main()
