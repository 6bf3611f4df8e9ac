"""Compiles the kernels as the wheel is built, and marks it for this platform and any Python."""

import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        freshness = Path(self.root, "polars_regstat", "kernels", "freshness.py")
        runpy.run_path(str(freshness))["build_if_stale"]()
        build_data["tag"] = f"py3-none-{next(iter(platform_tags()))}"
        build_data["pure_python"] = False
