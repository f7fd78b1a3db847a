"""The pipelines that `kedro run --pipelines` knows."""

from kedro.pipeline import Pipeline

from lotus_od.pipelines.detection import pipeline as detection
from lotus_od.pipelines.distance import pipeline as distance
from lotus_od.pipelines.evaluation import pipeline as evaluation
from lotus_od.pipelines.featurization import pipeline as featurization
from lotus_od.pipelines.meta_data import pipeline as meta_data
from lotus_od.pipelines.scoring import pipeline as scoring


def register_pipelines() -> dict[str, Pipeline]:
    five = {
        "meta_data": meta_data.create_pipeline(),
        "featurization": featurization.create_pipeline(),
        "distance": distance.create_pipeline(),
        "detection": detection.create_pipeline(),
        "evaluation": distance.within_corpus() + evaluation.create_pipeline(),
    }
    return {
        "__default__": five["featurization"] + five["distance"] + five["detection"],
        **five,
        "study": sum(five.values(), Pipeline([])),
        "scoring": scoring.create_pipeline(),
        "download": meta_data.download_pipeline(),
    }
