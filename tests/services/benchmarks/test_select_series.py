from tests.support.server import pool


def test_by_default_real_pools_are_benchmarked_without_the_simulated_ones(empty_server):
    empty_server.upload("made-up", pool(1, days=50), simulated=True)
    empty_server.upload("real", pool(days=50))
    benchmark = empty_server.benchmark()
    assert (benchmark["pools"], benchmark["simulated"]) == (["real"], False)
