"""Following and searching from the command line."""


def test_one_command_ranks_the_pools_and_others_show_and_stop_it(curvecast, empty_server):
    address = "0x" + "ab" * 20
    empty_server.curve.add(address, [("USDC", 6), ("[red]USD", 18)], tvl=2e9, chain="ethereum")
    assert "USDC/[red]USD" in curvecast("search usdc --min-tvl 1e9").out
    assert "Lower --min-tvl" in curvecast("follow --min-tvl 1e12").err
    assert "must be a number" in curvecast("follow --min-tvl nan").err
    assert "chain named 'solana'" in curvecast("follow --chains solana").err

    ran = curvecast("follow --min-tvl 1000000000")
    assert ran.code == 0 and "The next 720 hours" in ran.out and "usdc-redusd" in ran.out
    assert "1 have all of it" in ran.err
    assert "usdc-redusd (stored)" in curvecast(f"search {address}").out
    assert "$1,000,000,000 or more on ethereum: current" in curvecast("follow --status").out
    assert curvecast("follow --no-wait --json").json["target"] == "total_yield"

    assert curvecast("follow --stop --min-tvl 5").code == 1
    assert curvecast("follow --stop --json").json["status"] == "off"
    assert empty_server.get("/pools/usdc-redusd")["observations"]
