import pytest

from edge.errors import InputError
from trainer.labels import choose_roles


def roles(labels, healthy=None, ignore=(), no_alerts=False):
    return choose_roles(labels, healthy, ignore, no_alerts, "table")


def test_every_class_alerts_but_the_healthy_and_the_ignored():
    found = roles(["HEALTHY", "Healthy", "HLB", "Shadow", "zinc"], ignore=["SHADOW"])
    assert found.classes == ("healthy", "hlb", "shadow", "zinc")
    assert (found.healthy, found.alert_classes) == ("healthy", ("hlb", "zinc"))


def test_opposites_and_grades_are_not_taken_for_slips():
    assert len(roles(["healthy", "unhealthy", "not healthy", "hlb1", "hlb2"]).alert_classes) == 4
    assert roles(["healthy", "healthy2", "hlb"], ignore=["healthy2"]).alert_classes == ("hlb",)


def test_without_a_healthy_class_the_user_must_choose():
    with pytest.raises(InputError, match=r"ripe, unripe.*--healthy.*--no-alerts"):
        roles(["ripe", "unripe"])
    assert roles(["ripe", "unripe"], healthy="Ripe").alert_classes == ("unripe",)
    assert roles(["ripe", "unripe"], no_alerts=True).alert_classes == ()


@pytest.mark.parametrize(
    ("labels", "ignore", "message"),
    [
        (["Healthy", "healthy"], (), "one class only"),
        (["healthy", "hlb"], ["soil"], "no label is 'soil'"),
        *((["healthy", "hlb", slip], (), "mistyped") for slip in ("Healthy.", "healty", "heathly", "heelthy")),
        (["healthy", "soil"], ["soil"], "every class is healthy or ignored"),
        ([str(number) for number in range(60)], (), "60 different labels"),
    ],
)
def test_labels_that_cannot_make_a_model_are_refused(labels, ignore, message):
    with pytest.raises(InputError, match=message):
        roles(labels, ignore=ignore)
