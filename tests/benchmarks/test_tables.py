import subprocess
import sys
from pathlib import Path

SCRIPT = """
from benchmarks.harness import Row, Timing
from benchmarks.tables import section, with_section
row = Row("Case", "9 trials", Timing(0.02), {"Slow": Timing(3.0), "Quick": Timing(0.01)})
page = with_section(with_section("# Page\\n", "a", "stale"), "b", "kept")
print(with_section(page, "a", section("Title.\\n\\nMethod.", [row])))
"""


def test_a_table_gives_each_peers_ratio_and_replaces_only_its_own_section():
    checkout = Path(__file__).parents[2]
    command = [sys.executable, "-X", "utf8", "-c", SCRIPT]
    page = subprocess.check_output(command, cwd=checkout, encoding="utf-8")
    assert "| Case | 9 trials | Python | 20 ms | Slow | 3 s | **150×** |" in page
    assert "| Quick | 10 ms | **0.5×** |" in page
    assert "stale" not in page
    assert page.index("## Title") < page.index("kept")
