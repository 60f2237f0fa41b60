"""Quality of service, by what a topic is for."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Nothing may be lost, even if it was sent before the reader was matched or while it stalled.
LOSSLESS = QoSProfile(depth=2000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Reliable but never replayed: an old command must not reach a device that has just started.
LIVE = QoSProfile(depth=50)
NEWEST = QoSProfile(depth=1)
DEEP = QoSProfile(depth=2000)
# A best-effort reader hears both kinds of publisher.
SENSOR = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
# With no queue, a slow reader of images or poses cannot fall behind.
FRAMES = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
