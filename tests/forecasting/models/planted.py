from app.forecasting.data.design import Design
from app.forecasting.data.rows import Rows, Scaler
from app.forecasting.protocols import protocol_named
from app.forecasting.spec import Spec
from app.forecasting.targets import COIN_PRICE
from app.times import DAY


def rows_of(series, protocol="crypto-paper"):
    design = Design.of(series, Spec(COIN_PRICE, DAY, protocol_named(protocol)))
    parts = [(design, design.usable)]
    return Rows(parts, Scaler.fit(parts))
