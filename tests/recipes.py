"""The manual's recipes for an exported model, each run by its own interpreter."""

import json
import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs" / "export.md").read_text("utf-8")
RUNS = {
    "python": (
        [sys.executable, "-I", "-S", "-c"],
        "model = load('weights.json')\n"
        "print(json.dumps([predict(model, *row) for row in json.loads(input())]))",
    ),
    "javascript": (
        ["node", "-e"],
        "const read = (file) => require('fs').readFileSync(file, 'utf8');\n"
        "const model = load(read('weights.json'));\n"
        "console.log(JSON.stringify(JSON.parse(read(0)).map((row) => predict(model, ...row))));",
    ),
}


def answers(language, texts, folder=".", cells=None):
    """The labels and the probabilities that the file weights.json in a folder gives."""
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)
    [recipe], (command, ending) = [code for code in blocks if " tokenise(" in code], RUNS[language]
    own = {
        "input": json.dumps(list(zip(texts, cells or [None] * len(texts), strict=True))),
        "cwd": folder,
        "encoding": "utf-8",
        "stdout": subprocess.PIPE,
    }
    run = subprocess.run([*command, recipe + ending], check=True, **own)
    return map(list, zip(*json.loads(run.stdout.splitlines()[-1]), strict=True))
