"""`verify`, `check` and `families`."""

import dataclasses
import json

import pytest

from snmlsym import families, verification, verify
from snmlsym.cli.arguments import parse
from snmlsym.cli.naming import family_of

POSITIVE = "--outcome 'x in (0, oo)' --parameter 'b in (0, oo)'"
WAITING = f"--density 'exp(-x/b)/b' {POSITIVE}"


def statuses(record):
    return "".join(record["statements"][label]["status"][0] for label in "abcdef")


def test_the_papers_witness_is_in_the_table(cli):
    status, out, err = cli("verify bernoulli --given 1,0")
    row = next(line for line in out.splitlines() if line.startswith("(a)"))
    assert (status, err) == (0, "")
    assert "refuted" in row and "4/43 ≈ 0.0930" in row and "729/7826 ≈ 0.0931" in row
    assert "The six statements agree." in out and "\x1b" not in out


def test_json_has_the_witness_exactly(cli):
    record = cli("verify bernoulli --given 10 --json").json
    assert statuses(record) == "rrrrrr" and record["given"] == ["1", "0"] and record["agreement"] == "agree"
    assert {value["exact"] for value in record["statements"]["a"]["witness"]["values"]} == {"4/43", "729/7826"}
    assert {entry["status"] for entry in record["hypotheses"].values()} == {"proved"}


@pytest.mark.parametrize(
    "family, expected",
    [
        ("EXPONENTIAL", "pppppp"),
        ("' Gamma( 1/2 )'", "pppppp"),
        ("'gaussian mean' --given -1,2", "pppppp"),
        ("'binomial(2)'", "rrrrrr"),
        ("uniform", "ppiipi"),
        (WAITING, "pppppp"),
        ("--density '-λ e^(-λ x)' --outcome 'x in (-oo, 0)' --parameter 'λ in (-oo, 0)' --given -3", "pppppp"),
        (f"--density '-(-b)*exp(-b*x)' {POSITIVE}", "pppppp"),
        (f"--density 'k x^(k-1) exp(-x^k/b)/b' {POSITIVE} --constant 'k in (0, oo)'", "pppppp"),
    ],
)
def test_ways_to_name_a_family(cli, family, expected):
    assert statuses(cli(f"verify --json {family}").json) == expected


@pytest.mark.parametrize("atom", ["0", "x=0"])
def test_atoms_are_declared(cli, atom):
    density = "Piecewise((1, x = 0), (besseli(1, 2 sqrt(x))/sqrt(x), True))*exp(-r*x - 1/r)"
    line = f"families --json --density '{density}' --outcome 'x in [0, oo)' --parameter 'r in (0, oo)' --atom {atom}"
    record = cli(line).json
    assert record["atoms"] == {"x": ["0"]} and record["derived"]["fisher_information"] == "2/r**3"


def test_a_joint_constraint_is_declared(cli):
    sets = "--outcome 'x in 0..2' --parameter 'p in (0, 1)' --parameter 'q in (0, 1)' --where 'p + q < 1'"
    line = f"prob --density 'Piecewise((p, x = 0), (q, x = 1), (1 - p - q, True))' {sets} 0 --given 0 --json"
    assert cli(line).json["exact"] == "2/3"  # M is 1 for a repeat, and 1/4 for each of two other letters


def test_scope_is_stated(cli):
    assert "every horizon, after every admissible prefix of length 1 or more, for every k" in cli("verify gamma").out
    assert "every horizon, after the given prefix" in cli("verify exponential --given 2").out


def test_undecided_statements_give_status_3(cli):
    status, out, _ = cli("verify 'inverse gaussian' --timeout 0")
    assert status == 3 and "undecided" in out and "time budget" in out


def test_a_contradiction_is_loud(cli, monkeypatch):
    report = verify(families.exponential())
    wrong = dataclasses.replace(report["b"], status="refuted")
    broken = dataclasses.replace(report, verdicts=tuple(wrong if v.label == "b" else v for v in report.verdicts))
    monkeypatch.setattr(verification, "verify", lambda *_: broken)
    for option in ("", "--json"):
        status, out, err = cli(f"verify exponential {option}")
        assert status == 1 and "CONTRADICTION" in err and "contradiction" in out.lower()


def test_an_assumption_is_shown_by_verify_and_check(cli, tmp_path):
    density = "exp(-x/b)/b*(besselj(0, 1) + besselj(2, 1))/(2*besselj(1, 1))"  # no rule knows that this factor is 1
    line = f"verify --density '{density}' {POSITIVE} --timeout 20"
    assumed = cli(f"{line} --assume-density --certificate", tmp_path / "c.json")
    for run in (assumed, cli("check", tmp_path / "c.json")):
        assert run.status == 0 and "ASSUMED, not proved: the formula integrates to one." in run.out


def test_every_command_takes_the_assumption_that_its_error_suggests(cli):
    family = f"--density 'exp(-x/b)/b*(besselj(0, 1) + besselj(2, 1))/(2*besselj(1, 1))' {POSITIVE}"
    line = f"prob {family} 1 --given 1,2 --json"
    assert "--assume-density" in cli(line).err
    assert float(cli(f"{line} --assume-density").json["decimal"]) == 18 / (1 + 3) ** 3
    assert "may assume" in cli(f"families {family} --assume-density").out


def test_check_prints_the_formula_and_distrusts_the_name(cli, tmp_path):
    path = tmp_path / "c.json"
    assert cli("verify exponential --given 2 --certificate", path).status == 0
    data = json.loads(path.read_text())
    data["family"]["name"] = "Poisson\x1b[2J\n[bold]"
    path.write_text(json.dumps(data))
    status, out, _ = cli("check", path)
    assert status == 0 and out.splitlines()[0] == r"label (unchecked)  Poisson\x1b[2J\n[bold]"
    for part in ("exp(-x/theta)/theta", "x in (0, oo)", "theta in (0, oo)", "the given prefix", "6 of the 6"):
        assert part in out
    assert cli("check --json", path).json["given"] == ["2"]


def test_a_failing_certificate_gives_status_1(cli, tmp_path):
    path = tmp_path / "c.json"
    verify(families.exponential()).write_certificate(path)
    data = json.loads(path.read_text())
    data["statements"]["a"]["status"] = "refuted"
    path.write_text(json.dumps(data))
    status, out, err = cli("check", path)
    assert (status, out) == (1, "") and "rejected" in err


def test_explain_and_latex(cli):
    assert "(n - 1)*S_(n - 1)^(n - 1)/S_n^n" in cli("verify exponential --explain").out
    assert cli("verify exponential --explain --json").json["derivations"]["c"]["lines"][0]["rule"]
    document = cli("verify exponential --latex").out
    assert document.startswith(r"\documentclass") and document.endswith("\\end{document}\n")


def test_the_catalogue_can_be_typed_back(cli):
    listed, records = cli("families").out, cli("families --json").json
    assert list(records) == list(families.CATALOGUE) and all(name in listed for name in records)
    for name, record in records.items():
        options = ["--density", record["density"], *(["--where", record["where"]] * bool(record["where"]))]
        for option, group in (("--outcome", "support"), ("--parameter", "parameters"), ("--constant", "constants")):
            options += [word for pair in record[group].items() for word in (option, " in ".join(pair))]
        options += [f"--atom={x}={point}" for x, points in record["atoms"].items() for point in points]
        assert family_of(parse(["families", *options])).as_dict() == families.named(name).as_dict() | {"name": None}


def test_the_timeout_covers_closing_an_integral(cli, monkeypatch):
    def endless(*_):
        while True:
            pass

    monkeypatch.setattr("snmlsym.model.normalizers._closed", endless)
    status, _, err = cli(f"verify --density 'exp(-b*x)/Integral(exp(-b*u), (u, 0, oo))' {POSITIVE} --timeout 1")
    assert (status, "time budget ran out" in err) == (3, True)
