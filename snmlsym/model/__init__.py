"""A family as data, and the quantities that are defined directly from its density."""

from snmlsym.model.declare import declare
from snmlsym.model.integrators import Integrator, planned, unevaluated
from snmlsym.model.likelihood import Likelihood
from snmlsym.model.model import Cell, Model, Point, fresh
from snmlsym.model.ranges import holding, inside
from snmlsym.model.structure import Convolution, End, Face, Form, Information, Means, Vector, dot
from snmlsym.model.suprema import Effort

__all__ = [
    "Cell",
    "Convolution",
    "Effort",
    "End",
    "Face",
    "Form",
    "Information",
    "Integrator",
    "Likelihood",
    "Means",
    "Model",
    "Point",
    "Vector",
    "declare",
    "dot",
    "fresh",
    "holding",
    "inside",
    "planned",
    "unevaluated",
]
