"""The component that holds the newest wave forecast, and plans the operations in force by it. It fetches nothing."""

import asyncio
import copy
import math
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from aiohttp import web

from keelwatch.daemon.config import Config
from keelwatch.daemon.decisions.workability import WorkPlan, as_document, plan_work
from keelwatch.daemon.engine.hull_state import learned_hull
from keelwatch.daemon.formats.wave_forecasts.places import REACH, Position, checked_position, in_words, miles_between
from keelwatch.daemon.messages import encode
from keelwatch.daemon.service.component import Component, Host
from keelwatch.daemon.service.view.sections import measured
from keelwatch.daemon.service.workability.sources import FileSource, Source, TopicSource
from keelwatch.models.arrays import Floats
from keelwatch.models.ocean.hull import Hull
from keelwatch.models.ocean.wave_forecast import WaveForecast

LOOK_EVERY = 3.0  # s
_PLAN_EVERY = 600.0  # s, to take in what has been learned of the hull
_POSITION_LASTS = 3600.0  # s


class WaveForecastKeeper(Component):
    name = "wave_forecast"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        config = host.config
        self.topic = TopicSource(config.date_order)
        self.sources: list[Source] = [self.topic]
        if config.wave_forecast.file:
            self.sources.append(FileSource(Path(config.wave_forecast.file), config.date_order))
        self.position: Position | None = None  # of the work
        self.planned_at = self._fixed_at = -math.inf
        self._plan: WorkPlan | None = None
        self._planned_for = config

    @property
    def forecast(self) -> WaveForecast | None:
        """The one that was issued last, since a broker gives its retained message again at each connection."""
        newest = max(
            self.sources, key=lambda each: ((each.forecast.issued or 0) if each.forecast else -1, each.arrival)
        )
        return newest.forecast

    @property
    def plan(self) -> WorkPlan | None:
        """The plan, unless the forecast or the limits have changed since it was made."""
        is_current = self._plan and self._plan.forecast is self.forecast and self._planned_for is self.host.config
        return self._plan if is_current else None

    def why_not_current(self, forecast: WaveForecast) -> str | None:
        if self.position and forecast.position and (miles := miles_between(self.position, *forecast.position)) > REACH:
            where = f"{in_words(forecast.position)}, {miles:.0f} nautical miles away"
            return f"This forecast does not cover her position: it is for {where}."
        return forecast.staleness(time.time())

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.get("/workability.json", self._send)]

    async def run(self) -> None:
        while True:
            self._locate()
            for source in self.sources:
                await source.refresh(self.position)
            if (forecast := self.forecast) and (not self.plan or time.monotonic() - self.planned_at > _PLAN_EVERY):
                config, state = self.host.config, copy.deepcopy(self.host.engine.state())
                self._plan = await asyncio.to_thread(_plan, forecast, config, state, self.host.engine.context.hull)
                self._planned_for, self.planned_at = config, time.monotonic()
            await asyncio.sleep(LOOK_EVERY)

    def _locate(self) -> None:
        live = measured(self.host)
        if self.host.config.wave_forecast.position:
            self.position = checked_position(*self.host.config.wave_forecast.position)
        elif "latitude" in live and "longitude" in live:
            self.position, self._fixed_at = (live["latitude"], live["longitude"]), time.monotonic()
        elif time.monotonic() - self._fixed_at > _POSITION_LASTS:
            self.position = None

    async def _send(self, _: web.Request) -> web.Response:
        if not (plan := self.plan):
            raise web.HTTPNotFound(text="there is no plan: it needs a wave forecast, operations and her dimensions")
        stale = self.why_not_current(plan.forecast)
        plan = plan._replace(warnings=[*filter(None, [stale]), *plan.warnings])
        body = await asyncio.to_thread(lambda: encode(as_document(plan)))
        return web.Response(body=body, content_type="application/json")


def _plan(forecast: WaveForecast, config: Config, state: Mapping[str, Floats], base: Hull | None) -> WorkPlan | None:
    hull = learned_hull(config, state, base) if base and config.operations else None
    return plan_work(forecast, config, hull) if hull else None
