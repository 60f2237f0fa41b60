"""Whatever a bus delivers gives the true values or a Fault, through the makers' own libraries."""

import struct
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from eigendex_ros.emulators import dynamixel_packets as packets
from eigendex_ros.errors import Fault
from eigendex_ros.hardware.devices import allegro_can as wire
from eigendex_ros.hardware.devices import dynamixel as dxl
from eigendex_ros.hardware.devices.allegro import Allegro
from eigendex_ros.hardware.settings import AllegroSettings
from eigendex_ros.robot import load_robot


class Port:
    """A serial port, on which each write makes `reply` arrive."""

    write_timeout = None

    def __init__(self, *_, **__):
        self.waiting, self.reply = bytearray(), b""

    @property
    def in_waiting(self):
        return len(self.waiting)

    def read(self, size):
        data, self.waiting = bytes(self.waiting[:size]), self.waiting[size:]
        return data

    def write(self, data):
        self.waiting += self.reply
        return len(data)

    def reset_input_buffer(self):
        self.waiting.clear()

    def flush(self):
        pass

    close = flush


def line(wire_id: int, data: bytes) -> bytes:
    return f"t{wire_id:03X}{len(data)}{data.hex()}\r".encode()


def open_allegro(version: int) -> tuple[Allegro, Port]:
    port = Port()
    serial = b"5TAR0001" if version == 5 else b"SAH04001"
    port.reply = line(wire.SERIAL, serial) + line(wire.INFO, bytes([0, version, 0, 1, 0, 30, 0]))
    settings = AllegroSettings(driver="allegro", version=version, interface="slcan", channel="x")
    hand = Allegro(settings, load_robot("allegro").joint_names)
    with patch("serial.serial_for_url", return_value=port):
        hand.open()
    port.reply, port.waiting = b"", bytearray()
    return hand, port


VERSION = st.sampled_from([4, 5])
COUNTS = st.lists(st.integers(-(2**15), 2**15 - 1), min_size=16, max_size=16)
KNOWN_IDS = st.sampled_from([wire.POSITION, wire.TEMPERATURE + 12, wire.INFO, wire.ERROR])
ANY_FRAME = st.builds(line, KNOWN_IDS | st.integers(0, 0x7FF), st.binary(max_size=8))
HARMLESS = st.one_of(
    st.sampled_from([b"z\r", b"\r", b"\a"]),  # An adapter answers each frame that it is given.
    st.sampled_from([b"r0800\r", b"T000000808" + b"11" * 8 + b"\r"]),  # A request; a 29-bit id.
    st.builds(line, st.integers(0x400, 0x7FF), st.binary(max_size=8)),
    st.integers(0, 20).map(lambda size: line(wire.POSITION, b"\x11" * 8)[:size] + b"\r"),
)


@given(VERSION, COUNTS, st.lists(st.lists(HARMLESS, max_size=3), min_size=5, max_size=5))
@example(4, [7] * 16, [[b"z\r"] * 4, [], [], [], []])
def test_one_read_finds_every_finger_among_other_traffic(version, counts, between):
    hand, port = open_allegro(version)
    for finger, others in enumerate(between):
        port.waiting += b"".join(others)
        if finger < 4:
            data = struct.pack("<4h", *counts[4 * finger : 4 * finger + 4])
            port.waiting += line(wire.POSITION + 4 * finger, data)
    reading = hand.read(1.0)
    hand.close()
    assert reading and reading.stamp_s == 1.0 and not port.waiting
    np.testing.assert_allclose(reading.q_rad, np.array(counts) * wire.RAD_PER_COUNT[version])


@given(VERSION, st.lists(ANY_FRAME | st.binary(max_size=30), max_size=12))
def test_any_can_traffic_gives_a_finite_reading_or_a_fault(version, pieces):
    hand, port = open_allegro(version)
    port.waiting += b"".join(line(wire.POSITION + 4 * finger, bytes(8)) for finger in range(4))
    for now_s, piece in enumerate(pieces):
        port.waiting += piece
        with suppress(Fault):
            reading = hand.read(now_s / 333)
            assert reading is None or np.isfinite([reading.q_rad, reading.qd_rad_s]).all()
    hand.close()


# A negative speed before a position that ends in 0xFD looks like a header, and is stuffed.
MOTORS = st.lists(
    st.tuples(st.integers(-500, 500), st.integers(-9000, 9000) | st.just(0x8FD)),
    min_size=16,
    max_size=16,
)


def replies(motors) -> bytes:
    rows = zip(dxl.MOTOR_IDS, motors, strict=True)
    return b"".join(packets.status_packet(id_, 0, struct.pack("<2i", *row)) for id_, row in rows)


@given(MOTORS, MOTORS, st.integers(0, 310), st.integers(0, 40), st.binary(max_size=2))
def test_a_damaged_reply_gives_no_wrong_value_then_or_later(first, second, at, lost, noise):
    port = Port()
    with patch("serial.Serial", return_value=port):
        bus = dxl.MotorBus(Path("x"), 4_000_000)
    port.reply = replies(first)[:at] + noise + replies(first)[at + lost :]
    with suppress(dxl.Silence):
        np.testing.assert_array_equal(bus.read(dxl.VELOCITY, dxl.POSITION).T, first)
    port.reply = replies(second)
    np.testing.assert_array_equal(bus.read(dxl.VELOCITY, dxl.POSITION).T, second)


PARAMETERS = st.lists(st.sampled_from([0xFF, 0xFF, 0xFD, 0, 7]), max_size=12).map(bytes)
NOISE = st.binary(max_size=5).filter(lambda noise: b"\xfd" not in noise)


@given(st.lists(st.tuples(NOISE, st.integers(0, 252), PARAMETERS), max_size=5), st.integers(1, 30))
def test_the_emulator_splits_packets_however_they_arrive(sent, chunk):
    stream = b"".join(noise + packets.status_packet(id_, 0, data) for noise, id_, data in sent)
    found, rest = [], b""
    for at in range(0, len(stream), chunk):
        whole, rest = packets.split_packets(rest + stream[at : at + chunk])
        found += whole
    assert found == [(id_, packets.STATUS, b"\0" + data) for _, id_, data in sent]
