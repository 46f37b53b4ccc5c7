"""Judge posts on Ray Data, with one model in each actor."""

import logging
import os
import pickle
import secrets
import site
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sesgo import bundle
from sesgo.errors import SesgoError, needs_extra
from sesgo.records import Post, Prediction
from sesgo.runtime import Detector
from sesgo.runtime.posts import effort
from sesgo.runtime.streams import chunks

LOCAL = "local"
_WINDOW = 128
"""Chunks in the cluster at once for each core: about a minute's work. Actors start afresh for each window."""
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0"}


class _Judge:
    """The model's files come through Ray, so that every node runs the very same one."""

    def __init__(self, files: bytes, options: Mapping[str, Any], explain: bool) -> None:
        import ray

        with TemporaryDirectory() as folder:
            for name, content in ray.get(pickle.loads(files)).items():
                Path(folder, name).write_bytes(content)
            self._detector = Detector(folder, threads=1, **options)
        self._explain = explain

    def __call__(self, block: Any) -> Any:
        judged = (self._detector.predict_batch(posts, explain=self._explain) for posts in _unpacked(block))
        return _packed(judged)


def predict_on_ray(
    detector: Detector, posts: Iterable[Post], address: str = LOCAL, *, explain: bool = False
) -> Iterator[Prediction]:
    """The predictions of `detector.predict_posts`, from the cluster at `address` or a new one on loopback."""
    failure: list[Exception] = []
    with _connected(address, detector.threads) as ray:
        names = [bundle.MANIFEST, *detector.bundle.manifest.checksums]
        files = ray.put({name: (detector.bundle.folder / name).read_bytes() for name in names})
        options = {"threshold": detector.threshold, "panel": detector.panel or None}
        waiting = chunks(posts, effort, 1, failure)
        cores = max(1, int(ray.cluster_resources().get("CPU", 0)))
        while blocks := [ray.put(_packed([chunk])) for chunk in islice(waiting, _WINDOW * cores)]:
            actors = min(len(blocks), cores)
            judged = ray.data.from_arrow_refs(blocks).map_batches(
                _Judge,
                fn_constructor_args=(ray.cloudpickle.dumps(files), options, explain),
                batch_size=None,
                batch_format="pyarrow",
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=actors, initial_size=actors),
                num_cpus=1,
            )
            for block in judged.iter_batches(batch_size=None, batch_format="pyarrow"):
                for predictions in _unpacked(block):
                    yield from predictions
    if failure:
        raise failure[0]


def _packed(lists: Iterable[list[Any]]) -> Any:
    """A row for each chunk. As columns, the users' own fields would be forced into one type each."""
    import pyarrow

    return pyarrow.table({"chunk": pyarrow.array(map(pickle.dumps, lists), pyarrow.large_binary())})


def _unpacked(block: Any) -> Iterator[list[Any]]:
    return map(pickle.loads, block["chunk"].to_pylist())


@contextmanager
def _connected(address: str, cores: int) -> Iterator[Any]:
    with ExitStack() as stack:
        options = _local_cluster(stack, cores) if address == LOCAL else {}
        stack.enter_context(_environment(_QUIET))
        with needs_extra("ray"):
            import ray
            import ray.data
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
            stack.callback(ray.shutdown)
            context = ray.data.DataContext.get_current()
            context.execution_options.preserve_order = True
            context.enable_progress_bars = context.print_on_execution_start = False
            logging.getLogger("ray.data").setLevel(logging.CRITICAL)
            yield ray
        except (ray.exceptions.RayError, ConnectionError, ValueError) as error:
            # Ray's own message is a traceback from a worker, which could quote a post.
            raise SesgoError(
                f"Ray failed at {address} ({type(error).__name__}). Check that the cluster is up, "
                "and that each node has this version of Sesgo."
            ) from None


def _local_cluster(stack: ExitStack, cores: int) -> dict[str, Any]:
    """Options for a cluster that only this user can reach, that calls no one, and that leaves no posts."""
    # A socket's path may have about 100 characters, which the folder that macOS offers nearly fills.
    home = stack.enter_context(TemporaryDirectory(dir="/tmp" if os.name == "posix" else None))
    # Without this file in its home, Ray asks the cloud's metadata address where it runs, even with usage
    # statistics off.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    settings = {
        "PYTHONUSERBASE": site.getuserbase(),
        "HOME": home,
        "USERPROFILE": home,
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray on loopback.
    }
    stack.enter_context(_environment(settings))
    return {"num_cpus": cores, "include_dashboard": False, "object_store_memory": 2**30, "_temp_dir": home}


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(settings)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
