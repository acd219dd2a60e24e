"""Times the page of a run with 100,000 messages, in Chromium: its opening, a step of the slider, a filter and a search.

    python3 benches/page/measure.py RAGENT [OTHER]

OTHER is another build, whose page is timed in the same run. It needs the package `playwright`.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

ROUNDS = 5
FILES = {
    "mas.toml": "[agents.seller]\n[agents.buyer]\ncount = 10\n",
    "seller.asl": "+order(Id, Item)[source(B)] <- +sold(Id, B); .send(B, tell, shipped(Id, Item)).",
    "buyer.asl": """!buy(1).
+!buy(N) : N <= 5000 & .my_name(Me) <- .send(seller, tell, order(id(Me, N), book)).
+!buy(_).
+shipped(id(_, N), _) <- !buy(N + 1).""",
}
# Each change counts until the browser has laid the page out again.
CHANGES = """([id, values]) => values.map((value) => {
  const [control, began] = [document.getElementById(id), performance.now()];
  control.value = typeof value === "number" ? control.max * value : value;
  control.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - began;
})"""


def measure(browser: Browser, file: Path) -> dict[str, float]:
    page, began = browser.new_page(viewport={"width": 1400, "height": 900}), time.monotonic()
    page.goto(file.as_uri())
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    times = {"opens": (time.monotonic() - began) * 1000}
    if page.inner_text("#count") != "100,000 of 100,000 messages":
        sys.exit(f"the page has {page.inner_text('#count')}")
    # The state of the agents is the most work for a step.
    page.evaluate("document.getElementById('tab-state')?.click()")
    steps = page.evaluate(CHANGES, ["time", [at / 40 for at in range(1, 41)]])
    times |= {"step": statistics.median(steps), "slowest step": max(steps)}
    times["filter"] = max(page.evaluate(CHANGES, ["agent", ["buyer3", ""]]))
    times["find"] = max(page.evaluate(CHANGES, ["find", ["4321", ""]]))
    page.close()
    return times


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    for name, text in FILES.items():
        Path(folder, name).write_text(text)
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for command in sys.argv[1:]:
        for arguments in ["run --virtual-time --trace run.jsonl", "draw run.jsonl -o run.html"]:
            subprocess.run([Path(command).resolve(), *arguments.split()], cwd=folder, check=True)
        html = Path(folder, "run.html")
        rounds = [measure(chromium, html) for _ in range(ROUNDS)]
        figures = ", ".join(f"{name} {statistics.median(it[name] for it in rounds):.0f} ms" for name in rounds[0])
        print(f"{command}: {html.stat().st_size / 1e6:.0f} MB, {figures}")
