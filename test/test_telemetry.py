import os
import subprocess
import sys


def test_onnx_runtimes_telemetry_is_off_before_it_loads():
    script = "import os, sys, eigendex_ros; assert 'onnxruntime' not in sys.modules; "
    script += "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    plain = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    subprocess.run([sys.executable, "-c", script], env=plain, check=True, timeout=60)
