"""Certificates replay without search, and no false one is accepted."""

import copy
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sympy as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from snmlsym import Family, SnmlsymError, check, families, verify
from snmlsym.errors import CheckError, InputError
from snmlsym.exact.lemmas import INTEGRALS, SERIES
from snmlsym.logic import RULES
from snmlsym.text import encode

STORED = Path(__file__).with_name("format-1")


def certificate(family, folder, given=None):
    verify(family, given).write_certificate(folder / "made.json")
    return json.loads((folder / "made.json").read_text(encoding="utf-8"))


def checked(data, folder):
    (folder / "changed.json").write_text(json.dumps(data))
    return check(folder / "changed.json", timeout=20)


def initials(report):
    return "".join(verdict.status[0] for verdict in report.verdicts)


@pytest.mark.parametrize("name", families.CATALOGUE)
def test_a_certificate_gives_the_report_back(name, tmp_path):
    family = families.named(name)
    assert checked(certificate(family, tmp_path), tmp_path) == verify(family)


@pytest.mark.parametrize(
    "name, verdicts",
    [
        ("bernoulli", "rrrrrrppp"),
        ("dirichlet", "rrrrrrppp"),
        ("gamma", "ppppppppp"),
        ("gaussian", "ppppppppp"),
        ("poisson", "rrrrrrppp"),
        ("uniform", "ppiipirii"),
        ("laplace_location", "rrirrrrii"),
    ],
)
def test_format_1_stays_readable(name, verdicts):
    assert initials(check(STORED / f"{name}.json")) == verdicts


def test_checking_does_not_search():
    program = (
        "import sys, snmlsym.search.analysis as analysis, snmlsym.search.integration as integration\n"
        "from snmlsym import check\n"
        "reports = [check(path) for path in sys.argv[1:]]\n"
        "print(analysis.analysis.cache_info().misses, integration.find_method.cache_info().misses)"
    )
    result = subprocess.run([sys.executable, "-c", program, *STORED.glob("*.json")], capture_output=True, text=True)
    assert result.stdout == "0 0\n"


def leaves(data, path=()):
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from leaves(data[key], (*path, key))
    else:
        yield path, data


def replaced(data, path, value):
    data = place = copy.deepcopy(data)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return data


def only(data, label):
    """The certificate with one claim, which keeps each mutant quick."""
    blank = {"status": "undecided", "derivation": []}
    return data | {
        group: {key: entry if key == label else blank for key, entry in data[group].items()}
        for group in ("statements", "hypotheses")
    }


def changes(value):
    """Another number, sign, end or status in the place of one leaf."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, -value or 2]
    if isinstance(value, str) and re.fullmatch(r"-?\d+(/\d+)?", value):
        return [str(sp.Rational(value) + 1), str(-sp.Rational(value) or 2)]
    if isinstance(value, str) and re.fullmatch(r"-?\d+\.\d+", value):
        return [str(float(value) * 1.01)]
    return {
        "oo": ["1000"],
        "-oo": ["-1000"],
        "proved": ["refuted"],
        "refuted": ["proved"],
        "inapplicable": ["proved"],
    }.get(value, [])


@pytest.mark.parametrize(
    "name, label",
    [
        ("exponential", "d"),
        ("gaussian_mean", "a"),
        ("tweedie", "b"),
        ("uniform", "e"),
        ("bernoulli", "f"),
        ("poisson", "a"),
    ],
)
def test_a_mutant_is_rejected_or_still_true(name, label, tmp_path):
    """A mutant may survive, as when an open end closes. It must then agree with a fresh search on its own family."""
    data = only(certificate(families.named(name), tmp_path), label)
    mutants = [(path, new) for path, value in leaves(data) for new in changes(value) if path[0] != "format"]
    rejected = 0
    for path, new in random.Random(2012).sample(mutants, min(len(mutants), 50)):
        try:
            report = checked(replaced(data, path, new), tmp_path)
        except SnmlsymError:
            rejected += 1
            continue
        assert path[-1] != "status"
        assert report[label].status == verify(report.family, report.given)[label].status, (path, new)
    assert rejected >= 0.7 * min(len(mutants), 50)


@pytest.mark.parametrize("name, label", [("exponential", "d"), ("uniform", "a"), ("bernoulli", "d")])
def test_a_needed_step_cannot_be_dropped(name, label, tmp_path):
    data = only(certificate(families.named(name), tmp_path), label)
    steps = data["statements"][label]["derivation"]
    for index, step in enumerate(steps):
        shorter = replaced(data, ("statements", label, "derivation"), steps[:index] + steps[index + 1 :])
        # These only make a value explicit, or add a remark.
        spare = {"conjugate", "improper"} | ({"mean_interval"} if name == "bernoulli" else set())
        if step["rule"] not in spare:
            with pytest.raises(CheckError):
                checked(shorter, tmp_path)


@pytest.mark.parametrize(
    "part, value",
    [
        ("parameters", ((sp.Symbol("theta", real=True), sp.Interval.open(0, 10**9)),)),
        ("support", ((sp.Symbol("x", real=True), sp.Interval.open(0, 10**9)),)),
        ("support", ((sp.Symbol("x", real=True), sp.S.Naturals),)),
        ("atoms", ((sp.Symbol("x", real=True), (sp.S.One,)),)),
        ("where", sp.Symbol("theta", real=True) > sp.Rational(1, 10**9)),
        ("density", 2 * families.exponential().model.density),
    ],
)
def test_a_proof_does_not_fit_another_family(part, value, tmp_path):
    data = replaced(certificate(families.exponential(), tmp_path), ("family", part), encode(value))
    with pytest.raises(CheckError):
        checked(data, tmp_path)


def test_a_derivation_does_not_fit_another_claim(tmp_path):
    data = certificate(families.uniform(), tmp_path)
    with pytest.raises(CheckError, match="no verdict"):
        checked(replaced(data, ("statements", "f"), data["statements"]["e"]), tmp_path)
    data = certificate(families.bernoulli(), tmp_path, given=[1, 0])
    with pytest.raises(CheckError, match="another prefix"):
        checked(replaced(data, ("given",), encode(((sp.S.Zero,),))), tmp_path)
    data = certificate(families.poisson(), tmp_path, given=[1])  # a witness may go on after a prefix that is admissible
    with pytest.raises(CheckError):
        checked(replaced(data, ("given",), encode(())), tmp_path)


def test_a_proof_for_one_value_of_a_constant_is_no_proof(tmp_path):
    """With k = 0 this is the exponential distribution. For other k it is not exchangeable."""
    general = Family("m**2*(1 + k*x)*exp(-m*x)/(m + k)", {"x": "(0, oo)"}, {"m": "(0, oo)"}, constants={"k": "[0, oo)"})
    data = only(certificate(general.at(k=0), tmp_path), "a")
    data["family"] = certificate(general, tmp_path)["family"]
    data["statements"]["a"]["derivation"].insert(
        0, {"rule": "constants", "inputs": [encode(((sp.Symbol("k", real=True), sp.S.Zero),))]}
    )
    with pytest.raises(CheckError, match="so it proves nothing"):
        checked(data, tmp_path)


def test_the_density_cannot_be_assumed_silently(tmp_path):
    data = only(certificate(families.exponential(), tmp_path), "a")
    steps = data["statements"]["a"]["derivation"]
    steps[:] = [{"rule": "assumed_density", "inputs": []} if step["rule"] == "density" else step for step in steps]
    with pytest.raises(CheckError, match="does not assume"):
        checked(data, tmp_path)
    assert checked(replaced(data, ("family", "assume_density"), True), tmp_path).assumptions


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["x", "Add", "Pow", "lemma", "oo", "1/0", "__import__('os')", *RULES]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["sympy", "rule", "inputs"]), inner, max_size=2)
    ),
    max_leaves=5,
)


@settings(
    max_examples=250, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.data(), JSON)
def test_any_damage_gives_an_error_of_our_own(tmp_path, draw, junk):
    name, label = draw.draw(st.sampled_from([("gamma", "c"), ("bernoulli", "d"), ("uniform", "a"), ("uniform", "c")]))
    data = only(json.loads((STORED / f"{name}.json").read_text(encoding="utf-8")), label)
    path, _ = draw.draw(st.sampled_from(list(leaves(data))))
    try:
        report = checked(replaced(data, path[: draw.draw(st.integers(1, len(path)))], junk), tmp_path)
    except SnmlsymError:
        return
    assert report[label].status in (data["statements"][label]["status"], "undecided")


@pytest.mark.parametrize(
    "text, cause",
    [("", "not JSON"), ("[" * 10**5, "not JSON"), ("[1]", "not a certificate"), ('{"format": 2}', "newer")],
    ids=range(4),
)
def test_a_file_that_is_no_certificate(text, cause, tmp_path):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match=cause):
        check(tmp_path / "file")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_certificate_that_an_editor_has_saved(encoding, tmp_path):
    text = json.dumps(json.loads((STORED / "bernoulli.json").read_text()), indent=2, sort_keys=True)
    (tmp_path / "file").write_text(text, encoding=encoding, newline="\r\n")
    assert initials(check(tmp_path / "file")) == "rrrrrrppp"


def test_a_prefix_of_a_hundred_thousand_digits(tmp_path):
    outcome = sp.Rational(10**100_000 + 1, 10**100_000)
    assert checked(certificate(families.exponential(), tmp_path, [outcome]), tmp_path).given == (outcome,)


def test_the_page_on_trust_lists_every_rule_and_lemma():
    page = (Path(__file__).parents[2] / "docs" / "trust.md").read_text(encoding="utf-8")
    assert [name for name in (*RULES, *INTEGRALS, *SERIES) if f"`{name}`" not in page] == []


def test_the_page_on_trust_gives_the_true_sizes():
    root = Path(__file__).parents[2]
    rows = re.findall(r"^\| (`.*`) \| ([\d,]{3,}) \|", (root / "docs" / "trust.md").read_text(encoding="utf-8"), re.M)
    assert len(rows) == 5
    for names, size in rows:
        patterns = [name + "*.py" * name.endswith("/") for name in re.findall("`(.*?)`", names)]
        files = [file for pattern in patterns for file in (root / "snmlsym").glob(pattern)]
        lines = sum(file.read_bytes().count(b"\n") for file in files)
        assert lines == pytest.approx(int(size.replace(",", "")), rel=0.1)
