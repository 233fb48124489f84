"""A cohort's files, from its public bucket or a mirror, fetched once into a local folder."""

import re
import shutil
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx
from filelock import FileLock

from abide_assets.cohort.sources.downloads.copies import Copies, defect, stamp
from abide_assets.cohort.sources.downloads.web import ForbiddenError, Session, TransferError
from abide_assets.errors import DownloadError, StoreError
from abide_assets.study.source import FileProgress

CONNECTIONS = 8
_COPIES_AT_ONCE = 3

Fetched = Generator[tuple[str, Path | None], None, None]


class Bucket:
    """`address` is a folder or URL laid out like the public bucket, or a nilearn cache.

    A transfer that is silent for `timeout` seconds has stalled. A file gets `attempts` tries, the
    second after about `pause` seconds and each later one after twice as long.
    """

    def __init__(
        self,
        downloads: Path,
        address: str,
        *,
        timeout: float = 30.0,
        attempts: int = 5,
        pause: float = 0.5,
    ) -> None:
        self._copies = Copies(downloads)
        self._source = address
        self._is_url = re.match(r"(?i)https?://", self._source) is not None
        self._patience = timeout, attempts, pause

    def __str__(self) -> str:
        """The source, without any password in its URL."""
        return re.sub(r"://[^/]*@", "://", self._source).rstrip("/")

    def fetch(
        self, paths: Sequence[str], progress: FileProgress | None = None, optional: bool = False
    ) -> dict[str, Path | None]:
        """The local copy of each path, or None where the source has no such file.

        An `optional` file is also None if the server forbids it, and is asked for again next time.
        """
        wanted = list(dict.fromkeys(paths))
        for path in wanted:
            if not re.fullmatch(r"(\w[\w.-]*/)*\w[\w.-]*", path):
                raise DownloadError(f"{path!r} is not a path within the bucket.")
        found: dict[str, Path | None] = {}
        with self._writing():
            fetched = (
                self._from_web(wanted, optional) if self._is_url else self._from_folder(wanted)
            )
            with closing(fetched):
                for path, file in fetched:
                    found[path] = file
                    if progress:
                        progress(len(found), len(wanted))
        return {path: found[path] for path in wanted}

    def forget_absence(self, paths: Sequence[str]) -> None:
        """Ask for these again next time: their absence is a fault that someone will mend."""
        with self._writing():
            for path in filter(self._copies.absent_from, paths):
                self._copies.note_absence(path, [])

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A second process waits here, then finds the files there. A killed one holds no lock."""
        try:
            self._copies.lock_path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._copies.lock_path):
                yield
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self._copies.folder}: {error.strerror or error}. "
                "Make room there, or set ABIDE_HOME to another folder."
            ) from error

    def _note_absence(self, path: str, remark: str = "") -> None:
        """With a `remark`, it counts only while the source cannot be reached."""
        if f"{self}{remark}" not in (sources := self._copies.absent_from(path)):
            self._copies.note_absence(path, [*sources, f"{self}{remark}"])

    def _from_folder(self, paths: list[str]) -> Fetched:
        folder = Path(self._source.removeprefix("file://")).expanduser().resolve()
        if not folder.is_dir():
            raise DownloadError(f"ABIDE_MIRROR is {self}, which is no folder or http(s) URL.")
        pool = ThreadPoolExecutor(_COPIES_AT_ONCE)
        try:
            yield from zip(paths, pool.map(partial(self._mirrored, folder), paths), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)

    def _mirrored(self, folder: Path, path: str) -> Path | None:
        copy = self._copies.intact(path)
        # nilearn keeps Outputs/cpac/filt_global/rois_ho/X.1D as ABIDE_pcp/cpac/filt_global/X.1D
        cached = re.sub(r"^Outputs/(.+)/[^/]+/", r"\1/", path)
        places = (folder / path, folder / cached, folder / "ABIDE_pcp" / cached)
        if original := next(filter(Path.is_file, places), None):
            origin = [str(original), *stamp(original), original.stat().st_ctime_ns]
            if copy is None or self._copies.record(path).get("origin") != origin:
                self._copy(original, path)
                copy = self._copies.keep(path, origin)
        elif copy is None:
            self._note_absence(path)
        return copy

    def _copy(self, original: Path, path: str) -> None:
        try:
            fault = defect(original, path)
        except OSError as error:
            fault = f"unreadable ({error.strerror})"
        if fault:
            raise DownloadError(f"{original} is {fault}. Replace it, or remove it from the mirror.")
        shutil.copyfile(original, self._copies.half_file(path))

    def _from_web(self, paths: list[str], optional: bool) -> Fetched:
        needed = []
        for path in paths:
            if (copy := self._copies.intact(path)) or str(self) in self._copies.absent_from(path):
                yield path, copy
            else:
                needed.append(path)
        if needed:
            yield from self._download(needed, optional)

    def _download(self, paths: list[str], optional: bool) -> Fetched:
        try:
            web = Session(self._source, self._copies, *self._patience)
        except httpx.InvalidURL as error:
            raise DownloadError(f"ABIDE_MIRROR is {self}, which is no valid URL.") from error
        except (ImportError, ValueError) as error:
            # The error's own words can hold the proxy's password.
            raise DownloadError(
                "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Name an http "
                "or socks5 proxy there; the latter needs `pip install 'httpx[socks]'`."
            ) from error
        with web.client, ThreadPoolExecutor(CONNECTIONS) as pool:
            jobs = {pool.submit(web.download, path, optional): path for path in paths}
            try:
                for job in as_completed(jobs):
                    path = jobs[job]
                    if isinstance(job.exception(), ForbiddenError):
                        self._note_absence(path, " (forbidden)")
                        yield path, None
                        continue
                    if (file := job.result()) is None:
                        self._note_absence(path)
                    yield path, file
            except (httpx.RequestError, TransferError) as error:
                if not web.is_unreachable(error):
                    raise DownloadError(
                        f"Could not fetch {self}/{path} in {web.attempts} tries: {_cause(error)}. "
                        "Run again to resume, or set ABIDE_MIRROR to another source."
                    ) from error
                if not all(map(self._copies.absent_from, paths)):
                    raise DownloadError(
                        f"Cannot reach {self} ({error or 'no answer'}). Check the network, "
                        "or set ABIDE_MIRROR to a folder or URL that holds the files."
                    ) from error
                # Offline, files that an earlier source lacked stay absent: the cohort is as it was.
                yield from ((path, None) for path in paths)
            finally:
                web.cancelled.set()
                pool.shutdown(cancel_futures=True)


def _cause(error: Exception) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "it stalled"
    if isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
        return "it was cut short"
    return str(error)
