"""That no two parameters name one distribution, so that Jeffreys' prior counts each once."""

import sympy as sp

from snmlsym.exact import NONNEGATIVE, canonical, is_zero, require, require_analytic, settled, sign, symbols_of
from snmlsym.logic.checker import require_only, rule
from snmlsym.logic.structure import mean_symbols
from snmlsym.model import Form, Model, Vector

Reading = tuple[sp.Symbol, Vector]  # a parameter, and one or two functions of the natural parameter that give it away


@rule("one_to_one", "model form")
def one_to_one(model: Model, form: Form, readings: tuple[Reading, ...]) -> bool:
    """One parameter after another follows from η and the earlier ones."""
    order = [theta for theta, _ in readings]
    require(len(order) == len(model.theta) and set(order) == set(model.theta), "each parameter has one reading")
    require(not symbols_of(model.sheets), "some distributions have more names than others")
    for count, reading in enumerate(readings):
        require_reading(model, form, order[:count], reading)
    return True


def require_reading(model: Model, form: Form, earlier: list[sp.Symbol], reading: Reading) -> None:
    """The function is monotone in the parameter, or the pair goes round an ellipse at most once."""
    (theta, functions), space, symbols = reading, model.space, mean_symbols(model, len(form.natural))
    require_only(functions, symbols, "a function of the natural parameter")
    natural = dict(zip(symbols, form.natural, strict=True))
    values = [canonical(require_analytic(function.xreplace(natural), space), space) for function in functions]
    require_only((*values, *space.variable(theta)[1:3]), [*earlier, theta], "a reading")
    slope = values[0].diff(theta)
    if len(values) > 1:
        (u, v), (_, lo, hi, *_) = values, space.variable(theta)
        is_round = all(is_zero(value + value.diff(theta, 2), space) for value in values)
        require(is_round and sign(2 * sp.pi - hi + lo, space) <= NONNEGATIVE, "the parameter is no angle")
        slope = u * v.diff(theta) - v * slope
    require(settled(canonical(slope, space), space, strict=True) != 0, "the parameter does not show")
