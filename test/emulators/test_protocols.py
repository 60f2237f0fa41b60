"""The emulators against bytes and calls written out from the makers' documents."""

import struct
import time

import can
import dynamixel_sdk
import numpy as np
import pytest
from emulated_bench import emulate

from eigendex_ros.emulators import dynamixel_packets as packets
from eigendex_ros.errors import InputError
from eigendex_ros.hardware.devices.sharpa import _import_sdk
from eigendex_ros.hardware.rig import load_rig


def test_dynamixel_framing():
    ping = bytes.fromhex("FFFFFD00 01 0300 01 194E")
    assert packets.split_packets(b"\xff" + ping[:-1] + b"\0" + ping + ping[:5]) == (
        [(1, packets.PING, b"")],
        ping[:5],
    )
    reply = packets.status_packet(1, 0, bytes.fromhex("D80434"))
    assert reply == bytes.fromhex("FFFFFD00 01 0700 55 00 D80434 9153")
    assert b"\xff\xff\xfd\xfd" in packets.status_packet(1, 0, b"\xff\xff\xfd")


def insist(call):
    """The SDK gives up after 34 ms, which a busy machine can miss."""
    return next(result for result in (call() for _ in range(50)) if result[-2] == 0)


def test_leap_control_table():
    with emulate(load_rig("emulated-leap")) as (host, folder):
        port, sdk = (
            dynamixel_sdk.PortHandler(str(folder / "hand")),
            dynamixel_sdk.PacketHandler(2.0),
        )
        assert port.setBaudRate(4_000_000)

        def write(address, data):
            return insist(lambda: sdk.writeTxRx(port, 1, address, len(data), data))[-1]

        assert insist(lambda: sdk.ping(port, 1))[0] == 1240
        write(84, [1, 1])
        write(11, [5])
        assert insist(lambda: sdk.read2ByteTxRx(port, 1, 84))[0] == 1100  # Reset by the mode.
        write(98, [1])
        write(64, [1])
        assert write(11, [3]) == 7  # EEPROM is locked.

        group = dynamixel_sdk.GroupSyncRead(port, sdk, 132, 4)
        for motor in (0, 1):
            group.addParam(motor)
        insist(lambda: (group.fastSyncRead(), 0))
        # Motor 0 is the index finger's sideways joint, and motor 1 its flexion, at 0.8 rad.
        counts = [group.getData(motor, 132, 4) for motor in (0, 1)]
        assert counts == pytest.approx([2048, 2048 + 521], abs=25)

        host.advance(0.05)
        assert write(116, [0, 8, 0, 0]) == 4  # The bus watchdog has tripped.
        host.inject("hand", motor_error=(0, 0x20))
        host.advance(0.01)
        assert insist(lambda: sdk.read1ByteTxRx(port, 1, 70)) == (0x20, 0, 0x80)
        port.closePort()


@pytest.mark.parametrize(("version", "one_radian"), [(4, b"\x02\x2c"), (5, b"\x8b\x02")])
def test_allegro_frames(version, one_radian):
    with (
        emulate(load_rig(f"emulated-allegro-v{version}")) as (host, folder),
        can.Bus(str(folder / "hand"), "slcan", bitrate=10**6, sleep_after_open=0) as bus,
    ):
        hand = host.devices["hand"]

        def exchange(wire_id, data=b"", extended=False):
            bus.send(can.Message(arbitration_id=wire_id, data=data, is_extended_id=extended))
            hand.joints.displace(np.ones(16) * (np.arange(16) == 13))
            host.advance(0.003)
            return {m.arbitration_id: m.data for m in iter(lambda: bus.recv(0.02), None)}

        assert not exchange(0x100, extended=True) and not hand.servo_on
        assert bool(exchange(0x204, struct.pack("<3H", 3, 0, 0))) == (version == 4)
        assert exchange(0x100)[0x08C] == bytes(2) + one_radian + bytes(4)
        exchange(0x184, struct.pack("<4h", 0, 100, 0, 0))
        host.advance(1.0)
        assert hand.joints.q_rad[5] > 0.15 and not host.safety()["hand"].safe  # Still driving.


def test_sharpa_module():
    with emulate(load_rig("emulated-sharpa-iiwa")) as (host, folder):
        host.inject("hand", discovery_s=60.0)
        sdk = _import_sdk(folder / "hand")
        manager = sdk.SharpaWaveManager.get_instance()
        assert manager.get_all_device_sn() == []
        hand = manager.connect("EMULATED-L")

        def bend():
            assert hand.set_joint_position([0.0] * 7 + [0.5] + [0.0] * 14, False).code == 0
            host.advance(0.4)
            return hand.get_joint_position_degree()[1][7]

        assert hand.set_control_mode(sdk.ControlMode.POSITION) and hand.start() is True
        assert abs(bend()) < 1  # The source is still the app.
        hand.set_control_source(sdk.ControlSource.SDK)
        assert bend() == pytest.approx(28.6, abs=1)
        assert hand.set_joint_position([0.0] * 16).code == 1


def test_the_host_keeps_time_and_puts_the_object_back():
    with emulate(load_rig("emulated-sharpa-iiwa"), realtime=True) as (host, folder):
        host.place_object(np.array([0.1, -0.85, 0.6, 0, 0, 0, 1]))
        deadline_s = time.monotonic() + 20
        while host.object_pose[2] > 0.56:
            assert time.monotonic() < deadline_s
            time.sleep(0.02)
        assert host.now_s <= time.monotonic() and host.object_pose[2] > 0.5
        with pytest.raises(InputError, match="did you mean open_loop"):
            host.inject("arm", openloop=True)
    assert not folder.exists()
