from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from tests.cli.running import run_all, write
from tests.support.doc_examples import examples
from tests.support.server import pool


def test_the_documented_commands_compare_score_and_export(curvecast):
    for seed, name in enumerate(("steth", "frxeth")):
        write(f"{name}.csv", pool(seed, days=40))
    curvecast("import *.csv")
    variants, origins, score, export = (
        each for each in examples("research.md", "sh") if each.startswith("curvecast")
    )
    printed = run_all(curvecast, [variants, origins])
    assert "xgboost:deep" in printed and "family of features is shuffled" in printed
    table = pd.read_csv("origins.csv")
    table.assign(forecast=table["last"] * 1.0001).to_csv("mine.csv")
    assert "mine (outside)" in run_all(curvecast, [score, export])

    assert "mine (outside)" in Path("paper/leaderboard.tex").read_text()
    for name in ("skill", "wins", "importance", "predictions"):
        assert ElementTree.parse(f"paper/{name}.svg").getroot().tag.endswith("svg")
    assert "not one of the formats" in curvecast("export results --tables docx").err
    assert "NAME=VALUE" in curvecast("benchmark --variant 'knn neighbours 3'").err
