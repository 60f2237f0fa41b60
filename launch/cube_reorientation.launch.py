"""In-hand cube reorientation on the Allegro or the LEAP hand."""

from eigendex_ros.nodes.ros_launch import launch_description


def generate_launch_description():
    return launch_description(__file__, "cube_reorientation")
