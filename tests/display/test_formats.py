"""Each object in each format, with names that would be markup if they were not escaped."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from snmlsym import Family, families, verify
from snmlsym.display import formats, notation
from snmlsym.display.pages import Math, Prose, Table
from snmlsym.text import read_formula

NAME = "<img src=a> $x$ \\(y\\) \\input{z} 50% & _ \x1b[2J é 漢"
POSITIVE = sp.Interval.open(0, sp.oo)


@pytest.fixture(scope="module")
def objects():
    x, rate = sp.symbols("x_1"), sp.Symbol("<b>\\def$")
    odd = Family(rate * sp.exp(-rate * x), {x: POSITIVE}, {rate: POSITIVE}, name=NAME)
    reports = [verify(family) for family in (odd, families.poisson(), families.tweedie(), families.uniform())]
    found = [part for r in reports for part in (r.family, r, r.explained(), r["c"], r["c"].derivation, r["c"].witness)]
    return [one for one in found if one is not None]


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.seen, self.open, self.words = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.seen.add(tag)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.words += data


def test_html_is_well_formed_and_names_stay_text(objects):
    for one in objects:
        page = Tags(one._repr_html_())
        assert not page.open and page.seen <= {"div", "p", "span", "table", "thead", "tbody", "tr", "th", "td"}
        outside_formulas = re.sub(r"\\\(.*?\\\)", "", page.words)
        assert not re.search(r"[$\\]", outside_formulas) and not re.search(r"\\input|\\def", page.words)


def test_text_and_json(objects):
    for one in objects:
        assert str(one) and "\x1b" not in str(one) + repr(one)
        assert json.loads(json.dumps(one.as_dict())) == one.as_dict()
        assert str(pickle.loads(pickle.dumps(one))) == str(one)


def test_typesetting_survives_pickling():
    report = verify(families.bernoulli())
    assert pickle.loads(pickle.dumps(report))._repr_html_() == report._repr_html_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(objects, tmp_path):
    opening, closing = objects[0].latex(document=True).split(objects[0].latex())
    (tmp_path / "all.tex").write_text(
        "\n\n".join([opening, *(one._repr_latex_() for one in objects), closing]), "utf-8"
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert run.returncode == 0, run.stdout[-2000:]


def test_a_family_shows_what_was_derived():
    assert families.gamma().as_dict(derived=True)["derived"] == {
        "statistic": "x",
        "carrier": "x**(k - 1)/gamma(k)",
        "natural_parameter": "-1/theta",
        "cumulant": "k*log(theta)",
        "mean": "k*theta",
        "fisher_information": "k/theta**2",
        "jeffreys_prior": "sqrt(k)/theta",
    }
    assert r"I = \frac{k}{\theta^{2}}" in families.gamma()._repr_html_()
    assert "Fisher information is not defined" in families.uniform()._repr_html_()


def test_a_witness_shows_both_values_exactly_and_in_decimals():
    witness = verify(families.bernoulli(), given=[1, 0])["a"].witness
    for part in (r"\frac{4}{43}", r"\frac{729}{7826}", "0.0930233", "0.0931510", r"\mid 1,0"):
        assert part in witness._repr_html_() and part in witness.latex()


def test_huge_values_are_abridged_for_reading_and_whole_in_json():
    limit, huge = sys.get_int_max_str_digits(), sp.Integer(7) ** 120_000 / 3
    report = verify(families.exponential(), given=[huge])
    assert "[101412 digits]/3" in str(report) and len(report._repr_html_()) + len(report.latex()) < 20_000
    assert len(report.as_dict()["given"][0]) == 101_414 and sys.get_int_max_str_digits() == limit


def test_a_long_prefix_is_abridged():
    assert notation.sample(sp.Tuple(*range(1000))).text == "0,1,2,3,[992 more],996,997,998,999"


@pytest.mark.parametrize(
    "value, text, latex",
    [
        ("a**-n*b", "b/a^n", r"\frac{b}{a^{n}}"),
        ("-a**(-n - 1)/2", "-a^(-n - 1)/2", r"\frac{-1}{2 a^{n + 1}}"),
        ("a**n*b**(1 - n)", "a^n*b^(1 - n)", "a^{n} b^{1 - n}"),
        ("2**factorial(n)*factorial(n + 1)", "2^factorial(n)*(n + 1)!", r"2^{n!} \left(n + 1\right)!"),
    ],
)
def test_formulas_for_reading(value, text, latex):
    expr = read_formula(value, symbols := sp.symbols("a b n"))
    assert Math.of(expr) == (text, latex) and read_formula(text, symbols) == expr


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text())
def test_any_name_stays_text(name):
    page = [Prose("a ", name, tone="bad"), Table([(name, name)], ("a", name))]
    assert all(line.isprintable() for line in formats.text(page).split("\n")) and formats.text(page).count("\n") == 3
    assert Tags(formats.html(page)).seen == {"div", "p", "span", "table", "thead", "tbody", "tr", "th", "td"}
    bare = re.sub(r"\\[#$%&_{}]", "", formats.latex(["a " + name]))
    assert not re.search("[#$%&~]", bare) and bare.count("{") == bare.count("}")


@pytest.mark.parametrize(
    ("support", "count", "shown"),
    [
        ("k..oo", "(x - k)", r"\{k, \ldots\right"),
        ("-oo..k", "(k - x)", r"\{\ldots, k\right"),
        ("k,k+2..oo", "((x - k)/2)", r"\{k, k + 2, \ldots\right"),
    ],
)
def test_a_run_with_a_constant_for_an_end(support, count, shown):
    family = Family(f"exp(-t)*t^{count}/{count}!", {"x": support}, {"t": "(0, oo)"}, constants={"k": "1..oo"})
    assert shown in family._repr_html_() and "refuted" in str(verify(family))
