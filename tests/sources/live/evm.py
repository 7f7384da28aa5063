"""A real local EVM node, and stand-in pool and token contracts assembled for it.

The pool answers as a Curve pool does, but shares no code with one. Its virtual price is a function
of the block's time, so a reading shows exactly which block was read.
"""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from threading import Thread

import pytest
import requests
from eth_utils import function_signature_to_4byte_selector as selector

from tests.support.stand_ins.outside import StandIn

GROWTH = 10**9  # Of the virtual price each second, where 1e18 is one.
NATIVE_ETH = "0x" + "e" * 40

OPCODES = {
    "STOP": 0x00, "ADD": 0x01, "MUL": 0x02, "SUB": 0x03, "DIV": 0x04, "EQ": 0x14, "ISZERO": 0x15,
    "SHR": 0x1C, "CALLDATALOAD": 0x35, "CODECOPY": 0x39, "TIMESTAMP": 0x42, "MSTORE": 0x52,
    "SLOAD": 0x54, "SSTORE": 0x55, "JUMP": 0x56, "JUMPI": 0x57, "DUP1": 0x80, "RETURN": 0xF3,
    "REVERT": 0xFD,
}  # fmt: skip
JUMPDEST, PUSH2, PUSH32 = 0x5B, 0x61, 0x7F

ARGUMENT = "4 CALLDATALOAD"
SUPPLY = "0 SLOAD"


def assemble(listing):
    """`name:` marks a place, `@name` pushes it, a number pushes itself, the rest are opcodes."""
    places = {}
    for _ in range(2):  # The first pass finds the places.
        code = bytearray()
        for word in listing.split():
            if word.endswith(":"):
                places[word[:-1]] = len(code)
                code.append(JUMPDEST)
            elif word.startswith("@"):
                code += bytes([PUSH2]) + places.get(word[1:], 0).to_bytes(2)
            elif word in OPCODES:
                code.append(OPCODES[word])
            else:
                code += bytes([PUSH32]) + int(word, 0).to_bytes(32)
    return bytes(code)


def contract(functions, *, reply_bytes=32, unknown="@fail JUMP"):
    """Creation code. A function's body leaves its answer on the stack, unless it exits itself."""
    listing = "0 CALLDATALOAD 224 SHR "
    listing += " ".join(f"DUP1 0x{selector(name).hex()} EQ @{name} JUMPI" for name in functions)
    listing += f" {unknown} "
    listing += " ".join(f"{name}: {body} @reply JUMP" for name, body in functions.items())
    runtime = assemble(f"{listing} reply: 0 MSTORE {reply_bytes} 0 RETURN fail: 0 0 REVERT")
    size = len(runtime)
    return assemble(f"{size} 1 @end ADD 0 CODECOPY {size} 0 RETURN end:") + runtime


def token(symbol, decimals, supply=0):
    text = symbol.encode().ljust(32, b"\0").hex()
    return contract(
        {
            "symbol()": f"32 0 MSTORE {len(symbol)} 32 MSTORE 0x{text} 64 MSTORE 96 0 RETURN",
            "decimals()": f"{decimals}",
            "totalSupply()": f"{supply}",
        }
    )


def pool(coin, epoch, *, index_type="uint256", more=None, **quirks):
    """Holds ether worth a quarter of its supply, and twice its supply of a 6-decimal `coin`."""

    def by_index(name, first, second):
        return f"""
            {ARGUMENT} ISZERO @{name}_0 JUMPI
            {ARGUMENT} 1 EQ ISZERO @fail JUMPI
            {second} @reply JUMP
            {name}_0: {first}
        """

    functions = {
        "setSupply(uint256)": f"{ARGUMENT} 0 SSTORE STOP",
        "get_virtual_price()": f"""
            {SUPPLY} ISZERO @fail JUMPI
            {epoch} TIMESTAMP SUB {GROWTH} MUL {10**18} ADD
        """,
        f"coins({index_type})": by_index("coin", NATIVE_ETH, coin),
        f"balances({index_type})": by_index(
            "held", f"4 {SUPPLY} DIV", f"{10**12 // 2} {SUPPLY} DIV"
        ),
    }
    return contract(functions | (more or {}), **quirks)


class Chain:
    """Transactions wait until `mine` is called."""

    def __init__(self, url):
        self.url = url
        self._session = requests.Session()
        self._session.trust_env = False
        self._account = self.rpc("eth_accounts")[0]

    def post(self, body):
        return self._session.post(self.url, json=body, timeout=10).json()

    def rpc(self, method, *params):
        return self.post({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})["result"]

    def mine(self, timestamp):
        self.rpc("evm_mine", timestamp)

    def deploy(self, code, timestamp):
        sent = self._send(data="0x" + code.hex())
        self.mine(timestamp)
        return self.rpc("eth_getTransactionReceipt", sent)["contractAddress"]

    def set_supply(self, address, tokens):
        data = selector("setSupply(uint256)") + (tokens * 10**18).to_bytes(32)
        self._send(to=address, data="0x" + data.hex())

    def _send(self, **fields):
        return self.rpc("eth_sendTransaction", {"from": self._account, "gas": "0x200000", **fields})


@contextmanager
def anvil(genesis, *options):
    """A node whose finalized block is two behind its newest."""
    if not (program := shutil.which("anvil")):
        pytest.skip("put anvil on PATH: npm install --global @foundry-rs/anvil")
    fixed = "--host 127.0.0.1 --port 0 --accounts 1 --no-mining --slots-in-an-epoch 1"
    command = [program, *fixed.split(), "--timestamp", str(genesis), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"Listening on (\S+)", line) for line in process.stdout)
            address = next(each[1] for each in found if each)
            # Its log of every call would fill the pipe.
            Thread(target=process.stdout.read, daemon=True).start()
            yield Chain(f"http://{address}")
        finally:
            process.terminate()


class Provider(StandIn):
    """A hosted provider in front of the node: small batches, answered in any order.

    `tamper(request, reply)` may return another reply for one item. One that has no "result" or
    "error" is sent bare, with no id. A batch of over `limit` calls gets `refusal(batch)`.
    """

    def __init__(self, chain):
        super().__init__()
        self._chain = chain
        self.tamper = lambda request, reply: None
        self.limit, self.refused = 20, 0
        self.refusal = lambda batch: (200, {"error": {"message": "batch too large"}})

    def answer(self, path, query, body):
        batch = json.loads(body)
        if len(batch) > self.limit:
            self.refused += 1
            return self.refusal(batch)
        replies = []
        for request, honest in zip(batch, self._chain.post(batch), strict=True):
            reply = self.tamper(request, honest) or honest
            replies.append(
                {"id": request["id"], **reply} if {"result", "error"} & {*reply} else reply
            )
        return 200, replies[::-1]
