"""``python -m benchmarks [NAME ...]`` runs every race and timing, or those named."""

import importlib
import sys
from pathlib import Path

from benchmarks.harness import duration

_NOT_RACES = ("harness", "nulls", "scale", "size")


def main() -> int:
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    names = sys.argv[1:] or [file.stem for file in files if file.stem not in _NOT_RACES]
    print("| Workload | Ours | Peak MB | Peer | Peer's time | Ratio | Target | Met |")
    print("|:--|--:|--:|:--|--:|--:|--:|:--|")
    missed = 0
    for name in names:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            ratio = (
                f"{row.peer / row.ours:,.{1 if row.peer > row.ours else 2}f}x" if row.peer else ""
            )
            target = f"{row.target:.3g}x" if row.target else duration(row.limit)
            met = {True: "yes", False: "NO", None: ""}[row.met]
            cells = [row.workload, duration(row.ours), f"{row.megabytes:.1f}", row.peer_name]
            print(
                "|", " | ".join([*cells, duration(row.peer), ratio, target, met]), "|", flush=True
            )
            missed += row.met is False
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
