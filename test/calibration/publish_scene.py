"""Stands in for an arm's and a camera's ROS drivers. Each input line picks the next pose."""

import select
import sys

import cv2
import rclpy
from calibration_scene import LENS, arm_scene, photograph
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, JointState

from eigendex_ros.perception.images import encode

_, postures, seen = arm_scene("eye_to_hand", 8)
rclpy.init()
node = rclpy.create_node("scene", namespace=sys.argv[1])
images = node.create_publisher(Image, "image", qos_profile_sensor_data)
infos = node.create_publisher(CameraInfo, "info", 1)
states = node.create_publisher(JointState, "joints", 1)
info = CameraInfo(
    width=LENS.width, height=LENS.height, k=LENS.matrix.ravel(), d=list(LENS.distortion)
)
while line := sys.stdin.readline():
    image = Image(**encode(cv2.cvtColor(photograph(seen[int(line)]), cv2.COLOR_GRAY2RGB)))
    names = [f"lbr_A{number}" for number in range(7, 0, -1)]  # ROS promises no order.
    state = JointState(name=names, position=list(postures[int(line)].values())[::-1])
    ticks = 0
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        images.publish(image)
        infos.publish(info)
        states.publish(state)
        if (ticks := ticks + 1) == 2:
            print(node.count_publishers(f"{sys.argv[1]}/commands"), flush=True)
