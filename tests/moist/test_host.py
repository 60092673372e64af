"""Usage: test_host.py PROGRAM LEAKY

What the moist model's host prints and refuses. LEAKY is a build of leaky.lua.
"""

import subprocess
import sys
import tempfile
import unittest

PROGRAM, LEAKY = sys.argv[1:3]
del sys.argv[1:3]


def run(*flags, program=PROGRAM):
    return subprocess.run([program, "--columns", "2", "--steps", "5", *flags], capture_output=True, text=True)


class Host(unittest.TestCase):
    def expect(self, done, status, message):
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(message, done.stderr if status else done.stdout)

    def test_report(self):
        done = run("--steps", "25", "--dt", "6", "--levels", "20")
        self.expect(done, 0, "25 steps of 6 s, in 2 columns of 20 levels")
        ending = r"\n +2\.5 .*\n\n +mass +water\n(.*\n){7}= relative error.*\n\n[\d.]+ ms a step\n$"
        self.assertRegex(done.stdout, ending)
        self.expect(run("--steps", "1"), 0, "ms a step")
        self.expect(run("--help"), 0, "--columns N")

    def test_timers(self):
        done = run("--timers")
        self.expect(done, 0, "ms a step")
        for kernel in "pulse", "advect", "force", "diffuse", "fall", "convert":
            self.assertIn(kernel, done.stderr)

    def test_a_leak_fails_the_run(self):
        self.expect(run(program=LEAKY), 1, "the budgets do not close")

    def test_bad_flags(self):
        for flags, message in [
            (["--colums", "4"], "'--colums' is not a flag"),
            (["--steps"], "--steps needs a value"),
            (["--csv", "--json"], "--csv needs a value"),
            (["--columns", "0"], "--columns must be a whole number from 1"),
            (["--columns", "99999999999999999999"], "--columns must be a whole number from 1"),
            (["--levels", "3"], "--levels must be a whole number from 10"),
            (["--steps", "1.5"], "but is '1.5'"),
            (["--dt", "-1"], "--dt must be a number of seconds"),
            (["--dt", "nan"], "--dt must be a number of seconds"),
            (["--dt", "10s"], "but is '10s'"),
        ]:
            self.expect(run(*flags), 2, message)

    def test_the_longest_step_is_named_and_works(self):
        done = run("--dt", "1000")
        self.expect(done, 1, "--dt 1000 is too long")
        self.expect(run("--dt", done.stderr.split()[-2], "--steps", "100"), 0, "ms a step")

    def test_a_file_that_cannot_be_written(self):
        with tempfile.TemporaryDirectory() as folder:
            self.expect(run("--csv", folder), 1, f"cannot write {folder}")


unittest.main()
