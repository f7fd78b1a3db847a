"""The one place that uses the network."""

from http.client import HTTPException
from urllib.request import urlopen

from lotus_od.errors import LotusError

_PATIENCE_SECONDS = 60


def fetch(url: str) -> bytes:
    try:
        with urlopen(url, timeout=_PATIENCE_SECONDS) as response:
            return response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise LotusError(f"Could not download {url}: {error}. Run again to resume.") from error
