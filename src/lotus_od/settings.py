"""Kedro's settings for this project."""

from lotus_od.console import collect_garbage_seldom
from lotus_od.pipelines.brackets import Catalog
from lotus_od.pipelines.config import ConfigLoader
from lotus_od.pipelines.hooks import RunnerHooks, TerminalHooks, hide_library_notices
from lotus_od.pipelines.viz import keep_viz_offline

DATA_CATALOG_CLASS = Catalog
CONFIG_LOADER_CLASS = ConfigLoader
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    # An environment names only the values that it changes.
    "merge_strategy": {"parameters": "soft"},
}
HOOKS = (RunnerHooks(), TerminalHooks())
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",)

hide_library_notices()
collect_garbage_seldom()
keep_viz_offline()
