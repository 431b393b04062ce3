"""Times a class that votes: a presenter and one phone in Chromium, and many more that send a phone's messages.

Run it from the project's root: python -m benchmarks.voting [--voters 100] [--seconds 24]
"""

import argparse
import asyncio
import json
import os
import random
import re
import secrets
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from benchmarks.measuring import print_heading, print_row
from benchmarks.visitors import harness
from mlabel_core.work.store import Store
from mlabel_core.work.work import Access

TAP_SECONDS, JOINING_SECONDS = 3, 8

# Notes when the presenter's count of votes changes.
WATCH = """() => {
    window.counts = [];
    new MutationObserver(() => {
        const votes = document.querySelector(".live .summary")?.textContent.match(/([\\d,]+) vote\\b|([\\d,]+) votes/);
        if (votes) window.counts.push([Date.now() / 1000, Number((votes[1] ?? votes[2]).replace(",", ""))]);
    }).observe(document.body, { childList: true, subtree: true, characterData: true });
}"""
# Taps, and returns the time of the tap and the seconds until the next item's picture is painted.
TAP = """async (view) => {
    const page = view.parentElement, item = view.dataset.item, tapped = Date.now();
    view.querySelector("fieldset button").click();
    do await new Promise(requestAnimationFrame);
    while (page.firstChild.dataset.item === item || !page.querySelector("img"));
    return [tapped / 1000, (Date.now() - tapped) / 1000];
}"""


class LightPhone:
    """Sends what phone.js sends, and so costs the server the same."""

    def __init__(self, link: str, name: str) -> None:
        self.link, self.name, self.secret = urlsplit(link), name, secrets.token_hex(16)
        self.tapped: list[float] = []
        self.round_trips: list[float] = []

    async def vote(self, start: float, taps: int) -> None:
        await asyncio.sleep(random.uniform(0, JOINING_SECONDS / 2))
        reply, offset = await self._send(name=self.name), random.uniform(0, TAP_SECONDS)
        for turn in range(taps):
            await asyncio.sleep(start + offset + turn * TAP_SECONDS - time.time())
            (item, *hand), question = reply["hand"], reply["questions"][0][0]
            tap = {"id": secrets.token_hex(6), "item": item, "question": question, "value": "8"}
            self.tapped.append(time.time())
            reply = await self._send(taps=[tap], hand=hand, have=hand)
            self.round_trips.append(time.time() - self.tapped[-1])
            if random.random() < 0.1:  # As when a reply is lost.
                reply = await self._send(taps=[tap], hand=hand, have=hand)

    async def _send(self, **message: object) -> Any:
        body = json.dumps({"secret": self.secret, **message}).encode()
        head = f"POST /vote?{self.link.query} HTTP/1.0\r\nHost: {self.link.netloc}\r\nContent-Length: {len(body)}"
        reader, writer = await asyncio.open_connection(self.link.hostname, self.link.port)
        writer.write(f"{head}\r\n\r\n".encode() + body)
        answer = await reader.read()
        writer.close()
        return json.loads(answer.partition(b"\r\n\r\n")[2])


async def all_vote(phones: list[LightPhone], start: float, taps: int) -> None:
    async with asyncio.timeout(start - time.time() + 4 * taps * TAP_SECONDS):
        await asyncio.gather(*(phone.vote(start, taps) for phone in phones))


def cpu_seconds(process_id: int) -> float:
    """Returns the processor time that a process has used, on Linux."""
    ticks = Path(f"/proc/{process_id}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voters", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=24, choices=range(6, 85), metavar="6..84")
    asked = parser.parse_args()
    taps = asked.seconds // TAP_SECONDS
    with tempfile.TemporaryDirectory() as folder, harness.Server(folder) as server, harness.chromium() as browser:
        presenter, phone = harness.new_page(browser), harness.new_page(browser, width=400, height=800)
        presenter.goto(f"{server.url}/vote?exercise=digits")
        phone.goto(link := presenter.locator(".invitation a").get_attribute("href"))
        phone.get_by_label("Your nickname").fill("Chromium")
        phone.get_by_role("button", name="Join").click()
        presenter.evaluate(WATCH)
        presenter.wait_for_timeout(8000)  # A new server first fits its samples.
        phones = [LightPhone(link, f"Simulated {number}") for number in range(1, asked.voters)]
        start, timed = time.time() + JOINING_SECONDS, []
        with ThreadPoolExecutor(1) as pool:
            voting = pool.submit(asyncio.run, all_vote(phones, start, taps))
            phone.wait_for_timeout(1000 * (start - time.time()))
            cpu = cpu_seconds(server.process.pid)
            for turn in range(taps):
                phone.wait_for_timeout(1000 * max(0, start + turn * TAP_SECONDS - time.time()))
                timed.append(phone.locator("[data-item]").evaluate(TAP))
            voting.result()
        cpu = cpu_seconds(server.process.pid) - cpu
        tapped = sorted([*(when for when, _ in timed), *(when for each in phones for when in each.tapped)])
        harness.expect(presenter.locator(".live .summary")).to_contain_text(re.compile(f" {len(tapped):,} votes"))
        counts = presenter.evaluate("window.counts")
        work = Access.open(parse_qs(urlsplit(link).query)["key"][0], Store(Path(folder)), "").work

    behind = [next(seen for seen, count in counts if count > nth) - when for nth, when in enumerate(tapped)]
    stored = sum(entry.action == "vote" for entry in work.project.ballots)
    print(f"{asked.voters} voters made {len(tapped):,} taps. The store holds {stored:,}, which are", end=" ")
    print(f"{len(work.project.data.votes):,} votes in the data.")
    print(f"The server used {1000 * cpu / len(tapped):.1f} ms of processor time for each tap, the presenter included.")
    print_heading("Seconds from a tap until", "Median", "Slowest")
    for title, seconds in (
        ("Chromium paints the next item", [shown for _, shown in timed]),
        ("The server has answered", [trip for each in phones for trip in each.round_trips]),
        ("The presenter counts it", behind),
    ):
        print_row(title, f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}")


if __name__ == "__main__":
    main()
