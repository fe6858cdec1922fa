"""The base of the simulator's tests, which need files and no cluster."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.waiting import PATIENCE_S

SIMULATOR = Path(os.environ["MUSTER"]).with_name("muster-sim")
WHOLE_NODE = {"cpu": 32, "memory": "256Gi"}


def duckdb(sql, directory):
    """The rows, as tuples."""
    argv = ["duckdb", "-no-init", "-json", "-c", sql]
    output = subprocess.check_output(argv, cwd=directory, text=True)
    return [tuple(row.values()) for row in json.loads(output or "[]")]


def nodes(number, resources=WHOLE_NODE, **fields):
    return {"number": number, "totalResources": {"resources": resources}, **fields}


def clusters(*templates, pools=None, **fields):
    """A cluster for each node template; a number stands for that many plain nodes."""
    listed = [
        {
            "name": f"c{index}",
            "pool": pools[index] if pools else "default",
            "nodeTemplates": [nodes(template) if isinstance(template, int) else template],
        }
        for index, template in enumerate(templates)
    ]
    return {"clusters": listed, **fields}


def jobs(number, requests=WHOLE_NODE, runtime="1m", tail=None, needs=None, **fields):
    return {
        "number": number,
        "requirements": {"resourceRequirements": {"requests": requests}, **(needs or {})},
        "runtimeDistribution": {"minimum": runtime, "tailMean": tail},
        **fields,
    }


def workload(**queues):
    listed = [{"name": name, "weight": 1, "jobTemplates": own} for name, own in queues.items()]
    return {"queues": listed}


class SimulatorCase(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.directory / "out"

    def flags_for(self, **files):
        """Writes each file, from bytes, text or what JSON can hold, and names it in a flag."""
        flags = []
        for flag, content in files.items():
            text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
            (self.directory / flag).write_bytes(text.encode() if isinstance(text, str) else text)
            flags.append(f"--{flag.replace('_', '-')}={flag}")
        return flags

    def launch(self, *flags, status=0, **files):
        """A sanitiser's report would pass for a refusal, as both have status 1."""
        argv = [SIMULATOR, "--outputDir=out", *self.flags_for(**files), *flags]
        result = subprocess.run(
            argv, cwd=self.directory, capture_output=True, text=True, timeout=PATIENCE_S
        )
        self.assertNotRegex(result.stderr, "Sanitizer|runtime error")
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def simulate(self, *flags, status=0, **files):
        """The summary."""
        result = self.launch("--json", "--overwriteOutputDir", *flags, status=status, **files)
        return json.loads(result.stdout)

    def query(self, sql):
        return duckdb(sql, self.output)
