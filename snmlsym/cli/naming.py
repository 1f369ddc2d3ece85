"""From the options of a command to a family and a strategy."""

import re
from argparse import Namespace
from typing import Any

import sympy as sp

from snmlsym.errors import InputError
from snmlsym.families import Family, named
from snmlsym.strategies import NML, SNML, Bayes, Markov, Strategy
from snmlsym.text import exact, read_condition, read_declarations, read_formula, read_name, read_sequence
from snmlsym.text.values import split_items

_DECLARATIONS = ("outcome", "parameter", "constant", "atom", "where", "assume_density")


def names_a_family(options: Namespace) -> bool:
    return options.family is not None or options.density is not None or any(map(vars(options).get, _DECLARATIONS))


def family_of(options: Namespace) -> Any:
    """A catalogue entry, the Markov chains, or the family that --density and its declarations spell."""
    if options.density is not None:
        if options.family is not None:
            raise InputError(f"Both the name {options.family[:60]!r} and --density are given. Leave one out.")
        return _written(options)
    if stray := [name.replace("_", "-") for name in _DECLARATIONS if getattr(options, name)]:
        raise InputError(f"--{stray[0]} goes with --density. A catalogue name takes its numbers as in 'gamma(1/2)'.")
    if options.family is None:
        raise InputError("Name a family, such as bernoulli (`snmlsym families` lists them), or give --density.")
    name, arguments = _call(options.family)
    if name.lower() != "markov":
        return named(name, *arguments)
    if len(arguments) != 2:
        raise InputError("markov takes the number of outcomes and the order, as in 'markov(2,1)'.")
    return Markov(*arguments)


def _call(text: str) -> tuple[str, tuple[Any, ...]]:
    """The name and the numbers of `binomial(5)`."""
    name, bracket, rest = text.strip().partition("(")
    if bracket and not rest.endswith(")"):
        raise InputError(f"The bracket in {text[:60]!r} is not closed. Write a name as in 'binomial(5)'.")
    return name.strip(), read_sequence(rest[:-1])


def _written(options: Namespace) -> Family:
    for name, example in (("outcome", "x in (0, oo)"), ("parameter", "theta in (0, oo)")):
        if not getattr(options, name):
            raise InputError(f"--density needs at least one --{name}, such as --{name} '{example}'.")
    support, parameters, constants = read_declarations([options.outcome, options.parameter, options.constant])
    symbols = [*support, *parameters, *constants]
    return Family(
        read_formula(options.density.strip(), symbols),
        support,
        parameters,
        constants=constants,
        atoms=_atoms(options.atom, list(support)),
        where=sp.And(*(read_condition(text.strip(), symbols) for text in options.where)),
        assume_density=options.assume_density,
    )


def _atoms(texts: list[str], outcomes: list[sp.Symbol]) -> dict[sp.Symbol, list[str]]:
    atoms: dict[sp.Symbol, list[str]] = {}
    for text in texts:
        name, _, values = text.rpartition("=")
        meant = [symbol for symbol in outcomes if not name or symbol.name == read_name(name)]
        if len(meant) != 1:
            raise InputError(f"--atom names an outcome symbol and a value, as in --atom {outcomes[-1]}=0.")
        atoms.setdefault(meant[0], []).extend(split_items(values))
    return atoms


def strategy_of(options: Namespace, family: Any, length: Any) -> Strategy:
    """`length` is NML's horizon where --horizon gives none."""
    for option, owner in (("horizon", "nml"), ("prior", "bayes")):
        if getattr(options, option) is not None and options.strategy != owner:
            raise InputError(f"--{option} goes with --strategy {owner}, and the strategy is {options.strategy}.")
    if options.strategy == "snml":
        return SNML(family)
    if options.strategy == "nml":
        if options.horizon is None and length is None:
            raise InputError("NML predicts for one horizon. Give --horizon N, which counts the prefix too.")
        return NML(family, length if options.horizon is None else exact(options.horizon))
    if isinstance(family, Markov):
        return Bayes(family, _chain_prior(options.prior, family))
    if options.strategy == "bayes" and options.prior is None:
        raise InputError("bayes needs a prior, such as --prior 1. For Jeffreys' prior use --strategy jeffreys.")
    return Bayes(family, options.prior)


def _chain_prior(text: str | None, chains: Markov) -> sp.Expr:
    if text is None:
        raise InputError("Markov chains need an explicit prior. Add-1/2 is --strategy bayes --prior 'dirichlet(1/2)'.")
    call = re.fullmatch(r"\s*dirichlet\s*\((.*)\)\s*", text, re.IGNORECASE)
    return chains.dirichlet(call[1]) if call else read_formula(text, chains.parameters)
