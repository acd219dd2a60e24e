"""Runs ragent's multiagent systems from Python, and gives them environments and actions written in it."""

from ._actions import Actions, Function
from ._environment import Environment, Pending, Result
from ._grid import Cell, Grid, Layer
from ._lines import Failure, Message
from ._native import Error
from ._native import version as __version__
from ._rows import FailedRun, Row, SweepError
from ._stepped import SteppedEnvironment
from ._system import System, parse, sweep
from ._terms import Term, Text, Value, Var

__all__ = [
    "Actions",
    "Cell",
    "Environment",
    "Error",
    "FailedRun",
    "Failure",
    "Function",
    "Grid",
    "Layer",
    "Message",
    "Pending",
    "Result",
    "Row",
    "SteppedEnvironment",
    "SweepError",
    "System",
    "Term",
    "Text",
    "Value",
    "Var",
    "__version__",
    "parse",
    "sweep",
]
