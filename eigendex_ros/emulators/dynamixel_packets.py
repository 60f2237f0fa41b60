"""Dynamixel protocol 2.0 framing, from the motor's side."""

import struct
from functools import reduce

BROADCAST, STATUS = 0xFE, 0x55
PING, READ, WRITE, REBOOT, SYNC_READ, SYNC_WRITE, FAST_SYNC_READ = 1, 2, 3, 8, 0x82, 0x83, 0x8A
_HEADER, _PLAIN, _STUFFED = b"\xff\xff\xfd\x00", b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"
_CRC_TABLE = [
    reduce(lambda c, _: (c << 1 ^ (0x8005 if c & 0x8000 else 0)) & 0xFFFF, range(8), byte << 8)
    for byte in range(256)
]


def with_crc(data: bytes) -> bytes:
    crc = 0
    for byte in data:
        crc = (crc << 8 & 0xFFFF) ^ _CRC_TABLE[crc >> 8 ^ byte]
    return data + struct.pack("<H", crc)


def split_packets(data: bytes) -> tuple[list[tuple[int, int, bytes]], bytes]:
    """The id, instruction and parameters of each sound packet, and what is still incomplete."""
    packets: list[tuple[int, int, bytes]] = []
    while (start := data.find(_HEADER)) >= 0:
        data = data[start:]
        end = 7 + int.from_bytes(data[5:7], "little")
        if len(data) < end:
            return packets, data
        sound = end >= 10 and with_crc(data[: end - 2]) == data[:end]
        if sound:
            packets.append((data[4], data[7], data[8 : end - 2].replace(_STUFFED, _PLAIN)))
        data = data[end if sound else 1 :]
    return packets, data[-3:]


def status_packet(motor: int, error: int, data: bytes = b"") -> bytes:
    body = (bytes([STATUS, error]) + data).replace(_PLAIN, _STUFFED)
    return with_crc(_HEADER + struct.pack("<BH", motor, len(body) + 2) + body)


def fast_status_packet(parts: list[bytes], expected: int) -> bytes:
    """One packet that `expected` motors write in turn, each ending with the CRC so far."""
    length = 1 + expected * (len(parts[0]) + 2)
    start = _HEADER + struct.pack("<BHB", BROADCAST, length, STATUS)
    return reduce(lambda packet, part: with_crc(packet + part), parts, start)
