"""Measure every peer beside the product, and print the tables of docs/performance.md.

python benchmarks/run.py [TABLE...]
"""

import compileall
import sys
from pathlib import Path

import counting
import engine
import further

RACE = ("work", "peer", "snmlsym", "ratio", "target")
TABLES = {
    "sympy": (RACE, engine.against_sympy),
    "counting": (RACE, counting.rows),
    "start-up": (RACE, engine.start_up),
    "catalogue": (("family", "`verify`", "memory"), engine.catalogue),
    "further": (("family", "verdicts", "`verify`", "memory", "22 digits"), further.families),
    "horizons": (("family", "6 digits", "22 digits"), further.horizons),
    "complexities": (("family", "n = 50", "n = 300"), further.complexities),
    "enclosures": (("value", "6 digits", "22 digits"), further.enclosures),
    "trusted": (("certificate", "lines"), further.trusted_lines),
    "features": (("work", "N", "at N", "at 10 N"), engine.features),
    "commands": (("command", "whole process"), engine.commands),
}

if __name__ == "__main__":
    compileall.compile_dir(Path(__file__).parents[1] / "snmlsym", quiet=1)  # as pip has done for the peers
    for name in sys.argv[1:] or TABLES:
        header, rows = TABLES[name]
        print(f"\n{name}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for row in rows():
            print(f"| {' | '.join(row)} |", flush=True)
