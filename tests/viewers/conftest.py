from urllib.parse import urlsplit

import pytest

from streamtext.pipeline.area import Area
from streamtext.records import SourceInfo
from streamtext.settings import Settings
from streamtext.viewers.monitor import Monitor
from streamtext.viewers.web.charts import Charts
from streamtext.viewers.web.feed import Feed
from streamtext.viewers.web.recipe import Camera
from streamtext.viewers.web.server import WebServer
from streamtext.viewers.web.setup import Setup
from streamtext.viewers.web.visit import Run


class Site:
    """A served page with no stream behind it. Its inner views are the picture at half its levels."""

    def __init__(self, names, address, settings):
        self.monitor, self.applied = Monitor(), []
        self._outputs = self.monitor, Feed(), Charts()
        setup = Setup({name: Camera(name, settings, self._apply) for name in names}, address, set())
        for name in names:
            self.monitor.begin(SourceInfo(name, live=True))
        run = Run(*self._outputs, setup, lambda _, result, size: result.image // 2)
        self.server = WebServer(address, run)
        self.url, self.address = self.server.url, urlsplit(self.server.url).netloc

    def _apply(self, settings, size):
        Area().change(settings, size)
        self.applied.append(settings)

    def write(self, *results):
        for result in results:
            for output in self._outputs:
                output.write(result)


@pytest.fixture
def serve():
    sites = []

    def start(*names, address="0", **settings):
        sites.append(Site(names or ["a.mp4"], address, Settings.of(**settings)))
        return sites[-1]

    yield start
    for site in sites:
        site.server.close()
