"""Times tendril beside its peers, and the examples by themselves. Saves JSON, and rewrites docs/performance.md."""

import argparse
import importlib.util
import math
import os
import signal
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from . import cpu_tables, gpu_tables, model_tables, report
from .peers import run
from .peers.workloads import WORKLOADS
from .results import PEERS, Results, Row, load
from .tendril_bench import Bench
from .tools import PRECISIONS, ROOT, Failure

SECTIONS = {"cuda": model_tables.SECTIONS | gpu_tables.SECTIONS, "cpu": cpu_tables.SECTIONS}
OTHERS = [peer for peer in PEERS if peer != "tendril"]


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        for name in text.split(","):
            if name not in choices:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(choices)}")
        return [name for name in choices if name in text.split(",")]

    return names


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse() -> argparse.Namespace:
    parts = ["peers", *WORKLOADS, *SECTIONS["cuda"], *SECTIONS["cpu"]]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tendril", type=Path, default=ROOT / "build/gen/tendril", help="the program, in its build folder")
    add("--device", choices=SECTIONS, default="cuda")
    add("--only", type=some_of(parts), metavar="PART,...", help=f"some of {', '.join(parts)}")
    add("--json", type=Path, default=ROOT / "build/bench.json", help="where to save; build/bench.json by default")
    add("--from", type=Path, nargs="+", dest="saved", metavar="JSON", help="measure nothing; later files win")
    add("--page", type=Path, default=ROOT / "docs/performance.md", help="the page to rewrite")
    add = parser.add_argument_group("the peers").add_argument
    add("--peers", type=some_of(PEERS), default=OTHERS, metavar="PEER,...", help=f"some of {', '.join(OTHERS)}")
    add("--precisions", type=some_of(PRECISIONS), default=PRECISIONS, metavar="f32,f64")
    add("--small", action="store_true", help="tiny sizes, as always on the CPU; they do not go in the page")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="how many compile at a time")
    add("--limit", type=positive, default=900, metavar="SECONDS", help="for each job; 900 by default")
    add("--deadline", type=positive, default=math.inf, metavar="SECONDS", help="for them all")
    arguments = parser.parse_args()
    own = ["peers", *WORKLOADS, *SECTIONS[arguments.device]]
    arguments.only = arguments.only or own
    for part in arguments.only:
        if part not in own:
            parser.error(f"{part} is not measured with --device {arguments.device}")
    return arguments


def measure(arguments: argparse.Namespace) -> Results:
    if not arguments.tendril.is_file():
        raise Failure(f"there is no {arguments.tendril}: run scripts/demo first, which builds it")
    results, tendril, device, only = Results(), arguments.tendril.resolve(), arguments.device, arguments.only

    def save(rows: list[Row]) -> None:
        results.peers = rows
        results.save(arguments.json)

    workloads = [name for name in WORKLOADS if name in only or "peers" in only]
    if workloads:
        peers, is_small = [peer for peer in arguments.peers if peer in OTHERS], arguments.small or device == "cpu"
        limits = arguments.jobs, arguments.limit, arguments.deadline
        run.measure(run.Request(workloads, arguments.precisions, peers, is_small, *limits), tendril, device, save)
    bench = Bench(tendril, device)
    for name, measure_section in SECTIONS[device].items():
        if name in only:
            results.sections[name] = measure_section(bench)
            results.save(arguments.json)
    return results


def publish(results: Results, page: Path) -> None:
    texts = {name: report.section_text(section) for name, section in results.sections.items()}
    rows = results.peers
    print("\n\n".join([*([report.peers_text(rows, has_chart=False)] if rows else []), *texts.values()]))
    if any(row.copy_ms for row in rows) and not rows[0].run.is_small:
        has_chart = importlib.util.find_spec("matplotlib") is not None
        if has_chart:
            from .chart import draw

            draw(rows, page.with_name(report.CHART))
        else:
            print("bench: there is no chart, because matplotlib is missing", file=sys.stderr)
        texts["peers"] = report.peers_text(rows, has_chart)
    if texts:
        report.rewrite(page, texts)


def main() -> None:
    """The status is 1 if a job that was run has no time. Its row is still saved and shown."""
    arguments = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the jobs are stopped too
    try:
        results = Results() if arguments.saved else measure(arguments)
        for path in arguments.saved or []:
            results.merge(load(path))
        publish(results, arguments.page)
    except (Failure, OSError) as failure:
        sys.exit(f"bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(f"bench: stopped; what had finished is in {arguments.json}")
    sys.exit(1 if report.failures(results.peers) and not arguments.saved else 0)
