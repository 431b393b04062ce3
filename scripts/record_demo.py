"""Records docs/images from the running dashboard: the guide's worked example, and EM converging.

Run it from the project's root: python -m scripts.record_demo
"""

import io
import tempfile
from importlib import import_module
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

# The tests' harness has no annotations, so it is kept out of the type check.
harness = import_module("tests.browser.harness")

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs" / "images"
EXAMPLE = [ROOT / "sample_data" / "headlines" / name for name in ("votes.csv", "items.csv")]
# Every half-step of the first iterations, where most happens, then ever fewer.
SLOW_STEPS = 8
STRIDE = 4
HOLD_MS, SLOW_MS, QUICK_MS = 2200, 750, 260
COLOURS = 255


def frames_of(page: Page) -> tuple[list[Image.Image], list[int]]:
    """Returns a picture of the player at each step, and how long to show each, whatever this machine's speed."""
    player = page.locator(".player")
    last = int(player.get_attribute("data-step") or 0)
    steps = [*range(SLOW_STEPS + 1), *range(SLOW_STEPS + 2, last, STRIDE), last]
    box = player.bounding_box()
    if box is None:
        raise RuntimeError("The player is not on the page.")
    box.update({"x": box["x"] - 8, "y": box["y"] - 8, "width": box["width"] + 16, "height": box["height"] + 16})

    frames = []
    for step in steps:
        player.locator(".scrub").fill(str(step))
        page.locator(f'.player[data-step="{step}"]').wait_for()
        player.locator(".scrub").blur()
        frames.append(Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB"))
    return frames, [HOLD_MS if step == last else SLOW_MS if step <= SLOW_STEPS else QUICK_MS for step in steps]


def save_animation(frames: list[Image.Image], durations: list[int], path: Path) -> None:
    """Writes the frames as a GIF that loops."""
    # With one palette for all frames, only the pixels that change are stored.
    width, height = frames[0].size
    sheet = Image.new("RGB", (width, 3 * height))
    for row, frame in enumerate([frames[0], frames[3], frames[-1]]):
        sheet.paste(frame, (0, row * height))
    palette = sheet.quantize(COLOURS, Image.Quantize.MEDIANCUT)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def save_still(page: Page, name: str) -> None:
    """Writes the page, once it is drawn, as a PNG with a palette, which is a third of the size."""
    page.mouse.move(0, 0)
    harness.settle(page)
    still = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    still.quantize(COLOURS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(FOLDER / name, optimize=True)


def record_example(page: Page, url: str) -> None:
    """Follows the guide's worked example, and writes a picture of each step."""
    page.goto(f"{url}/data")
    page.locator('input[type="file"]').first.set_input_files(EXAMPLE)
    page.wait_for_url("**work=*")
    save_still(page, "data.png")
    for title, text, name in [("Disagreement", "Alpha reaches", "reliability.png"), ("Review", "Skip", "review.png")]:
        page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        page.get_by_text(text).first.wait_for()
        save_still(page, name)


def main() -> None:
    """Records every picture, and prints each one's size."""
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, harness.Server(folder) as server, harness.chromium() as browser:
        page = harness.new_page(browser)
        page.goto(server.url)
        page.locator(".player[data-run]").wait_for()
        save_still(page, "landing.png")
        save_animation(*frames_of(page), FOLDER / "em.gif")
        record_example(page, server.url)
    for path in sorted(FOLDER.iterdir()):
        print(f"{path.name}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
