"""The dataset type of the study's figures."""

from kedro.io.core import get_filepath_str
from kedro_datasets.matplotlib import MatplotlibDataset


class FigureDataset(MatplotlibDataset):
    """Saves a figure, and loads the bytes of its image so that the page can embed them."""

    def load(self) -> bytes:
        return self._fs.cat_file(get_filepath_str(self._get_load_path(), self._protocol))
