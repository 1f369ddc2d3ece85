"""The commands about a family as a whole: `verify`, `check` and `families`."""

import inspect
import time
import warnings
from argparse import Namespace
from contextlib import suppress
from typing import Any

from snmlsym import verification
from snmlsym.budget import budget
from snmlsym.cli import DONE, FAILED, UNDECIDED
from snmlsym.cli.naming import family_of, names_a_family
from snmlsym.cli.terminal import complain, progress, show, show_json
from snmlsym.display import views
from snmlsym.display.pages import Table
from snmlsym.errors import CheckError, InputError, UnableError
from snmlsym.families import CATALOGUE, Family


def verify(options: Namespace) -> int:
    _require_one_format(options)
    with progress("verifying"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The verdicts contradict")  # `_reported` says so itself
        family, left = _declared(options)
        report = verification.verify(family, options.given, left)
    status = _reported(report, options)
    if options.certificate:
        report.write_certificate(options.certificate)
    return status


def _declared(options: Namespace) -> tuple[Any, float]:
    """The family, and the time left. Closing the sums and integrals in a formula is a search too."""
    start = time.monotonic()
    with budget(max(options.timeout, 1)):
        return family_of(options), max(options.timeout - int(time.monotonic() - start), 0)
    raise UnableError("The time budget ran out while the sums and integrals in the formula were being closed.")


def check(options: Namespace) -> int:
    _require_one_format(options)
    try:
        with progress("checking"):
            report = verification.check(options.file, options.timeout)
    except CheckError as error:
        raise CheckError(f"The certificate is rejected: {error}.") from None
    return _reported(report, options, replayed=True)


def _require_one_format(options: Namespace) -> None:
    if options.json and options.latex:
        raise InputError("--json and --latex both print the report. Choose one.")


def _reported(report: verification.Report, options: Namespace, replayed: bool = False) -> int:
    if options.json:
        show_json(report.as_dict() | ({"derivations": report.explained().as_dict()} if options.explain else {}))
    elif options.latex:
        print(report.explained().latex(document=True))
    else:
        show([*views.report(report, replayed), *(views.derivations(report) if options.explain else ())])
    if report.agreement == "contradiction":
        complain(views.AGREEMENTS["contradiction"])
        return FAILED
    return UNDECIDED if any(verdict.status == "undecided" for verdict in report.values()) else DONE


def families(options: Namespace) -> int:
    if not names_a_family(options):
        return _catalogue(options.json)
    if not isinstance(family := family_of(options), Family):
        raise InputError("Markov chains have no density of one outcome. Use them with prob, predict or regret.")
    with progress("deriving"):
        with suppress(UnableError):
            family._established("density")  # a formula that is shown to be no density is bad input
        result: Any = family.as_dict(derived=True) if options.json else views.family(family)
    (show_json if options.json else show)(result)
    return DONE


def _catalogue(as_json: bool) -> int:
    entries = [
        (name, list(inspect.signature(entry).parameters), (inspect.getdoc(entry) or "").partition("\n")[0], entry)
        for name, entry in CATALOGUE.items()
    ]
    if as_json:
        show_json(
            {
                name: {"arguments": arguments, "summary": summary, **entry().as_dict()}
                for name, arguments, summary, entry in entries
            }
        )
        return DONE
    rows = [(name + f"({', '.join(arguments)})" * bool(arguments), summary) for name, arguments, summary, _ in entries]
    rows.append(("markov(outcomes, order)", "All Markov chains of that order, for prob, predict and regret."))
    show([Table(rows, ("name", "family")), "`snmlsym families NAME` shows a density and what follows from it."])
    return DONE
