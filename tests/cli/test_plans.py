from pathlib import Path

from tests.cli.running import run_all, write
from tests.support.doc_examples import examples
from tests.support.server import pool


def test_the_documented_commands_give_a_plan_and_a_report(curvecast):
    for seed, name in enumerate(("3pool", "crvusd-usdc", "crvusd-usdt")):
        write(f"{name}.csv", pool(seed, days=40))
    curvecast("import *.csv")
    commands = [each for each in examples("plan.md", "sh") if each.startswith("curvecast")]
    printed = run_all(curvecast, commands)
    assert "more than staying put" in printed and "Your APY %" in printed
    assert "The plan for $250,000" in Path("week.html").read_text()

    held = curvecast("plan --hold 3pool:300 --hold crvusd-usdc:200 --gas-usd 50 --json").json
    assert (held["advice"], held["amount_usd"]) == ("stay", 500)
    refused = curvecast("plan")
    assert refused.code == 1 and "is --amount-usd" in refused.err
