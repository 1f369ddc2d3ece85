"""Find out what a family is: a density, exponential, with which information and which estimate."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice, permutations, product, repeat
from typing import Any

import sympy as sp

from snmlsym.errors import CheckError, InputError, UnableError
from snmlsym.exact import Region, is_zero, normal, require_analytic, sign
from snmlsym.exact.cuts import each_case
from snmlsym.exact.linear import determinant
from snmlsym.logic import Ledger
from snmlsym.logic.parts import parts
from snmlsym.logic.structure import mean_symbols, score_product
from snmlsym.model import Likelihood, Model
from snmlsym.search.densities import densities
from snmlsym.search.estimates import conjugates, inversions
from snmlsym.search.faces import faces
from snmlsym.search.forms import forms
from snmlsym.search.integration import find_plan
from snmlsym.text import plain

Constants = tuple[tuple[sp.Symbol, sp.Expr], ...]
Proposals = Callable[[Ledger], Iterable[tuple[Any, ...]]]  # steps to try: a rule's name, then its inputs


def extended(ledger: Ledger, *searches: Proposals) -> Ledger:
    """The ledger with the first step of each search that the checker accepts."""
    for search in searches:
        with suppress(UnableError):
            for name, *inputs in search(ledger):
                with suppress(CheckError):
                    ledger = ledger.after(name, *inputs)
                    break
    return ledger


def just(*names: str) -> Proposals:
    """Steps that take no inputs."""
    return lambda _: [(name,) for name in names]


@lru_cache(maxsize=256)
def basics(model: Model, constants: Constants = ()) -> Ledger:
    """The exponential form and the total mass. A formula shown not to be a density is refused."""
    ledger = Ledger.about(model).after("constants", constants) if constants else Ledger.about(model)
    with suppress(UnableError):
        if not ledger.get("model").cells:
            raise InputError("The formula is no density: it is zero on the whole support.")
    ledger = extended(ledger, _forms, densities)
    with suppress(UnableError):
        _refuse_redundancy(ledger, CheckError if constants else InputError)  # other values of those may serve
    return ledger


@lru_cache(maxsize=256)
def analysis(model: Model, constants: Constants = ()) -> Ledger:
    """All that can be established about the family itself."""
    return irregularities(extended(basics(model, constants), informations, _means, _conjugates, faces))


def needs_parts(model: Model, fact: str = "information") -> bool:
    """Whether the fact is missed for a constant whose set has gaps. The region of the constants spans those."""
    if not parts(model):
        return False
    with suppress(InputError):
        ledger = analysis(model)
        return not (ledger.get("density") and (ledger.get(fact) or ledger.get("no_information")))
    return True


def irregularities(ledger: Ledger) -> Ledger:
    return extended(ledger, _moving, _singularities, *map(just, ("no_carrier", "no_information")))


def is_full(ledger: Ledger) -> bool:
    """Whether there is one statistic for each parameter, on a support that does not move."""
    model, form = ledger.get("model"), ledger.get("form")
    return form is not None and bool(model.supports) and len(form.natural) == len(model.theta)


def likelihood(ledger: Ledger) -> Likelihood:
    model = ledger.get("model")
    form = ledger.get("form") if model.supports else None
    structure = map(ledger.get, ("information", "means", "conjugate", "convolution", "face"))
    return replace(Likelihood(model, form, *structure), is_density=ledger.get("density") is not None)


def missing(ledger: Ledger, fact: str) -> str:
    """Which step towards a fact could not be made, and the way out if there is one."""
    try:
        _ = ledger.get("model").cells
    except UnableError as obstacle:
        return f"The formula could not be cut into analytic pieces: {str(obstacle).rstrip('.')}."
    if ledger.get("density") is None:
        return (
            "That the formula integrates to one could not be proved. If you know that it does, "
            "pass assume_density=True (--assume-density on the command line)."
        )
    return {"form": "No exponential form was found.", "information": "The Fisher information was not found."}[fact]


def _forms(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    return (("form", *form) for form in forms(ledger.get("model")))


def _varies_freely(ledger: Ledger) -> bool:
    model = ledger.get("model")
    return bool(ledger.get("density")) and model.spaces[0].only(model.theta).dimension == len(model.theta)


def _refuse_redundancy(ledger: Ledger, error: type[Exception]) -> None:
    model, form = ledger.get("model"), ledger.get("form")
    if _varies_freely(ledger) and form and model.supports:
        space, theta = model.spaces[0], model.theta
        tilts = [[normal(part.diff(one), space) for part in form.natural] for one in theta]
        if len(form.natural) < len(theta) or (is_full(ledger) and is_zero(determinant(tilts, space), space)):
            shown = ", ".join(map(plain, form.natural)) or "nothing"
            raise error(
                f"A parameter is redundant: the density depends on {', '.join(map(plain, theta))} "
                f"only through {shown}. Use fewer parameters."
            )


def informations(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model = ledger.get("model")
    theta = model.theta
    if not _varies_freely(ledger):
        return
    if is_full(ledger):
        yield ("moments",)
    elif len(model.pieces) == 1:
        plans = []
        for weight in (score_product(one, other) for one in theta for other in theta):
            found = (
                find_plan(weight(sp.log(density), region) * density, model.x, region, depth=1)
                for region, density in model.cells
            )
            plans.append(tuple(one and one[0] for one in found))
        yield "scores", tuple(plans)


def _means(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model, information = ledger.get("model"), ledger.get("information")
    if information and information.mean:
        if len(model.theta) == 1:
            yield ("mean_interval",)
        else:
            yield from (
                ("mean_region", stages)
                for stages in inversions(model, information.mean, mean_symbols(model, len(model.theta)))
            )


def _conjugates(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    if ledger.get("means"):
        yield from (
            ("conjugate", value) for value in conjugates(*map(ledger.get, ("model", "form", "information", "means")))
        )


def _singularities(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    model = ledger.get("model")
    yield ("moving_kink",)
    if not ledger.get("form"):
        pairs = islice(product(model.x, model.theta), 9)
        yield from ((name, *pair) for pair in pairs for name in ("moving_pole", "moving_function"))


def _moving(ledger: Ledger) -> Iterator[tuple[Any, ...]]:
    """An outcome in a cell, and a second parameter for which the formula vanishes there."""
    model = ledger.get("model")
    second = {theta: sp.Dummy(real=True) for theta in model.theta}
    groups, formula = (model.x, model.theta, tuple(second.values())), model.formula.xreplace(second)
    for (cell, _), (space, _) in product(model.cells, model.pieces) if not model.supports else ():
        region = cell.plus(*space.only(model.theta).substituted(second))
        for point in _voids(formula, region, len(model.known), len(cell)):
            yield "moving_support", *(tuple(map(point.get, symbols)) for symbols in groups)


def _voids(formula: sp.Expr, region: Region, known: int, held: int) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Points where the formula is zero. If its cases cannot be found, guesses that set the later variables apart."""
    try:
        for piece, density in each_case(partial(require_analytic, formula), region, region.symbols[known:]):
            if sign(density, piece) == {0}:
                yield Region(piece[known:]).sample(repeat(sp.S.One))
    except UnableError:
        for near, far in permutations((sp.S.One, sp.Rational(1, 9), sp.Integer(9)), 2):
            yield Region(region[known:]).sample(chain([near] * (held - known), repeat(far)))
