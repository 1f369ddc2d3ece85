"""Every lemma and every rewriting rule, against ball arithmetic or mpmath."""

from itertools import product

import mpmath
import pytest
import sympy as sp

from snmlsym import enclose
from snmlsym.balls import diverges
from snmlsym.exact import limits
from snmlsym.exact.functions import rewritten
from snmlsym.exact.lemmas import INTEGRALS, SERIES, a, b, c, u

VALUES = [
    dict(zip((a, b, c), map(sp.Rational, row.split()), strict=True))
    for row in ("7/3 2/5 1/3", "5 1/7 2", "7/3 -2/5 -1/3", "3/4 5/3 -1/4", "2/3 1/5 7/3", "3 7/2 5/3", "2 1 1")
]


def admitted(lemma):
    """The first few values that meet the lemma's conditions."""
    return [
        values
        for values in VALUES
        if all(part.xreplace(values) > 0 for part in lemma.positive)
        and all(part.xreplace(values) >= 0 for part in lemma.nonnegative)
        and not (lemma.hi.has(a) and not values[a].is_Integer)
    ][:3]


@pytest.mark.parametrize("name", [*INTEGRALS, *SERIES])
def test_a_lemma_has_its_value(name):
    lemma, kind = (INTEGRALS[name], sp.Integral) if name in INTEGRALS else (SERIES[name], sp.Sum)
    assert len(admitted(lemma)) >= 2
    for values in admitted(lemma):
        kernel, value = lemma.kernel.xreplace(values), enclose(lemma.value.xreplace(values), 15)
        if any(part.args[0].has(u) for part in kernel.atoms(sp.besseli, sp.besselk)):  # no tail bound in the order
            terms = map(sp.lambdify(u, kernel, "mpmath"), map(mpmath.mpf, range(max(lemma.lo, -70), 70)))
            assert float(mpmath.fsum(terms)) == pytest.approx(float(value), rel=1e-12)
        else:
            assert enclose(kind(kernel, (u, lemma.lo, lemma.hi.xreplace(values))), 15).overlaps(value)


@pytest.mark.parametrize("name", [name for name, lemma in (INTEGRALS | SERIES).items() if lemma.sharp])
def test_a_sharp_lemma_diverges_where_it_says(name):
    lemma, kind = (INTEGRALS[name], sp.Integral) if name in INTEGRALS else (SERIES[name], sp.Sum)
    for condition in lemma.positive:
        (symbol,) = condition.free_symbols
        values = VALUES[0] | {symbol: symbol - condition}
        assert diverges(kind(lemma.kernel.xreplace(values), (u, lemma.lo, lemma.hi)))


z = sp.Symbol("z", real=True)


@pytest.mark.parametrize(
    "expr",
    [
        *(
            f(z)
            for f in (
                sp.sinh,
                sp.cosh,
                sp.tanh,
                sp.coth,
                sp.sech,
                sp.csch,
                sp.asinh,
                sp.atanh,
                sp.erfc,
                sp.acos,
                sp.loggamma,
            )
        ),
        *(f(3 * z) + sp.tan(2 * z) for f in (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)),
        *(f(sp.Rational(order, 2), z) for f in (sp.besseli, sp.besselk) for order in (-5, -4, -1, 1, 3, 6)),
        sp.acosh(z + 1),
        sp.polylog(-3, z),
        sp.cos(z - 1),
        sp.uppergamma(sp.Rational(1, 3), z),
        *(sp.gamma(z) * sp.gamma(whole - z) for whole in (1, 2, 3)),
        sp.gamma(1 + z) * sp.gamma(1 - z),
        *(sp.gamma(2 * z + whole) / sp.gamma(z + sp.Rational(3, 2)) for whole in (0, 1, 4)),
        sp.binomial(2 * z, z) * sp.gamma(z / 2),
        *(sp.expint(order, z) for order in (1, 2, 5, sp.Rational(4, 3), z)),
        sp.binomial(z + 5, z) * sp.rf(z, z + 2) / sp.beta(z, z + 3) * sp.factorial(z + 1),
    ],
    ids=str,
)
def test_rewriting_keeps_the_value(expr):
    before, after = (sp.lambdify(z, form, "mpmath") for form in (expr, rewritten(expr)))
    with mpmath.workdps(40):
        assert all(
            mpmath.almosteq(before(mpmath.mpf(point)), after(mpmath.mpf(point)), 1e-28) for point in (0.13, 0.71)
        )


@pytest.mark.parametrize(
    ("table", "place", "tolerance"), [(limits._AT_INFINITY, "1e6", 1e-4), (limits._AT_ZERO, "1e-100", 1e-2)]
)
def test_leading_terms(table, place, tolerance):
    z = limits._FAR
    known = [(kind, law) for kind, law in table.items() if hasattr(sp, kind.__name__)]
    for (kind, law), order in product(known, map(sp.Integer, (0, 1, 3))):
        arguments = (order + sp.Rational(int(kind is sp.lowergamma), 3), z)[-law.__code__.co_argcount :]
        arguments = (z, order + sp.S.Half) if kind is sp.zeta else arguments
        if law(*arguments) is not sp.nan:
            with mpmath.workdps(130):
                is_slow = kind is sp.LambertW and table is limits._AT_INFINITY  # its error is log log z / log z
                at = mpmath.exp(place) if is_slow else mpmath.mpf(place)
                value, term = sp.lambdify(z, [kind(*arguments), law(*arguments)], "mpmath")(at)
                assert abs(value / term - 1) < tolerance, (kind, order)
