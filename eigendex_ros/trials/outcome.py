"""How a trial can end."""

from typing import Literal, get_args

Outcome = Literal[
    "completed", "dropped", "stuck", "time_limit", "operator_stop", "fault", "incomplete"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
