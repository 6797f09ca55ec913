"""Where finished studies spent their CPU time, by rule, from the last log of each job."""

import argparse
import re
from collections import Counter
from pathlib import Path

from harness import table_line

SHOWN = 4


def seconds_by_rule(study):
    found = Counter()
    for log in (study / "logs").rglob("*.log"):
        if spent := re.search(r"in ([\d.]+) CPU seconds", log.read_text()):
            found[Path(log.relative_to(study / "logs").parts[0]).stem] += float(spent[1])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    print(table_line(["Study", "CPU, s", "Largest rules"]), "|---" * 3 + "|", sep="\n")
    for study in parser.parse_args().studies:
        spent = seconds_by_rule(study)
        shares = [f"`{rule}` {own / spent.total():.0%}" for rule, own in spent.most_common(SHOWN)]
        print(table_line([study.resolve().name, f"{spent.total():.0f}", ", ".join(shares)]))


if __name__ == "__main__":
    main()
