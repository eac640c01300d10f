import subprocess
import sys


def test_a_python_start_imports_only_the_hook(tmp_path):
    program = (
        "import sys; print(*sorted(m for m in sys.modules if m.startswith(('cer_', 'torch', 'allennlp'))))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=tmp_path)
    assert loaded.split() == ["cer_plugin", "cer_plugin.compat", "cer_plugin.compat.hook"]
