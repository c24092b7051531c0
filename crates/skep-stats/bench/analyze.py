"""Time and peak memory of `skep analyze` and of DuckDB's SUMMARIZE, on the same TPC-H files and as many threads."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

# Prints its own time, so that starting Python does not count against DuckDB.
SUMMARIZE = """
import sys, time, duckdb
db = duckdb.connect(config={"threads": sys.argv[1]})
db.execute("SET enable_progress_bar = false")
start = time.perf_counter()
for path in sys.argv[2:]:
    db.execute("SUMMARIZE SELECT * FROM read_parquet(?)", [path]).fetchall()
print(time.perf_counter() - start)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str | Path]) -> Cost:
    """Run a command. If it prints anything, that is its time in seconds."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
        printed = process.communicate()[0]
    if status != 0:
        sys.exit(f"{command[0]} failed")
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(float(printed or elapsed), usage.ru_maxrss * bytes_a_unit / 1e6)


def generate(work: Path, scale: float) -> list[Path]:
    """The Parquet files at a scale, which are made once and kept."""
    folder, partial = work / f"tpch-{scale:g}", work / "partial"
    if not folder.exists():
        shutil.rmtree(partial, ignore_errors=True)
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "--scale-factor", f"{scale:g}", "--output-dir", partial], check=True)
        partial.rename(folder)
    return sorted(folder.glob("*.parquet"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scales", nargs="*", type=float, default=[1, 10])
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--runs", type=int, default=3, help="the fastest is reported")
    parser.add_argument("--skep", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    args = parser.parse_args()
    output, threads = args.work / "stats.json", str(args.threads)

    print(f"TPC-H on {threads} threads, fastest of {args.runs}")
    print(f"{'scale':>6} {'skep s':>8} {'skep MB':>8} {'DuckDB s':>9} {'DuckDB MB':>10} {'KiB a table':>12}")
    for scale in args.scales:
        files = generate(args.work, scale)
        analyze = [args.skep, "analyze", *files, "--threads", threads, "--output", output]
        ours = min(measure(analyze) for _ in range(args.runs))
        theirs = min(measure([sys.executable, "-c", SUMMARIZE, threads, *files]) for _ in range(args.runs))
        size = output.stat().st_size / 1024 / len(files)
        costs = f"{ours.seconds:8.2f} {ours.megabytes:8.0f} {theirs.seconds:9.2f} {theirs.megabytes:10.0f}"
        print(f"{scale:6g} {costs} {size:12.0f}", flush=True)


if __name__ == "__main__":
    main()
