"""The published studies' models, as they describe them. What they leave unsaid is chosen in docs/train.md."""

from trainer.search.candidate import Candidate, Preparation

RED_EDGE_NM = (698.0, 762.0)
"""The two bands that the citrus study kept."""

_CLEANED_SHARE = 419 / 3400
_TWO_BANDS = Preparation(RED_EDGE_NM, shape_only=False, outlier_share=_CLEANED_SHARE)
_EVERY_BAND = Preparation("all", shape_only=False, denoise=False, outlier_share=_CLEANED_SHARE)
_TOBACCO_INDICES = ("mNDVI705", "SIPI", "VOG3", "green-blue", "green-red", "red-blue", "green share")

RECIPES = {
    "citrus-lr": Candidate(_TWO_BANDS, "lr", {"C": 1.0}),
    "citrus-svm": Candidate(_TWO_BANDS, "svm", {"C": 1.0, "gamma": 1.0}),
    "citrus-xgboost": Candidate(_EVERY_BAND, "xgboost", {"max_depth": 7, "learning_rate": 0.06}),
    "citrus-bp": Candidate(
        _EVERY_BAND,
        "mlp",
        {"hidden_layer_sizes": (64, 32), "batch_size": 100, "learning_rate_init": 0.001, "n_iter_no_change": 50},
    ),
    "tobacco": Candidate(Preparation("indices", outlier_share=0, indices=_TOBACCO_INDICES), "plsda", {"components": 5}),
}
