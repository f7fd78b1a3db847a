"""PyOD as its users get it: each detector with its default settings, and `ADEngine`."""

from importlib import import_module
from importlib.metadata import version
from inspect import signature

import numpy as np

from lotus_od.evaluation.protocol import Detection, Fold


def pyod_version(_: Fold) -> str:
    return version("pyod")


def pyod_default(name: str, X: np.ndarray, _: Fold, seed: int) -> Detection:
    detector = getattr(import_module(f"pyod.models.{name.lower()}"), name)
    seeded = {"random_state": seed} if "random_state" in signature(detector).parameters else {}
    model = detector(**seeded).fit(X)
    return Detection(model.decision_scores_, model.labels_)


def engine_detect(X: np.ndarray, _: Fold, seed: int) -> Detection:
    from pyod.utils.ad_engine import ADEngine

    found = ADEngine(random_state=seed).detect(X)
    return Detection(found["scores_train"], found["labels_train"], found["plan"]["detector_name"])


def engine_investigate(X: np.ndarray, _: Fold, seed: int) -> Detection:
    from pyod.utils.ad_engine import ADEngine

    state = ADEngine(random_state=seed).investigate(X)
    detectors = " + ".join(plan["detector_name"] for plan in state.plans)
    return Detection(state.consensus["scores"], state.consensus["labels"], detectors)
