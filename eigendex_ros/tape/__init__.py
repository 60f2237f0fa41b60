"""Records what NumPy code does to a few small arrays, and replays it as one compiled loop.

On one robot's numbers a NumPy call costs far more than its arithmetic. So the batched code that
training runs stays the only statement of the maths, and the control loop runs a recording of it.
"""

from eigendex_ros.tape.recording import record

__all__ = ["record"]
