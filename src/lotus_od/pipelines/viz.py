"""Keeps kedro-viz off the network, for which it has no setting."""

import re
import sys
from importlib.util import find_spec
from typing import Any

_REMOTE_LINK = re.compile(r'<link[^>]*href="https?://[^>]*>')


def keep_viz_offline() -> None:
    """Drop the check for updates, in the launcher and in the server, and the page's web fonts."""
    is_server = "kedro_viz.server" in sys.modules
    is_launcher = sys.argv[1:2] == ["viz"] and find_spec("kedro_viz") is not None
    if not (is_server or is_launcher):
        return
    from kedro_viz.integrations import pypi

    pypi.get_latest_version = lambda: None
    if is_server:
        from fastapi.responses import HTMLResponse
        from kedro_viz import __version__
        from kedro_viz.api import apps
        from kedro_viz.api.rest.responses import version

        class LocalPage(HTMLResponse):
            def render(self, content: Any) -> bytes | memoryview:
                return super().render(_REMOTE_LINK.sub("", content))

        # Given None, the server would tell the page that it is out of date.
        vars(version)["get_latest_version"] = lambda: __version__
        vars(apps)["HTMLResponse"] = LocalPage
