"""Adds the two things setup.cfg cannot say: the start-up hook and the bundled configs."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

HOOK = "cer_plugin_hook.pth"


class BuildWithHook(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            # An editable wheel is packed from the install folder, and reads the configs in place.
            root = Path(self.get_finalized_command("install").install_lib)
        else:
            root = Path(self.build_lib)
            self.copy_tree("training_config", str(root / "cer_plugin" / "training_config"))
        root.mkdir(parents=True, exist_ok=True)
        self.copy_file(HOOK, str(root / HOOK))


setup(cmdclass={"build_py": BuildWithHook})
