"""Usage: test_tuning.py TENDRIL [TEST]...

bench --tune compiles side by side, outlives a candidate that fails, and keeps what it has when it is stopped.
"""

import json
import os
import signal
import subprocess
import time
import unittest
from typing import Any

from sandbox import TENDRIL, Sandbox, is_running

CORES = sorted(os.sched_getaffinity(0))[:2]
STENCIL = "kernel 'k' { out = interior(diff(diff(center 'q'))) }"
TWO_KINDS = """defaults { x = 'periodic', fuse = 'none' }
kernel 'k' { out = column_sum(x.diff(x.diff(center 'q'))) }"""

# It numbers its calls from 1, with 0 for the copy's, and first does what the test has put in a file.
COMPILER = """
call=0
if ! grep -q vector_copy source/module.c; then
  call=1
  until mkdir "$SANDBOX/calls/$call" 2>/dev/null; do call=$((call + 1)); done
fi
. "$SANDBOX/behaviour"
exec $QUICK_CC "$@" -O0
"""
REFUSE_CALLS = "sed -i 's/^  return td_run_/  return TD_ERROR_CHECK; &/' source/module.c"


class Tuning(Sandbox):
    def setUp(self) -> None:
        super().setUp()
        self.calls = self.folder / "calls"
        self.calls.mkdir()
        self.add_program("numbered-cc", COMPILER)
        self.environment.update(QUICK_CC=os.environ.get("CC", "cc"), CC="numbered-cc")
        self.prepare(STENCIL)

    def prepare(self, script: str = STENCIL, behaviour: str = "") -> None:
        (self.folder / "k.lua").write_text(script)
        (self.folder / "behaviour").write_text(behaviour)

    def start(self, *words: str, cores: list[int] = CORES) -> subprocess.Popen[str]:
        def in_child() -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background inherits an ignored one
            os.sched_setaffinity(0, cores)

        process = subprocess.Popen(
            [TENDRIL, *words],
            cwd=self.folder,
            env=self.environment,
            preexec_fn=in_child,  # noqa: PLW1509 (there are no threads)
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(lambda: (process.terminate(), process.wait()))
        return process

    def start_tuning(self, *flags: str, device: str = "cpu", cores: list[int] = CORES) -> subprocess.Popen[str]:
        return self.start("bench", "k.lua", "--size", "4,3,5", "--tune", "--device", device, *flags, cores=cores)

    def finish(self, process: subprocess.Popen[str], status: int = 0) -> tuple[str, str]:
        out, errors = process.communicate(timeout=200)
        self.assertEqual(process.returncode, status, errors)
        self.assertEqual([path for path in self.cache.iterdir() if path.suffix != ".so"], [])
        self.assertEqual(list(self.temporary.iterdir()), [])
        return out, errors

    def kernel_of(self, out: str, is_complete: bool = True) -> Any:
        report = json.loads(out)
        self.assertIs(report["complete"], is_complete)
        (kernel,) = report["kernels"]
        return kernel

    def call_count(self) -> int:
        return len(list(self.calls.iterdir()))

    @unittest.skipIf(len(CORES) < 2, "it needs two cores")
    def test_compilers_run_side_by_side_but_not_while_the_cpu_is_timed(self) -> None:
        """The first waits for the second, so compilers that took turns would never end."""
        self.prepare(behaviour='[ $call != 1 ] || until [ -d "$SANDBOX/calls/2" ]; do sleep 0.01; done')
        out, errors = self.finish(self.start_tuning("--json"))
        count = len(self.kernel_of(out)["candidates"])
        self.assertEqual(self.call_count(), count)
        events = "".join("c" if line.endswith("compiled") else "t" for line in errors.splitlines() if line[0] == "[")
        self.assertEqual(events, "cctt" * (count // 2) + "ct" * (count % 2))
        self.assertIn(f"[{count}/{count}] k, ", errors)

    def test_a_candidate_that_does_not_compile_or_launch_is_left_out(self) -> None:
        self.prepare(behaviour=f"[ $call != 2 ] || exit 1\n[ $call != 3 ] || {REFUSE_CALLS}")
        out, errors = self.finish(self.start_tuning("--json", cores=CORES[:1]))
        kernel = self.kernel_of(out)
        self.assertEqual((len(kernel["failed"]), len(kernel["candidates"])), (2, self.call_count() - 2))
        for options in kernel["failed"]:
            self.assertIn(f"warning: 'k' with schedule={options['schedule']} is left out", errors)
        self.assertEqual(errors.count("failed on the generated code"), 1)

    def test_a_kernel_that_fails_as_it_stands_is_an_error_but_gets_advice(self) -> None:
        self.prepare(behaviour="[ $call != 1 ] || { echo no room; exit 1; }")
        out, errors = self.finish(self.start_tuning("--json", cores=CORES[:1]), status=1)
        kernel = self.kernel_of(out)
        self.assertEqual((kernel["ms"], kernel["failed"]), (None, [{}]))
        self.assertIn("schedule", kernel["best_options"])
        self.assertIn("failed on the generated code:\nno room", errors)

    def stop_at_the_third(self, number: int, *flags: str) -> str:
        """The first two have been timed by then."""
        sleeper = self.folder / "sleeper"
        self.prepare(behaviour='[ $call -lt 3 ] || { echo $$ >pid; mv pid "$SANDBOX/sleeper"; exec sleep 200; }')
        process = self.start_tuning(*flags, cores=CORES[:1])
        while not sleeper.exists():
            self.assertIsNone(process.poll())
            time.sleep(0.005)
        process.send_signal(number)
        out, _ = self.finish(process, status=-number)
        self.assertFalse(is_running(int(sleeper.read_text())))
        sleeper.unlink()
        return out

    def test_a_signal_leaves_the_report_and_the_cache(self) -> None:
        kernel = self.kernel_of(self.stop_at_the_third(signal.SIGTERM, "--json"), is_complete=False)
        self.assertEqual(len(kernel["candidates"]), 2)
        self.assertRegex(
            self.stop_at_the_third(signal.SIGINT), r"\n  as it stands .* ms .*\n(.*\n){2}This is incomplete"
        )
        self.prepare()
        before = self.call_count()
        kernel = self.kernel_of(self.finish(self.start_tuning("--json"))[0])
        self.assertEqual(self.call_count() - before, len(kernel["candidates"]) - 2)

    @unittest.skipIf(len(CORES) < 2, "it needs two cores")
    def test_a_signal_stops_every_compiler(self) -> None:
        self.prepare(behaviour='echo $$ >pid; mv pid "$SANDBOX/calls/$call/"; exec sleep 200')
        process = self.start_tuning("--json")
        while len(sleepers := list(self.calls.glob("*/pid"))) < 2:
            self.assertIsNone(process.poll())
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        report = json.loads(self.finish(process, status=-signal.SIGINT)[0])
        self.assertEqual((report["complete"], report["kernels"]), (False, []))
        self.assertEqual([is_running(int(path.read_text())) for path in sleepers], [False, False])

    def test_a_batch_that_only_compiles_fills_the_cache(self) -> None:
        request = "bench\tk.lua\t--size\t4,3,5\t--tune\t--device\tcpu\n"
        self.assertRegex(self.start("--batch", "--compile-only").communicate(request)[0], "^0 ")
        compiled = self.call_count()
        kernel = self.kernel_of(self.finish(self.start_tuning("--json"))[0])
        self.assertEqual((self.call_count(), len(kernel["candidates"])), (compiled, compiled))

    def test_the_options_of_each_candidate_give_its_launches(self) -> None:
        self.prepare(TWO_KINDS)
        kernel = self.kernel_of(self.finish(self.start_tuning("--json", device="reference"))[0])
        candidates = kernel["candidates"]
        self.assertEqual((candidates[0]["options"], candidates[0]["schedules"]), ({}, kernel["schedules"]))
        self.assertEqual(kernel["best_options"], min(candidates, key=lambda candidate: candidate["ms"])["options"])
        self.assertEqual((kernel["launches"] > 1, min(candidate["launches"] for candidate in candidates)), (True, 1))
        for launch in 0, -1:  # the first has a stencil, and the last needs whole columns
            self.assertGreater(len({candidate["schedules"][launch] for candidate in candidates}), 8)
        requests = [
            "bench\tk.lua\t--size\t4,3,5\t--device\treference\t--json"
            + "".join(f"\t--set\t{key}={value}" for key, value in candidate["options"].items())
            for candidate in candidates
        ]
        replies = self.start("--batch").communicate("\n".join(requests) + "\n")[0]
        again = [json.loads(line)["schedules"] for line in replies.splitlines() if line.startswith("  {")]
        self.assertEqual(again, [candidate["schedules"] for candidate in candidates])

    def test_nothing_needs_pinning_if_no_other_works(self) -> None:
        self.prepare(behaviour="[ $call -lt 2 ] || exit 1")
        out, _ = self.finish(self.start_tuning(cores=CORES[:1]))
        self.assertTrue(out.endswith("The planner's own choice is the fastest, so there is nothing to pin.\n"), out)


if __name__ == "__main__":
    unittest.main()
