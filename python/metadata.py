"""Gives the build the package's version, and the dependencies of the CUDA that it will use."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

CUDA_LIBRARIES = {
    "12": ["nvidia-cublas-cu12", "nvidia-cusolver-cu12"],
    "13": ["nvidia-cublas>=13,<14", "nvidia-cusolver>=12,<13"],
}


def cuda_libraries() -> list[str]:
    nvcc = shutil.which(os.environ.get("CUDACXX", "nvcc"))
    if nvcc is None or os.environ.get("SPLA_WITH_CUDA", "").upper() in {"0", "OFF", "NO", "FALSE"}:
        return []
    banner = subprocess.run([nvcc, "--version"], check=True, capture_output=True, text=True).stdout
    major = re.findall(r"release (\d+)", banner)[0]
    if major not in CUDA_LIBRARIES:
        raise RuntimeError(f"spla needs CUDA 12 or 13, not {major}; or set SPLA_WITH_CUDA=OFF")
    return CUDA_LIBRARIES[major]


def dynamic_metadata(_settings: object, _project: object) -> dict[str, Any]:
    header = Path("include/spla/version.h").read_text()
    numbers = re.findall(r"#define SPLA_\w+_VERSION (\d+)", header)
    return {"version": ".".join(numbers), "dependencies": ["numpy>=1.24", *cuda_libraries()]}


def dynamic_wheel(_settings: object) -> dict[str, bool]:
    """A wheel's dependencies may differ from those of the source archive that it is built from."""
    return {"dependencies": True}
