"""Reads the prices, and what Hermes's config says about costs. A write leaves them as they are."""

from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.sources import Source
from hermes_watch.features.costs.prices import PriceList
from hermes_watch.features.costs.records import PriceSource
from hermes_watch.hermes.catalogues import (
    Prices,
    models_dev_file,
    openrouter_file,
    read_models_dev,
    read_openrouter,
)
from hermes_watch.hermes.clock import configured_zone


class CostSettings(NamedTuple):
    prices: PriceList
    zone: tzinfo | None
    cache_life_s: int


def _catalogue_files(scope: Scope) -> list[tuple[PriceSource, Path]]:
    profiles = dict.fromkeys([scope.profile, scope.home.default_profile])
    files: list[tuple[PriceSource, Path]] = []
    files += [("openrouter", openrouter_file(each)) for each in profiles]
    files += [("models_dev", models_dev_file(each)) for each in profiles]
    return files


def _sources(scope: Scope) -> list[Source]:
    return [Source(scope.profile.config_file), *(Source(p) for _, p in _catalogue_files(scope))]


def _read(reading: Reading[CostSettings]) -> CostSettings:
    config = reading.config()
    catalogues: list[tuple[PriceSource, Prices]] = []
    for source, path in _catalogue_files(reading.scope):
        read = read_openrouter if source == "openrouter" else read_models_dev
        if (catalogue := reading.load(path, read)) and catalogue.prices:
            catalogues.append((source, catalogue.prices))
    prices = PriceList(reading.scope.core.settings.prices, catalogues)
    return CostSettings(prices, configured_zone(config), config.prompt.cache_life_s)


COST_SETTINGS = Collector(None, _sources, _read)
