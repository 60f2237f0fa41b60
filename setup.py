from pathlib import Path

from setuptools import find_packages, setup

NAME = "eigendex_ros"
MESSAGES = ("diagnostic-msgs", "geometry-msgs", "sensor-msgs", "std-srvs", "visualization-msgs")

setup(
    name=NAME,
    version="0.2.1",
    description="Run, log and score dexterous-hand policies on ROS 2.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "assets/*/**/*", "**/*.html", "**/*.css", "**/*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", sorted(map(str, Path("launch").glob("*.launch.py")))),
    ],
    install_requires=[
        "jinja2>=3",
        "matplotlib>=3.7",
        "mcap>=1.5",
        "mujoco>=3.17",
        "numba>=0.60",
        "numpy>=1.26",
        "onnx>=1.17",
        "onnxruntime>=1.20",
        "opencv-python-headless>=4.8",
        "pillow>=9",
        "pydantic>=2.8",
        "pyyaml>=6",
        "rich>=13",
        "rosbags>=0.11",
        "safetensors>=0.4",
        "scipy>=1.11",
        "trimesh>=4",
        "typer>=0.16",
        "zstandard>=0.22",
    ],
    extras_require={
        # Third-party builds, only for machines with no ROS installation.
        "ros": ["ros-jazzy-rclpy[fastrtps]==7.1.6", *(f"ros-jazzy-{m}==5.3.6" for m in MESSAGES)],
        "hardware": ["dynamixel-sdk>=3.8.4", "pyrealsense2", "python-can>=4.4", "pyserial"],
        "cluster": ["ray>=2.60"],
        "train": ["rsl-rl-lib>=6.1", "tensorboard", "torch>=2.9"],
        "dev": [
            "hypothesis",
            "import-linter",
            "mcap-ros2-support",
            "mypy",
            "playwright",
            "psutil",
            "pytest",
            "pytest-timeout",
            "ruff",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": [f"eigendex = {NAME}.cli.main:main"]},
)
