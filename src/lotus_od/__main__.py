"""`python -m lotus_od` is `kedro run` for an installed package, in any folder."""

import os
import sys
from pathlib import Path


def main() -> None:
    # Outside the project there is no .telemetry file to refuse consent.
    os.environ["KEDRO_DISABLE_TELEMETRY"] = "true"
    from kedro.framework.cli.project import run
    from kedro.framework.project import configure_project

    configure_project("lotus_od")
    package = Path(__file__).parent
    conf = package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"
    run(["--conf-source", str(conf), *sys.argv[1:]], prog_name="python -m lotus_od")


if __name__ == "__main__":
    main()
