"""This package as a wheel. It is on no package index, so an exported model brings it along."""

import base64
import hashlib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_WHEEL = "Wheel-Version: 1.0\nGenerator: abide-assets\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_SCRIPTS = "entry_points.txt"


def wheel_name() -> str:
    return f"{_PACKAGE.name}-{distribution('abide-assets').version}-py3-none-any.whl"


def write_wheel(folder: Path) -> None:
    """Of the very code that is running, however it was installed."""
    installed = distribution("abide-assets")
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("[!.]*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    about = f"{_PACKAGE.name}-{installed.version}.dist-info"
    for name in ("METADATA", _SCRIPTS, "licenses/LICENSE"):
        files[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    record = "".join(f"{name},{_digest(data)},{len(data)}\n" for name, data in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / wheel_name(), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)


def _digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
