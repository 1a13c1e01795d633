"""Surrogates of tables."""

from aeroloop import Plugin, Settings, hookimpl

from .settings import NetworkSettings, PyramidSettings, SklearnSettings, TuningSettings

# Sample once, fit once, search the surrogate with a swarm, and solve only its optimum.
OFFLINE_STUDY = {
    "search": {"policy": "replace", "samples": 300, "holdout": 40, "budget": 360, "refit": False},
    "optimizer": {"plugin": "pso"},
}


@hookimpl
def aeroloop_surrogates() -> list[Plugin]:
    def offline(name: str, summary: str, factory: str, settings: type[Settings]) -> Plugin:
        return Plugin(name, summary, f"{__name__}.{factory}", settings, study=OFFLINE_STUDY)

    return [
        Plugin(
            "auto",
            "Picks a model and transform for each output by cross-validation.",
            f"{__name__}.auto:Auto",
        ),
        Plugin(
            "failure_modes",
            "The lowest of several power laws, with kriging of the rest.",
            f"{__name__}.auto:FailureModes",
        ),
        offline("pdrn", "A tuned pyramidal deep network.", "pyramid:Pyramid", PyramidSettings),
        offline("ann", "A tuned multilayer perceptron.", "counterparts:Ann", NetworkSettings),
        offline("ensemble", "Tuned boosted trees.", "counterparts:BoostedTrees", TuningSettings),
        offline("svr", "Tuned support vector regression.", "counterparts:Svr", TuningSettings),
        offline("gpr", "A tuned Gaussian process.", "counterparts:Gpr", TuningSettings),
        Plugin(
            "sklearn",
            "Any scikit-learn regressor, with error bars from cross-validation.",
            f"{__name__}.scikit:AnyRegressor",
            SklearnSettings,
        ),
    ]
