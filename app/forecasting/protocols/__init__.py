"""The three ways to run a benchmark."""

from app.forecasting.protocols.crypto_paper import CRYPTO_PAPER
from app.forecasting.protocols.curve_paper import CURVE_PAPER
from app.forecasting.protocols.standard import STANDARD

PROTOCOLS = {each.name: each for each in (STANDARD, CURVE_PAPER, CRYPTO_PAPER)}
