"""Families outside the catalogue, single enclosures, and how much code the check of one certificate enters."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from counting import shown
from engine import OURS, fresh

STOP = 120
P, R, U = "(0, oo)", "(-oo, oo)", "(0, 1)"
CIRCLE = "[-pi, pi)"

# Each has its density, its sets, and a sample whose last outcome SNML predicts, or None if that is out of reach.
FAMILIES = {
    "Weibull scale": ("3*x^2/s^3*exp(-(x/s)^3)", {"x": P}, {"s": P}, [1, 2]),
    "lognormal": ("exp(-(log(x) - m)^2/(2*v))/(x*sqrt(2*pi*v))", {"x": P}, {"m": R, "v": P}, [1, 2, 3]),
    "Gaussian means by amplitude and phase": (
        "exp(-((x - r*cos(t))^2 + (y - r*sin(t))^2)/2)/(2*pi)", {"x": R, "y": R}, {"r": P, "t": CIRCLE},
        [(1, 2), (2, 1)],
    ),
    "two deviations and a correlation": (
        "exp(-(x^2/a^2 - 2*r*x*y/(a*b) + y^2/b^2)/(2*(1 - r^2)))/(2*pi*a*b*sqrt(1 - r^2))", {"x": R, "y": R},
        {"a": P, "b": P, "r": "(-1, 1)"}, [(1, 2), (2, 1), (1, 1)],
    ),
    "Borel": ("exp(-m*x)*(m*x)^(x - 1)/x!", {"x": "1..oo"}, {"m": U}, [2, 3]),
    "a bounded rate": ("r*exp(-r*x)", {"x": P}, {"r": "[1/10, 10]"}, [1, 2]),
    "zero-truncated Poisson": ("t^x/((exp(t) - 1)*x!)", {"x": "1..oo"}, {"t": P}, [2, 3]),
    "truncated exponential": ("t*exp(t*x)/(exp(t) - 1)", {"x": U}, {"t": R}, [0.25, 0.5]),
    "gamma shape": ("x^(t - 1)*exp(-x)/gamma(t)", {"x": P}, {"t": P}, [2, 1]),
    "von Mises concentration": ("exp(t*cos(x))/(2*pi*besseli(0, t))", {"x": CIRCLE}, {"t": P}, [1, 2]),
    "logarithmic series": ("-t^x/(x*log(1 - t))", {"x": "1..oo"}, {"t": U}, [2, 3]),
    "zeta": ("x^(-s)/zeta(s)", {"x": "1..oo"}, {"s": "(1, oo)"}, [2, 3]),
    "inverse Gaussian, both parameters": (
        "sqrt(s/(2*pi*x^3))*exp(-s*(x - m)^2/(2*m^2*x))", {"x": P}, {"m": P, "s": P}, [1, 2, 3],
    ),
    "gamma, both parameters": ("b^t*x^(t - 1)*exp(-b*x)/gamma(t)", {"x": P}, {"t": P, "b": P}, [1, 5, 2]),
    "von Mises, both parameters": (
        "exp(k*cos(x - m))/(2*pi*besseli(0, k))", {"x": CIRCLE}, {"m": CIRCLE, "k": P}, [-1, 0.5, 2],
    ),
    "Laplace, both parameters": ("exp(-abs(x - m)/b)/(2*b)", {"x": R}, {"m": R, "b": P}, [0, 1, 3]),
    "Fisher's Nile problem": ("exp(-t*x - y/t)", {"x": P, "y": P}, {"t": P}, [(1, 2), (2, 1)]),
    "discrete Gaussian on four points": (
        "exp(a*x + b*x^2)/(1 + exp(a + b) + exp(b - a) + exp(2*a + 4*b))", {"x": "-1..2"}, {"a": R, "b": R}, [0, 2],
    ),
    "beta, both shapes": ("x^(a - 1)*(1 - x)^(b - 1)/beta(a, b)", {"x": U}, {"a": P, "b": P}, [0.25, 0.75, 0.5]),
    "Wishart, three degrees of freedom": (
        "(a*c - b^2)^(3/2)*exp(-(a*x + 2*b*y + c*z)/2)/(4*pi)", {"x": P, "z": P, "y": "(-sqrt(x*z), sqrt(x*z))"},
        {"a": P, "c": P, "b": "(-sqrt(a*c), sqrt(a*c))"}, [(1, 1, 0), (2, 3, 1)],
    ),
    "negative multinomial": (
        "(x + y)!/(x!*y!)*a^x*b^y*(1 - a - b)", {"x": "0..oo", "y": "0..oo"}, {"a": U, "b": "(0, 1 - a)"},
        [(1, 2), (2, 1)],
    ),
    "logistic regression on three points": (
        "exp(a*(x + y + z) + b*(y + 2*z))/((1 + exp(a))*(1 + exp(a + b))*(1 + exp(a + 2*b)))",
        dict.fromkeys("xyz", "0..1"), {"a": R, "b": R}, [(0, 1, 0), (1, 0, 1)],
    ),
    "Conway-Maxwell-Poisson of order 3": ("t^x/x!^3/Sum(t^k/k!^3, (k, 0, oo))", {"x": "0..oo"}, {"t": P}, [1, 2]),
    "Conway-Maxwell-Poisson, both parameters": (
        "t^x/x!^v/Sum(t^k/k!^v, (k, 0, oo))", {"x": "0..oo"}, {"t": P, "v": P}, [1, 2, 4, 3],
    ),
    "discrete Gaussian, both parameters": (
        "exp(a*x - b*x^2)/Sum(exp(a*k - b*k^2), (k, -oo, oo))", {"x": "Integers"}, {"a": R, "b": P}, [1, 2, 4, 3],
    ),
    "Gaussian on a half-line, both parameters": (
        "exp(-(x - m)^2/(2*v))*sqrt(2/(pi*v))/erfc(-m/sqrt(2*v))", {"x": P}, {"m": R, "v": P}, [1, 2, 4, 3],
    ),
    "Dirichlet, three shapes": (
        "gamma(a + b + c)/(gamma(a)*gamma(b)*gamma(c))*x^(a - 1)*y^(b - 1)*(1 - x - y)^(c - 1)",
        {"x": U, "y": "(0, 1 - x)"}, dict.fromkeys("abc", P), None,
    ),
    "a correlation alone": (
        "exp(-(x^2 - 2*r*x*y + y^2)/(2*(1 - r^2)))/(2*pi*sqrt(1 - r^2))", {"x": R, "y": R}, {"r": "(-1, 1)"}, None,
    ),
    "three ordered means": (
        "exp(-((x - a)^2 + (y - b)^2 + (z - c)^2)/2)/(2*pi)^(3/2)", dict.fromkeys("xyz", R),
        {"a": R, "b": "(a, oo)", "c": "(b, oo)"}, None,
    ),
    "Gaussian variance on (1, 2)": (
        "2*sqrt(t/pi)*exp(-t*x^2)/(erf(2*sqrt(t)) - erf(sqrt(t)))", {"x": "(1, 2)"}, {"t": P}, [1.25, 1.5],
    ),
    "two means in a diamond": (
        "exp(-((x - a)^2 + (y - b)^2)/2)/(2*pi)", {"x": R, "y": R}, {"a": "(-1, 1)", "b": "(abs(a) - 1, 1 - abs(a))"},
        [(0, 1), (1, 1)],
    ),
    "chi-squared": ("x^(k/2 - 1)*exp(-x/2)/(2^(k/2)*gamma(k/2))", {"x": P}, {"k": "1..oo"}, [2, 3, 5]),
    "exponential with an unknown cut": (
        "r*exp(-r*x)/(1 - exp(-r*c))", {"x": "(0, c)"}, {"r": P, "c": P}, [2, 3, 5, 4],
    ),
    "a common mean with two variances": (
        "exp(-(x - m)^2/(2*a) - (y - m)^2/(2*b))/(2*pi*sqrt(a*b))", {"x": R, "y": R}, {"m": R, "a": P, "b": P}, None,
    ),
    "Gumbel, both parameters": ("exp(-(x - m)/s - exp(-(x - m)/s))/s", {"x": R}, {"m": R, "s": P}, None),
    "Lomax, both parameters": ("a*b^a/(x + b)^(a + 1)", {"x": P}, {"a": P, "b": P}, None),
    "negative binomial, both parameters": (
        "gamma(x + r)/(x!*gamma(r))*p^r*(1 - p)^x", {"x": "0..oo"}, {"r": P, "p": U}, None,
    ),
}  # fmt: skip

AHEAD = (
    "Borel",
    "truncated exponential",
    "gamma shape",
    "von Mises concentration",
    "zeta",
    "inverse Gaussian, both parameters",
    "gamma, both parameters",
    "von Mises, both parameters",
    "negative multinomial",
)
BOUNDED = {
    "exponential": ("t*exp(-t*x)", {"x": P}, {"t": "[1, 3]"}),
    "logarithmic series": ("-t^x/(x*log(1 - t))", {"x": "1..oo"}, {"t": "(0, 9/10]"}),
    "von Mises concentration": ("exp(t*cos(x))/(2*pi*besseli(0, t))", {"x": "(-pi, pi)"}, {"t": "[0, 5]"}),
    "Gaussian, both parameters": (
        "exp(-(x - m)^2/(2*s^2))/(s*sqrt(2*pi))", {"x": R}, {"m": "[-1, 1]", "s": "[1, 2]"},
    ),
    "Laplace, both parameters": ("exp(-abs(x - m)/b)/(2*b)", {"x": R}, {"m": "[-1, 1]", "b": "[1, 2]"}),
    "Poisson on 0..10": ("t^x/x!/Sum(t^k/k!, (k, 0, 10))", {"x": "0..10"}, {"t": P}),
    "two Poisson counts": ("a^x*b^y*exp(-a - b)/(x!*y!)", {"x": "0..oo", "y": "0..oo"}, {"a": "(0, 2]", "b": "(0, 3]"}),
}  # fmt: skip
VALUES = {
    "Gaussian integral": "sp.Integral(sp.exp(-x**2), (x, -sp.oo, sp.oo))",
    "Poisson normalizer": "shtarkov(families.poisson(), 2, [2])",
    "the same after a sum of 10^6": "shtarkov(families.poisson(), 2, [10**6])",
    "inverse Gaussian normalizer": "shtarkov(families.inverse_gaussian(), 2, [2])",
    "a double integral": "sp.Integral(sp.exp(-x - y - x*y), (y, 0, sp.oo), (x, 0, sp.oo))",
    "Jeffreys' prediction for two beta shapes": (
        f"Bayes(Family(*{FAMILIES['beta, both shapes'][:3]!r})).prob([0.5], [0.3, 0.6])"
    ),
}

ENTERED = """
import sys
from snmlsym import check
entered = set()
sys.setprofile(lambda frame, *_: entered.add(frame.f_code))
check(sys.argv[1])
sys.setprofile(None)
trusted = [code for code in entered if any(f"snmlsym/{part}/" in code.co_filename for part in sys.argv[2:])]
print(len({(code.co_filename, line) for code in trusted for *_, line in code.co_lines() if line}))
"""


def families() -> Iterator[tuple[str, ...]]:
    with TemporaryDirectory() as folder:
        initials = Path(folder) / "initials"
        for name, (*typed, sample) in FAMILIES.items():
            setup = f"{OURS}family = Family(*{typed!r})"
            found = f"''.join(verdict.status[0] for verdict in verify(family, timeout={STOP}).values())"
            seconds, megabytes = fresh(setup, f"print({found}, file=open({str(initials)!r}, 'w'), end='', flush=True)")
            shown_digits = "out of reach"
            if sample:
                digits, _ = fresh(setup, f"enclose(SNML(family).prob({sample[-1:]}, {sample[:-1]}), 22)", STOP)
                shown_digits = shown(digits) if digits < STOP else f"over {STOP} s"
            yield name, f"`{initials.read_text()}`", shown(seconds), f"{megabytes:.0f} MB", shown_digits


def horizons() -> Iterator[tuple[str, ...]]:
    """The NML normalizer four steps after the sample."""
    for name in AHEAD:
        *typed, sample = FAMILIES[name]
        setup, value = f"{OURS}family = Family(*{typed!r})", f"shtarkov(family, {len(sample) + 4}, {sample})"
        yield name, *(shown(fresh(setup, f"enclose({value}, {digits})", STOP)[0]) for digits in (6, 22))


def complexities() -> Iterator[tuple[str, ...]]:
    """The NML normalizer of bounded parameters or outcomes, without a prefix."""
    for name, typed in BOUNDED.items():
        setup = f"{OURS}family = Family(*{typed!r})"
        yield name, *(shown(fresh(setup, f"enclose(shtarkov(family, {n}), 22)", STOP)[0]) for n in (50, 300))


def enclosures() -> Iterator[tuple[str, ...]]:
    for name, value in VALUES.items():
        setup = f"{OURS}import sympy as sp\nx, y = sp.symbols('x y')\nvalue = {value}"
        yield name, *(shown(fresh(setup, f"enclose(value, {digits})")[0]) for digits in (6, 22))


def trusted_lines() -> Iterator[tuple[str, ...]]:
    """Lines of code, without comments, in the functions that run."""
    for path in sorted((Path(__file__).parents[1] / "tests" / "verification" / "format-1").iterdir()):
        lines = subprocess.check_output([sys.executable, "-c", ENTERED, path, "logic", "model", "exact", "balls"])
        yield path.stem, f"{int(lines):,}"
