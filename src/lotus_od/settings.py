"""Kedro's settings for this project."""

from lotus_od.pipelines.config import ConfigLoader
from lotus_od.pipelines.hooks import TerminalHooks, print_user_errors_on_one_line

CONFIG_LOADER_CLASS = ConfigLoader
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    # An environment names only the values that it changes.
    "merge_strategy": {"parameters": "soft"},
}
HOOKS = (TerminalHooks(),)
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",)

print_user_errors_on_one_line()
