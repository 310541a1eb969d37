from dataclasses import replace

import numpy as np

from tests.trainer.made_spectra import orchard
from trainer.options import Options
from trainer.report.spectral import write_report
from trainer.train import train_model

AWKWARD = "<script>黄龙病 $x^$"


def test_the_report_stands_alone_and_users_text_stays_text(tmp_path, recwarn):
    samples = orchard(trees=3, pixels=20)
    samples = replace(samples, labels=np.where(samples.labels == "sick", AWKWARD, samples.labels))
    write_report(tmp_path / "r.html", train_model(samples, Options(kind="lr", bands="spa")))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;黄龙病" in page
    assert page.count("src=") == page.count('src="data:') == 6
    for part in ("Removed, by line", "(SPA) kept", "ms a frame", "by tree", "by spectrum", "95% interval", "Called"):
        assert part in page
    assert [str(warning.message) for warning in recwarn] == []
