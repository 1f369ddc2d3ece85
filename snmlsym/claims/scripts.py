"""Files of claims: finding and loading them."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snmlsym.errors import InputError

if TYPE_CHECKING:
    from snmlsym.claims.claims import Claim

_DECLARES = re.compile(rb"^@(\w+\.)*claim\b", re.MULTILINE)
_FIRST = "example_"


@dataclass(frozen=True)
class Script:
    """The claims of one file. `argued` holds the steps between them that no machine has checked."""

    path: Path
    title: str
    source: str
    argued: str
    claims: tuple["Claim", ...]

    @classmethod
    def of(cls, module: Mapping[str, Any]) -> "Script":
        from snmlsym.claims.claims import REGISTER

        path, claims = Path(module.get("__file__", "")), tuple(module.get(REGISTER, ()))
        if not claims:
            raise InputError(f"{path} has no claims. Put @claim above a function that returns a statement.")
        title = (module.get("__doc__") or path.stem).strip().partition("\n")[0]
        source, argued = (" ".join(str(module.get(name, "")).split()) for name in ("SOURCE", "ARGUED"))
        return cls(path, title, source, argued, claims)


def library() -> Path:
    """The folder of published results: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "proofs" if (package / "proofs").is_dir() else package.parent / "proofs"


def declares_claims(path: Path) -> bool:
    """Whether a file is one of claims, judged from its text so that no other file is run."""
    text = path.read_bytes() if path.suffix.lower() == ".py" and path.is_file() else b""
    return b"snmlsym" in text and _DECLARES.search(text) is not None


def find(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the files of claims in the folders named, examples first."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        if path.is_file() and path.suffix.lower() != ".py":
            raise InputError(f"{path} is not a Python file. Claims are functions marked with @claim in a .py file.")
        files = [path] if path.is_file() else sorted(_below(path), key=lambda file: not file.name.startswith(_FIRST))
        if not files:
            raise InputError(f"No file under {path} has a line that starts with @claim.")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def _below(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir():  # a virtual environment holds the library, which the user did not ask for
            if not (path.name.startswith(".") or path.is_symlink() or (path / "pyvenv.cfg").exists()):
                yield from _below(path)
        elif declares_claims(path):
            yield path


@contextmanager
def beside(path: Path) -> Iterator[None]:
    """Let a file import its neighbours, as under `python`. They are forgotten after, since names recur in folders."""
    folder, before = path.resolve().parent, set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            if "." not in name and Path(getattr(sys.modules[name], "__file__", None) or "/").parent == folder:
                del sys.modules[name]


def load(path: Path | str) -> Script:
    """Run a file of claims, which declares them and checks none.

    >>> load(library() / "hedayati_bartlett_2012" / "example_bernoulli.py").claims[0].check().status
    'proved'
    """
    from snmlsym.claims.claims import described

    path = Path(path)
    module = {"__name__": path.stem, "__file__": str(path)}
    try:
        with beside(path):
            exec(compile(path.read_bytes(), str(path), "exec"), module)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} could not be loaded: {described(error, str(path))}") from None
    return Script.of(module)
