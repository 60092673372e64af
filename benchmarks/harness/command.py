"""Times tendril beside its peers, and the examples by themselves. Saves JSON, and rewrites docs/performance.md."""

import argparse
import importlib.util
import math
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from . import cpu_tables, dimension_tables, everyday_tables, gpu_tables, model_tables, report
from .cloud_table import cloud
from .derivative_tables import derivatives
from .peers import run
from .peers.workloads import TABLES, VALUES
from .results import PEERS, Results, Row, load
from .tendril_bench import Bench, Measure
from .tools import PRECISIONS, ROOT, Failure

# These parts also run on the CPU, but only if --only names them, and at small sizes.
ANYWHERE = ["cloud", "derivatives", *everyday_tables.SECTIONS, *dimension_tables.SECTIONS]
SECTIONS = {"cuda": [*ANYWHERE, *model_tables.SECTIONS, *gpu_tables.SECTIONS], "cpu": [*cpu_tables.SECTIONS]}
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
    parts = [*TABLES, *VALUES, "alone", *SECTIONS["cuda"], *SECTIONS["cpu"]]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tendril", type=Path, default=ROOT / "build/gen/tendril", help="the program, in its build folder")
    add("--device", choices=SECTIONS, default="cuda")
    add("--only", type=some_of(parts), metavar="PART,...", help=f"some of {', '.join(parts)}")
    add("--json", type=Path, default=ROOT / "build/bench.json", help="where to save; build/bench.json by default")
    add("--from", type=Path, nargs="+", dest="saved", metavar="JSON", help="measure nothing; later files win")
    add("--page", type=Path, default=ROOT / "docs/performance.md", help="the page to rewrite")
    add("--cloud-data", type=Path, metavar="DIR", help="the cloud scheme's columns, in DIR/in and DIR/expected")
    add("--small", action="store_true", help=f"tiny sizes for peers, {', '.join(ANYWHERE)}; not put in the page")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="how many compile at a time")
    add = parser.add_argument_group("the peers").add_argument
    add("--peers", type=some_of(PEERS), default=OTHERS, metavar="PEER,...", help=f"some of {', '.join(OTHERS)}")
    add("--precisions", type=some_of(PRECISIONS), default=PRECISIONS, metavar="f32,f64")
    add("--limit", type=positive, default=900, metavar="SECONDS", help="for each job; 900 by default")
    add("--deadline", type=positive, default=math.inf, metavar="SECONDS", help="for them all")
    arguments = parser.parse_args()
    own = [*TABLES, *VALUES, *SECTIONS[arguments.device]]
    arguments.only = arguments.only or own
    if "alone" in arguments.only:
        arguments.only += SECTIONS[arguments.device]
    for part in arguments.only:
        if part not in [*own, *ANYWHERE, "alone"]:
            parser.error(f"{part} is not measured with --device {arguments.device}")
    if arguments.cloud_data and not all((arguments.cloud_data / part).is_dir() for part in ("in", "expected")):
        parser.error(f"--cloud-data: {arguments.cloud_data} must hold the folders in and expected")
    arguments.small |= arguments.device == "cpu"
    return arguments


def request_for(arguments: argparse.Namespace, precisions: list[str], workloads: list[str]) -> run.Request:
    peers = [peer for peer in arguments.peers if peer in OTHERS]
    return run.Request(
        workloads, precisions, peers, arguments.small, arguments.jobs, arguments.limit, arguments.deadline
    )


def measure_sections(arguments: argparse.Namespace, bench: Bench, results: Results) -> list[str]:
    """Adds each chosen section to the results, and returns the failures. One that fails does not stop the others."""
    starts: dict[str, Callable[[Bench], Measure]] = {"cloud": partial(cloud, data=arguments.cloud_data)}
    starts["derivatives"] = partial(
        derivatives, data=arguments.cloud_data, request=partial(request_for, arguments, ["f64"])
    )
    starts |= everyday_tables.SECTIONS | model_tables.SECTIONS | gpu_tables.SECTIONS | cpu_tables.SECTIONS
    starts |= dimension_tables.SECTIONS
    measures = {name: start(bench) for name, start in starts.items() if name in arguments.only}
    began, failures = time.monotonic(), []

    def progress(what: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {what}", file=sys.stderr)

    if measures:
        bench.run_builds(arguments.jobs)
        progress("compiled")
    for name, measure_section in measures.items():
        try:
            results.sections[name] = measure_section()
            results.save(arguments.json)
            failures += [f"{name}: {failure}" for failure in results.sections[name].failures]
        except Failure as failure:
            failures.append(f"{name}: {failure}")
        progress(name)
    return failures


def measure(arguments: argparse.Namespace) -> tuple[Results, list[str]]:
    """Measures the chosen parts. Returns their results, and the failures of the sections."""
    if not arguments.tendril.is_file():
        raise Failure(f"there is no {arguments.tendril}: run scripts/demo first, which builds it")
    results, tendril, device, only = Results(), arguments.tendril.resolve(), arguments.device, arguments.only

    def save(rows: list[Row]) -> None:
        results.peers = rows
        results.save(arguments.json)

    workloads = [name for table, names in TABLES.items() for name in names if name in only or table in only]
    if workloads:
        run.measure(request_for(arguments, arguments.precisions, workloads), tendril, device, save)
    with tempfile.TemporaryDirectory() as folder:
        return results, measure_sections(arguments, Bench(tendril, device, Path(folder), arguments.small), results)


def publish(results: Results, page: Path) -> None:
    rows = [row for row in results.peers if row.workload not in TABLES["everyday_peers"]]
    everyday_rows = [row for row in results.peers if row.workload in TABLES["everyday_peers"]]
    texts = {"everyday_peers": report.everyday_peers_text(everyday_rows)}
    texts |= {name: report.section_text(section) for name, section in results.sections.items()}
    print("\n\n".join(filter(None, [report.peers_text(rows, has_chart=False) if rows else "", *texts.values()])))
    small = {name for name, section in results.sections.items() if section.is_small}
    small |= {"everyday_peers" for row in everyday_rows if row.run.is_small}
    texts = {name: text for name, text in texts.items() if text and name not in small}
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
    """The status is 1 if a job that was run has no time, or a wrong answer. All else is still saved and shown."""
    arguments = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the jobs are stopped too
    try:
        results, failures = (Results(), []) if arguments.saved else measure(arguments)
        for path in arguments.saved or []:
            results.merge(load(path))
        publish(results, arguments.page)
    except (Failure, OSError) as failure:
        sys.exit(f"bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(f"bench: stopped; what had finished is in {arguments.json}")
    for failed in failures:
        print(f"bench: {failed}", file=sys.stderr)
    sys.exit(1 if failures or (report.failures(results.peers) and not arguments.saved) else 0)
