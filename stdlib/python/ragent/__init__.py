"""Environments and internal actions for ragent, in Python 3.9 or later."""

from ._actions import Actions, Function
from ._environment import Environment, Pending, Result
from ._grid import Cell, Grid, Layer
from ._lines import Failure, Message
from ._stepped import SteppedEnvironment
from ._terms import Term, Text, Value, Var

__all__ = [
    "Actions",
    "Cell",
    "Environment",
    "Failure",
    "Function",
    "Grid",
    "Layer",
    "Message",
    "Pending",
    "Result",
    "SteppedEnvironment",
    "Term",
    "Text",
    "Value",
    "Var",
]
