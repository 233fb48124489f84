"""`python -m docs.follow_walkthrough`: follows docs/walkthrough.md, and keeps its pictures."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

PAGE = Path(__file__).with_name("walkthrough.md")
STUDY = "lab.toml"
RESULTS = Path("data/studies/lab/results")
_WIDTH, _COLOURS = 900, 128


def follow(folder: Path) -> Iterator[tuple[str, str]]:
    """Does in `folder` what a reader would. Yields each excerpt on the page, and its original."""
    environment = {key: value for key, value in os.environ.items() if key != "ABIDE_HOME"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = ""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)
    for language, block in blocks:
        if language == "python":
            (folder / block.split()[1]).write_text(block)
        elif language == "sh":
            printed = subprocess.check_output(
                ["bash", "-ec", block],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                text=True,
            )
        elif language == "text":
            yield block, printed
        elif block.startswith("# Add"):
            with (folder / STUDY).open("a") as study:
                study.write(block)
        else:
            yield block, (folder / STUDY).read_text()


def pictures(folder: Path) -> dict[Path, Path]:
    """Each picture of the page, and the figure that it is made from."""
    links = re.findall(r"!\[.*?\]\((.*?)\)", PAGE.read_text(encoding="utf-8"))
    return {PAGE.parent / link: folder / RESULTS / "figures" / Path(link).name for link in links}


def keep_pictures(folder: Path) -> None:
    for picture, figure in pictures(folder).items():
        with Image.open(figure) as image:
            small = image.convert("RGB")
        small.thumbnail((_WIDTH, 2 * _WIDTH), Image.Resampling.LANCZOS)
        picture.parent.mkdir(exist_ok=True)
        small.quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(picture, optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for _, original in follow(Path(name)):
            print(original)
        keep_pictures(Path(name))


if __name__ == "__main__":
    main()
