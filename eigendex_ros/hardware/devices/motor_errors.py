"""Dynamixel's hardware error bits, which the Allegro V5's error frame shares."""

MOTOR_ERRORS = {"bad voltage": 1 << 0, "overheating": 1 << 2, "shock": 1 << 4, "overload": 1 << 5}


def describe_motor_error(bits: int) -> str:
    return " and ".join(name for name, bit in MOTOR_ERRORS.items() if bits & bit) or f"{bits:#04x}"
